"""A faithful sentence may round, convert and add up. An objection names no figure on a guess."""

import pytest

from core.config import parse_settings
from core.engine.check import Evidence, checker
from core.engine.check.veto import Veto
from core.engine.check.wording import language
from core.text.figures import find_figures
from tests.conftest import CACHE

REPORT = (
    "In the fourth quarter, net income rose 17.1% to $140.6 million. "
    "For the year, net income rose 24.0% to $1.2 billion. "
    "Operating margin was 16.3%, against 15.1% a year before. "
    "The mean age of the 158,349 members was 58.4 years. "
    "The company runs 143 depots along 100 km of coast."
)
GERMAN = (
    "Die Firma hat 1.250 Läden und einen Umsatz von 3,4 Mrd. Euro. "
    "Die Fläche stieg von 415.000 auf 587.000 Quadratmeter. Am 14. Mai 2020 kamen sechs dazu."
)


@pytest.fixture(scope="module")
def objection(tmp_path_factory):
    local = checker(parse_settings({"SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("h")), **CACHE}))
    vetoes = {text: Veto([Evidence(text)], local) for text in (REPORT, GERMAN)}

    def run(source, text, mark="."):
        return vetoes[source].objection(text, "", language(text), mark)

    return run


@pytest.mark.parametrize(
    ("source", "text", "mark"),
    [
        (REPORT, "Operating margin gained 1.2 percentage points, from 15.1% to 16.3%.", "."),
        (REPORT, "Operating margin rose by 120 basis points to 16.3%.", "."),
        (REPORT, "The 158,000 members had a mean age of 58.", "."),
        (REPORT, "Its depots lie along 62 miles of coast.", "."),
        (REPORT, "Der Gewinn lag bei 1,2 Mrd. Dollar, bei rund 158.000 Mitgliedern.", ","),
        (REPORT, "全年净利润为12亿美元，海岸线长100千米。", "."),
        (GERMAN, "It has 1,250 shops and sales of EUR 3,400 million.", "."),
        (GERMAN, "Die Fläche wuchs um 172.000 m² auf 587.000 m².", ","),
        (GERMAN, "On May 14, 2020 it added 6 shops.", "."),
    ],
)
def test_a_faithful_sentence_passes(objection, source, text, mark):
    assert objection(source, text, mark) is None


@pytest.mark.parametrize(
    ("source", "text", "mark", "wrong"),
    [
        (REPORT, "Operating margin rose by 1.4 percentage points.", ".", "1.4 percentage points"),
        (REPORT, "The company runs 140 depots.", ".", "140"),
        (REPORT, "Net income for the year was $1.4 billion.", ".", "$1.4 billion"),
        (REPORT, "For the year, net income rose 16.3% to $1.2 billion.", ".", "16.3%"),
        (REPORT, "全年净利润为12万美元。", ".", "12万美元"),
        (GERMAN, "It has 1.25 shops.", ".", "1.25"),
        (GERMAN, "Der Umsatz betrug 3,4 Mio. Euro.", ",", "3,4 Mio. Euro"),
        (GERMAN, "On June 14, 2020 it added 6 shops.", ".", "June 14, 2020"),
    ],
)
def test_a_changed_figure_is_stopped_and_no_other_is_suggested(
    objection, source, text, mark, wrong
):
    reason = objection(source, text, mark).reason
    assert [reason[each.start : each.end] for each in find_figures(reason, mark)] == [wrong]
