"""No text may cost far more than its length: one match holds the lock that every thread needs."""

import re
import signal

import pytest

from core.config import parse_settings
from core.documents import split_passages
from core.documents.readers.text import from_text
from core.engine.check import local
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in
from core.engine.citations.markers import without_markers
from core.engine.citations.replies import clean_reply
from core.errors import Unavailable
from core.retrieval.terms import terms
from core.text.figures import find_figures
from core.text.periods import find_periods
from core.text.scales import statement_in
from core.text.sentences import sentence_spans
from core.types import Claim, Passage, Source
from tests.text.growth import MARKUP, ORDINARY, Pump, outgrows, patterns, worst_input

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")

SPLITTERS = {
    "sentences": sentence_spans,
    "claims": claims_in,
    "replies": lambda text: clean_reply(text, [1]),
    "markers": without_markers,
    "passages": lambda text: split_passages(from_text(text), 800, 100),
    "figures": find_figures,
    "periods": find_periods,
    "scales": statement_in,
    "terms": terms,
}


def test_every_pattern_is_linear():
    """Mend one with `*+`, `(?>…)` or `{0,200}`, or state its input's bound above it."""
    found = patterns()
    assert len(found) > 500
    slow = [
        f"{place}: {method} of {pattern.pattern[:80]!r} on {pump}"
        for place, pattern, method in found
        if (pump := worst_input(pattern, method))
    ]
    assert not slow, "\n".join(slow)


@pytest.mark.parametrize(("pattern", "method"), [(r"\(.*?\)", "search"), (r"(\w+ ?)+!", "match")])
def test_a_slow_pattern_is_found(pattern, method):
    assert worst_input(re.compile(pattern), method)


def test_ordinary_hindi_shows_up_a_search_for_a_full_stop():
    assert outgrows(re.compile(r"\w.*[.!?。]").search, Pump(ORDINARY[0]), 400)


def slow_on(work, units):
    work("Sales rose 4%.")
    return [unit for unit in units if outgrows(work, Pump(unit, "It ", " ends."), 300)]


@pytest.mark.parametrize("name", SPLITTERS)
def test_every_splitter_is_linear(name):
    assert not slow_on(SPLITTERS[name], ORDINARY + MARKUP)


class Undecided:
    """The real model reads a fixed number of tokens, however long the text."""

    multilingual = True

    def __init__(self, *_):
        pass

    def chances(self, premise, hypothesis):
        return 0.6, 0.1


def no_embedder(name):
    raise Unavailable(name)


@pytest.mark.parametrize("long", ["claim", "text before", "source"])
def test_a_check_is_linear(long, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "EntailmentModel", Undecided)
    monkeypatch.setattr(local, "local_embedder", no_embedder)
    checker = local.checker(parse_settings({"SOURCEBOOK_HOME": str(tmp_path)}))

    def check(text):
        said = "Sales at the harbour were $1,300 in 2024, up 7%."
        passage = Passage(text=text if long == "source" else "The harbour's sales were $1,200.")
        verifier = Verifier(checker, [Source(n=1, name="", title="", passages=[passage])])
        whole = {"claim": text, "text before": f"{text} {said}", "source": said}[long]
        start = 0 if long == "claim" else len(whole) - len(said)
        claim = Claim(text=whole[start:], start=start, end=len(whole), citations=[1])
        assert verifier.check(whole, claim).verdict != "unchecked"

    assert not slow_on(check, ORDINARY)
