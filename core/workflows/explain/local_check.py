"""The veto that no judge can overrule: figure tests, and the checker's sure contradictions.

The checker's mere doubt vetoes nothing, since it fails much plain paraphrase.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from core.encoders.runtime import on_all_cores
from core.engine.check import Case, Checker, Evidence
from core.engine.check.signals import Signals
from core.engine.check.verdicts import Observation, conclude
from core.engine.check.wording import language, stems
from core.engine.source_text import SourceText
from core.text.figures import find_figures
from core.workflows.explain import labels, numerals
from core.workflows.explain.figure_tests import FigureTests, Rival, Tested, exchanged
from core.workflows.explain.sentences import Sentence

# Entailment is in log odds. A sentence that the source has word for word counts as certain.
_CERTAIN, _SURE, _CLEARLY_MORE, _POSSIBLE = 9.0, 4.0, 2.0, -3.0
# A rival figure with such a lead in wording needs no model to speak for it.
_PLAIN_LEAD = 2.0
_FIGURE_CONTRADICTED = 0.9
# Words are alike if they begin alike, as "shady" and "shaded"; rare if few sentences have them.
_ROOT, _RARE = 4, 2
_LEANS = re.compile(r"(?i)(?:he|she|it|they|this|that|these|those|(?:the )?(?:others?|rest))\b")


@dataclass(frozen=True)
class Objection:
    """`sentences` are the source's that show it."""

    verdict: Literal["unsupported", "distorted"]
    reason: str
    sentences: Sequence[int] = ()


def language_of_draft(sentences: Sequence[Sentence]) -> str:
    return language(" ".join(each.text for each in sentences))


class LocalCheck:
    """Raises if the checker cannot run, so that nothing passes for want of it."""

    def __init__(self, source: SourceText, checker: Checker) -> None:
        self._source, self._checker = source, checker
        self._evidence = [evidence for _, evidence in source.by_source]
        self._figures = FigureTests(source) if source.is_english else None

    @cached_property
    def _numbers(self) -> set[float]:
        figures = (figure for each in self._source.sentences for figure in each.figures)
        return numerals.values_in(self._source.text, [each for each in figures if each.scale])

    def objections(self, sentences: Sequence[Sentence]) -> list[Objection | None]:
        english = language_of_draft(sentences) == "en"
        return on_all_cores(lambda sentence: self._objection(sentence, english), sentences)

    def bears_on(self, sentence: Sentence, quoted: Sequence[int]) -> bool:
        """Whether evidence in the claim's own language is about the same thing."""
        said = self._source.said(quoted)
        claim = (
            f"{sentence.before} {sentence.text}" if _LEANS.match(sentence.text) else sentence.text
        )
        roots = {stem[:_ROOT] for stem in stems(said)}
        shared = {stem for stem in stems(claim) if stem[:_ROOT] in roots}
        if len(shared) > 1 or any(self._source.holding(stem) <= _RARE for stem in shared):
            return True
        # A beginner's words may share nothing with the source's.
        return _entailment(self._checker.observe(Case(claim, [Evidence(said)]))) > _POSSIBLE

    def _objection(self, sentence: Sentence, english: bool) -> Objection | None:
        tested: list[Tested] = []
        if self._figures and english:
            tested = list(self._figures.test(sentence.text))
            if absent := next((each for each in tested if each.absent), None):
                return _absence(absent)
        elif lacking := numerals.not_in(sentence.text, self._numbers):
            return Objection("unsupported", f"The source does not give {lacking[0]}.")
        if english and labels.only_admits_a_gap(sentence.text, english=True):
            return None
        observed = self._observe(sentence.text, sentence)
        judgement = conclude(observed, self._evidence, self._checker.parameters)
        places = [
            self._source.sentence_at(self._source.by_source[index][0] + start)
            for index, start, _ in judgement.spans
        ]
        if judgement.verdict == "contradicted":
            return Objection("distorted", judgement.note or "The source says otherwise.", places)
        for figure in tested:
            for rival in figure.rivals:
                if self._fits_better(rival, sentence, _entailment(observed)):
                    reason = (
                        f"For this the source gives {rival.given.written}, not {figure.written}."
                    )
                    return Objection("distorted", reason, [rival.given.place])
        for one, other, put_right in exchanged(sentence.text, tested):
            if _entailment(self._observe(put_right, sentence)) > _entailment(observed) - 1:
                reason = f"The source has {one.written} and {other.written} the other way round."
                return Objection("distorted", reason, [one.rivals[0].given.place])
        finding = _against_a_figure(observed) if tested else None
        return Objection("distorted", finding, places) if finding else None

    def _fits_better(self, rival: Rival, sentence: Sentence, as_written: float) -> bool:
        """Whether the source says the sentence with another of its figures, and not as it is."""
        if rival.lead >= _PLAIN_LEAD:
            return True
        if as_written >= _SURE:
            return False
        with_rival = _entailment(self._observe(rival.claim_with_it, sentence))
        needed = _CLEARLY_MORE if rival.lead > 0 else _SURE
        return with_rival >= max(needed, as_written + _CLEARLY_MORE)

    def _observe(self, text: str, sentence: Sentence) -> list[Observation]:
        return self._checker.observe(Case(text, self._evidence, sentence.before))


def _absence(figure: Tested) -> Objection:
    reason = f"The source does not give {figure.written}."
    nearest = figure.rounded_from or next((rival.given for rival in figure.rivals), None)
    if not nearest:
        return Objection("unsupported", reason)
    return Objection("distorted", f"{reason} The nearest is {nearest.written}.", [nearest.place])


def _entailment(observed: Sequence[Observation]) -> float:
    def of(each: Observation) -> float:
        if each.repeat:
            return _CERTAIN if each.repeat.asserted else -_CERTAIN
        return max((reading.features["entailment"] for reading in each.readings), default=-_CERTAIN)

    return min(map(of, observed), default=-_CERTAIN)


def _against_a_figure(observed: Sequence[Observation]) -> str | None:
    """The checker's own findings on a sentence with figures, if they hold for every reading."""

    def against(reading: Signals) -> str | None:
        for finding in reading.findings:
            if finding.kind == "swapped" and find_figures(finding.note):
                return finding.note
        sure = reading.contradiction >= _FIGURE_CONTRADICTED
        return "The source says otherwise." if sure else None

    for each in observed:
        reasons = [against(reading) for reading in each.readings]
        if reasons and all(reasons):
            return reasons[0]
    return None
