import pytest

from core.text.periods import compare_periods, find_periods


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        ("FY2023", "fiscal 2023", "same"),
        ("FY23", "2023", "same"),
        ("FY23", "2022/23", "same"),
        ("FY2023", "Year Ended June 30, 2023", "same"),
        ("in 2022", "December 31, 2022", "same"),
        ("fiscal 2022", "52 weeks ended January 1, 2023", "same"),
        ("Q4 2023", "the fourth quarter of fiscal 2023", "same"),
        ("4Q23", "Three Months Ended December 31, > 2023", "same"),
        ("H1 2023", "six months ended June 30, 2023", "same"),
        ("2023 Q1", "Q1 FY23", "same"),
        ("FY2023", "FY22", "different"),
        ("2021/22", "2022/23", "different"),
        ("Q4 2023", "FY2023", "different"),
        ("Q4", "full year", "different"),
        ("three months ended June 30, 2023", "in 2023", "different"),
        ("three months ended June 30, 2023", "six months ended June 30, 2023", "different"),
        ("H1 2023", "second half of 2023", "different"),
        ("Q2 2023", "three months ended June 30, 2022", "different"),
        ("fiscal 2023", "December 31, 2022", "different"),
        ("June 30, 2023", "December 31, 2023", "different"),
        ("Q4 2023", "2023", "unknown"),
        ("Q4", "Q4 2023", "unknown"),
        ("2022/23", "2022", "unknown"),
        ("fiscal 2022", "January 28, 2023", "unknown"),
        ("Q2 FY2024", "three months ended July 29, 2023", "unknown"),
    ],
)
def test_two_names_of_periods(one, other, relation):
    [a], [b] = find_periods(one), find_periods(other)
    assert compare_periods(a, b) == compare_periods(b, a) == relation


def test_a_sentence_has_each_of_its_periods_and_no_amount():
    text = "Sales of $2023 and 1,2020 rose in Q4 2023, Q1 2024 and 2019-2021, by 2000%."
    found = [text[each.start : each.end] for each in find_periods(text)]
    assert found == ["Q4 2023", "Q1 2024", "2019", "2021"]
