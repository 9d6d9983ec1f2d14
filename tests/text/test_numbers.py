"""Decimal marks, scale words and units of several languages."""

import sys
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import parse_settings
from core.errors import BadInput, BadSettings
from core.text.figures import find_figures, in_scale, rounds, same
from core.text.numbers import as_typed, decimal_mark, read_number, typed_number
from core.text.periods import find_periods

seeded = settings(derandomize=True, max_examples=100, deadline=None)


def figure(text, mark=None):
    [found] = find_figures(text, mark)
    return found


@pytest.mark.parametrize(
    ("text", "language", "mark"),
    [
        ("1.250 | 3.400,50", "en", ","),
        ("Der Umsatz von 1,250.5 und 3,400", "de", "."),
        ("Nach Abschnitt 3.1 hat die Firma 1.250 Kunden und ist zufrieden.", "", ","),
        ("It has 1,250 of the stores, see notes 1,2.", "", "."),
        ("Las Vegas | 1,250", "en", "."),
        ("Total | 1,250 | 3,400", "fr", "?"),
        ("1.250 | 3.400", "", "?"),
        ("La empresa tiene 1.250 tiendas en el país.", "es", "?"),
        ("La empresa tiene 1.250 tiendas, el 3,5 % del total.", "es", ","),
    ],
)
def test_figures_settle_the_decimal_mark_before_words_do(text, language, mark):
    assert decimal_mark(text, language) == mark


def test_only_an_unsettled_number_is_read_both_ways():
    thousands, units = figure("1250 stores"), figure("1.25")
    for mark, expected in ((".", [False, True]), (",", [True, False]), ("?", [True, True])):
        read = figure("1.250 stores", mark)
        assert [same(each, read) for each in (thousands, units)] == expected
        assert [same(read, each) for each in (thousands, units)] == expected


@pytest.mark.parametrize(
    ("written", "english"),
    [
        ("Der Umsatz betrug 1.250 Mio. €", "€1.25 billion"),
        ("2,4 Mrd. Euro", "€2,400 million"),
        ("3 Billionen", "3 trillion"),
        ("4,5 mil millones de dólares", "$4.5bn"),
        ("3,2 millions d'euros", "€3.2m"),
        ("CHF 1'250'000.50", "1,250,000.5 Swiss francs"),
        ("il y a 12 500 habitants", "12,500"),
        ("in all 12 500 patients", "12,500"),
        ("₹12,50,000", "12.5 lakh rupees"),
        ("$5MM", "$5 million"),
        ("um 3,5 Prozent", "3.5%"),
        ("营收为3亿5000万美元。", "$350 million"),
        ("有1.2万亿元", "1.2 trillion yuan"),
        ("全长5千米的路", "5 km"),
        ("共5千人", "5,000"),
        ("5万千瓦", "50 MW"),
        ("am 14. Mai 2020", "May 14, 2020"),
        ("el 14 de mayo de 2020", "2020-05-14"),
        ("于2020年5月14日", "14 May 2020"),
        ("5 mW", "0.005 watts"),
        ("5 mw", "5 megawatts"),
        ("5 KG", "5,000 g"),
    ],
)
def test_a_figure_equals_its_english_form(written, english):
    one, other = figure(written), figure(english)
    assert same(one, other) and one.kind == other.kind


@pytest.mark.parametrize(
    ("one", "other"),
    [("5 mW", "5 MW"), ("5 mm", "5 Mm"), ("5 Mb", "5 MB"), ("5 nm", "5 nM"), ("5千米", "5000 km")],
)
def test_look_alike_units_differ(one, other):
    assert not same(figure(one), figure(other)) and not rounds(figure(one), figure(other))


def test_a_claim_with_a_scale_of_its_own_is_held_to_the_cells_scale():
    cell = in_scale(figure("$10,208,580"), "thousands")
    assert rounds(figure("$10.2 billion"), cell) and same(figure("$10,208,580"), cell)
    assert not rounds(figure("$10.2 million"), cell)


def test_the_cells_of_a_row_are_not_one_number():
    assert [each.value for each in find_figures("Stores 12 345 678")] == [12, 345, 678]


STYLES = [(",", "."), (".", ","), ("\xa0", ","), (" ", ","), ("'", "."), ("\u202f", "."), ("", ",")]


@seeded
@given(st.integers(0, 10**11), st.integers(0, 3), st.sampled_from(STYLES), st.booleans())
def test_a_number_is_read_back_in_every_style(digits, places, style, negative):
    value, (grouper, mark) = Decimal(digits).scaleb(-places), style
    written = f"{value:,f}".translate({ord(","): grouper, ord("."): mark})
    assert read_number(written, mark) == value
    text = f"x: {'-' * negative}{written} kg."
    found = figure(text, mark)
    assert text[found.start : found.end] == text[3:-1]
    assert found.value == pytest.approx(float(value) * (-1000 if negative else 1000), rel=1e-13)


PIECES = [
    *"0123456789 .,'-/%€万千亿米年月\xa0٣ſİ",
    "Mio.",
    " Mai ",
    "FY",
    "Q4",
    "firſt half",
    "000",
]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(".,?"))
def test_any_text_is_read_in_order(text, mark):
    position = 0
    for each in find_figures(text, mark):
        assert position <= each.start < each.end <= len(text) and same(each, each)
        position = each.end
    assert all(0 <= each.start < each.end <= len(text) for each in find_periods(text))


@pytest.mark.parametrize("piece", ["1.250,5 Mio. € im Q4 2023, ", "3亿5000万", "1,", "111 "])
def test_work_grows_with_the_text(piece):
    def calls(times):
        counted = []
        sys.setprofile(lambda *_: counted.append(1))
        try:
            find_figures(piece * times), find_periods(piece * times)
        finally:
            sys.setprofile(None)
        return len(counted)

    calls(1)
    assert calls(400) <= 4.4 * calls(100)


def test_one_mistyped_amount_does_not_change_the_decimal_mark():
    assert decimal_mark("3,104,563 | 452,695 | 1,188,149 | 2.978,478") == "."


@pytest.mark.parametrize(
    ("typed", "dollars", "count"),
    [
        ("2,50", "2.5", "not a whole number"),
        ("1,000", "Write 1000 or 1", "1000"),
        ("500.000", "Write 500000 or 500", "500000"),
        ("1.000,50", "1000.5", "not a whole number"),
        (" 1 000 ", "1000", "1000"),
        ("0,125", "0.125", "not a whole number"),
        ("$5", "5", "not a number"),
        ("5 usd", "5", "not a number"),
        ("5 €", "US dollars", "not a number"),
        ("−2", "less than 0", "less than 0"),
        ("-$2", "less than 0", "not a number"),
        ("1e9", "1e9", "1e9"),
        ("1e999", "more than", "more than"),
        ("nan", "not an amount", "not a number"),
        ("1,2,3", "not an amount", "not a number"),
        (" ", "Enter a number", "Enter a number"),
    ],
)
def test_a_typed_number_is_read_as_meant_or_refused_with_the_cause(typed, dollars, count):
    for wanted, how in ((dollars, {"whole": False, "dollars": True}), (count, {})):
        if wanted[0].isdigit():
            assert typed_number(typed, **how) == Decimal(wanted)
        else:
            with pytest.raises(BadInput, match=wanted):
                typed_number(typed, **how)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.decimals(0, 2000, places=3).map(float))
def test_a_saved_amount_is_read_back_from_its_field(amount):
    assert float(typed_number(as_typed(amount), whole=False)) == amount


def test_settings_read_numbers_as_the_pages_do():
    given = {"BUDGET_USER_TOKENS": "500.000", "BUDGET_USER_USD": "$2,50", "LLM_TIMEOUT": "1.250"}
    read = parse_settings(given)
    assert (read.budget_user_tokens, read.budget_user_usd, read.llm_timeout) == (500_000, 2.5, 1.25)
    with pytest.raises(BadSettings, match=r"BUDGET_USER_USD: .1,000. can be read in two ways"):
        parse_settings({"BUDGET_USER_USD": "1,000"})
