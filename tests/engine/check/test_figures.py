import calendar
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.text.figures import find_figures, rounds, same

seeded = settings(derandomize=True, max_examples=100, deadline=None)


def figure(text):
    [found] = find_figures(f"It was {text} in all.")
    return found


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("3.5 million", "3,500,000"),
        ("$1.2bn", "1.2 billion dollars"),
        ("£3m", "£3,000,000"),
        ("14%", "fourteen per cent"),
        ("two hundred and five", "205"),
        ("half a million", "500,000"),
        ("1.5 km", "1,500 metres"),
        ("two hours", "120 minutes"),
        ("twenty-first", "21st"),
        ("March 2020", "3 March 2020"),
        ("2020", "2020-03-03"),
        ("6:30 pm", "18:30"),
        ("the '60s", "the 1960s"),
    ],
)
def test_two_spellings_of_a_figure_are_the_same(claimed, stated):
    assert same(figure(claimed), figure(stated))


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("41%", "14%"),
        ("3.5 billion", "3.5 million"),
        ("5 miles", "5 km"),
        ("$40", "€40"),
        ("-4 °C", "4 °C"),
        ("1990", "1991"),
        ("4 March 2020", "3 March 2020"),
        ("3 March 2020", "March 2020"),
        ("6 am", "6 pm"),
        ("fewer than 300", "312"),
        ("100", "140"),
    ],
)
def test_different_figures_neither_match_nor_round(claimed, stated):
    assert not same(figure(claimed), figure(stated))
    assert not rounds(figure(claimed), figure(stated))


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("3.5 million", "3,472,000"),
        ("about 40%", "43%"),
        ("more than 300", "312"),
        ("62 miles", "100 km"),
        ("68 °F", "20 °C"),
        ("the 1990s", "1994"),
    ],
)
def test_a_fair_rounding(claimed, stated):
    assert rounds(figure(claimed), figure(stated))


def test_the_ends_of_a_range_share_their_scale_and_century():
    found = find_figures("3 to 5 million people, in 1914–18")
    assert [each.value for each in found] == [3e6, 5e6, 1914, 1918]


def test_codes_hold_no_figures():
    assert find_figures("COVID-19, p53, H2O, net-zero and v3.11.2") == []


@seeded
@given(st.integers(1, 10**12), st.integers(1, 10**12))
def test_whole_numbers_match_by_value_alone(a, b):
    assert same(figure(f"{a:,}"), figure(str(a)))
    assert same(figure(f"{a:,}"), figure(f"{b:,}")) == (a == b)
    assert not same(figure(f"{a:,}"), figure(f"{a + 1:,}"))


@seeded
@given(st.integers(1, 9999), st.sampled_from([("thousand", 3), ("million", 6), ("billion", 9)]))
def test_scale_words_multiply(tenths, scale):
    word, zeros = scale
    assert same(figure(f"{tenths / 10} {word}"), figure(f"{tenths * 10 ** (zeros - 1):,}"))


@seeded
@given(st.dates(date(1000, 1, 1), date(2099, 12, 31)))
def test_a_date_is_the_same_in_every_layout(day):
    month = calendar.month_name[day.month]
    layouts = [f"{day.day} {month} {day.year}", f"{month[:3]} {day.day}, {day.year}"]
    layouts.append(f"{day.day}/{day.month}/{day.year}")
    assert all(same(figure(each), figure(day.isoformat())) for each in layouts)


PIECES = [*"0123456789 .,-–%$/:sm²٣", "million", " to ", "May ", "one ", "half ", "a ", "ſix", "İ"]


@seeded
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=30).map("".join)))
def test_any_text_gives_figures_in_order_that_equal_themselves(text):
    found, position = find_figures(text), 0
    for each in found:
        assert position <= each.start < each.end <= len(text)
        assert same(each, each)
        position = each.end
