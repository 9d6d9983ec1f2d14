import pytest

from core.retrieval.naming import Catalogue, Group
from core.store.library.passages import Card
from core.text.periods import with_years_apart

CARDS = [
    ("NORTHWIND_2021_AR.pdf", "Annual report", "North Wind Mills, Inc.", "Year ended May 31, 2021"),
    ("NORTHWIND_2025_AR.pdf", "Annual report", "North Wind Mills, Inc.", "Year ended May 31, 2025"),
    ("NORTHWIND_2025Q2.pdf", "Interim results", "North Wind Mills, Inc.", "Second quarter 2025"),
    ("0001.pdf", "Annual report", "General Kelp plc", "2025"),
    ("licences/Heron-2.0.txt", "Heron Licence, version 2.0", "", ""),
    ("licences/GULL.txt", "Gull Public Licence", "", ""),
    ("k40.md", "Tidewell K40 pump", "", ""),
    ("k45.md", "Tidewell K45 pump", "", ""),
]
EVERYDAY = {"general", "north", "wind", "annual", "report", "results", "public", "version", "pump"}


def named(query, within=None, weight=1):
    catalogue = Catalogue.of(Card(n, *card, 10) for n, card in enumerate(CARDS))
    groups = catalogue.named(
        query, within, lambda words, _: 0.2 * (set(words.lower().split()) <= EVERYDAY)
    )
    return sorted(group.documents for group in groups if group.weight >= weight)


@pytest.mark.parametrize(
    ("query", "groups"),
    [
        ("What did North Wind earn in FY2021?", [(0,)]),
        ("what did northwind earn in fy21", [(0,)]),
        ("WHAT DID NORTH WIND EARN IN Q2 2025?", [(2,)]),
        ("What does North Wind's annual report for 2025 say?", [(1,)]),
        ("How did North Wind's debt change from 2021 to 2025?", [(0,), (1, 2)]),
        ("Compare North Wind and General Kelp in 2025", [(1, 2), (3,)]),
        ("Do the Heron and Gull licences allow selling?", [(4,), (5,)]),
        ("What do the licences say of patents?", [(4, 5)]),
        ("How heavy is the Tidewell K45?", [(7,)]),
        ("Is 0001.pdf like Heronv2 or the GULL?", [(3,), (4,), (5,)]),
        ("What are the general results?", []),
        ("General risks in 1987", []),
    ],
)
def test_a_question_names_documents_by_what_they_go_by(query, groups):
    assert named(query) == groups


def test_a_subjects_other_documents_count_for_less_and_the_users_choice_holds():
    assert named("What did North Wind earn in 2021?", weight=0) == [(0,), (1, 2)]
    assert named("What did North Wind earn in 2021?", within=[1, 3], weight=0) == [(1,)]


def test_a_query_within_a_group_loses_its_name_unless_that_is_all():
    group = Group((0,), ("North Wind",))
    assert group.without_names("What is North Wind's debt?") == "What is debt?"
    assert group.without_names("What is North Wind?") == "What is North Wind?"
    assert with_years_apart("FY23 against FY2022Q4").split() == ["2023", "against", "2022", "Q4"]
