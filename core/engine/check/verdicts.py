"""From what was observed to a verdict, a score and a reason."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.engine.check.entailment import Signals, logit
from core.engine.check.entailment.model import Parameters
from core.engine.check.figures import FigureCheck, with_words
from core.engine.check.judgement import Evidence, Judgement, Span
from core.engine.check.layout import as_given
from core.engine.check.verbatim import Repeat

_VERBATIM, _DISOWNED = 0.99, 0.2
# A failed exact check holds the score below the threshold, at this share of it at most.
_CEILINGS = {"swapped": 0.1, "figure": 0.8, "computed": 0.8, "quotation": 0.8, "stranger": 0.8}
# How sure the model must be of a contradiction: alone, and beside a rival figure or name.
_CONTRADICTED_ALONE, _CONTRADICTED_WITH_RIVAL = 0.99, 0.6
# The model also calls unrelated texts contradictory, so the evidence must share the subject.
_SAME_SUBJECT = 0.7
_DOUBTFUL = 0.15
_ENTAILED = logit(0.98)


@dataclass(frozen=True)
class Observation:
    """One sentence. `unread` says why it, or a source, could not be read in its language."""

    written: str
    readings: list[Signals] = field(default_factory=list)
    repeat: Repeat | None = None
    unread: str = ""
    by_code: FigureCheck | None = None


def conclude(
    observed: list[Observation], sources: Sequence[Evidence], parameters: Parameters
) -> Judgement:
    """A claim is as good as its weakest sentence."""
    if not observed:
        return Judgement("unchecked", note="There is no statement to check.")
    judged = [(_with_figures(each, sources, parameters), each.written) for each in observed]
    order = ("contradicted", "unsupported", "unchecked", "supported")
    weakest, written = min(
        judged, key=lambda pair: (order.index(pair[0].verdict), pair[0].score or 0)
    )
    spans, cells, note = weakest.spans, weakest.cells, weakest.note
    if weakest.verdict == "supported":
        spans = sorted({span for each, _ in judged for span in each.spans})
        cells = sorted({cell for each, _ in judged for cell in each.cells})
    elif len(judged) > 1:
        note = f"{note} This concerns “{written}”"
    evidence = " … ".join(sources[index].text[start:end] for index, start, end in spans)
    narrowed = [each for span in spans for each in _within(span, cells) or [span]]
    return replace(weakest, spans=narrowed, cells=cells, evidence=evidence or None, note=note)


def _within(span: Span, cells: list[Span]) -> list[Span]:
    return [cell for cell in cells if cell[0] == span[0] and span[1] <= cell[1] < span[2]]


def _with_figures(
    observed: Observation, sources: Sequence[Evidence], parameters: Parameters
) -> Judgement:
    if not (by_code := observed.by_code):
        return as_given(_judged(observed, parameters), sources)
    judgement = by_code.judgement
    if by_code.facts:
        judgement = with_words(judgement, _judged(observed, parameters), len(sources))
    return as_given(judgement, sources)


def _judged(observed: Observation, parameters: Parameters) -> Judgement:
    if repeat := observed.repeat:
        if repeat.asserted:
            note = "The source says this word for word."
            return Judgement("supported", _VERBATIM, None, note, [repeat.span], checked_by="repeat")
        note = "The source has these words, but denies, questions or only reports them."
        score = min(_DISOWNED, parameters.threshold / 2)
        return Judgement(
            "unsupported", score, None, note, [repeat.span], uncertain=True, checked_by="local"
        )
    readings = [
        replace(_weighed(signals, parameters), cells=list(signals.cells))
        for signals in observed.readings
    ]
    if observed.readings[1:] and observed.readings[-1].is_foreign and not _says(readings[-1]):
        # That a foreign passage is silent does not hide what the English ones say.
        readings.pop()
    best = max(readings, key=lambda each: each.score or 0, default=None)
    # One foreign passage among many does not undo finding another figure in the others.
    has_rival = any(finding.rival for each in observed.readings for finding in each.findings)
    if observed.unread and not has_rival and (best is None or best.verdict != "supported"):
        return Judgement("unchecked", note=observed.unread)
    note = "There is no source text to check against."
    return replace(best or Judgement("unsupported", 0.0, note=note), checked_by="local")


def _says(judgement: Judgement) -> bool:
    return judgement.verdict in ("supported", "contradicted")


def passes(signals: Signals, parameters: Parameters) -> bool:
    return _weighed(signals, parameters).verdict == "supported"


def _weighed(signals: Signals, parameters: Parameters) -> Judgement:
    parameters = signals.parameters or parameters
    threshold = parameters.threshold
    findings = sorted(signals.findings, key=lambda each: _CEILINGS.get(each.kind, 1))
    ceilings = [threshold * _CEILINGS[each.kind] for each in findings if each.kind in _CEILINGS]
    if signals.doubted or signals.outvoted:
        ceilings.append(threshold * 0.9)
    chance = parameters.probability(signals.features)
    if signals.features["entailment"] > _ENTAILED and not findings:
        # A paraphrase may share no word with its evidence, which the weights hold against it.
        chance = max(chance, threshold * 1.1)
    score = min([chance, *ceilings])
    doubtful = abs(score - threshold) < _DOUBTFUL
    # Across languages no words are shared, so only a rival figure shows the subject to be the same.
    overlap = signals.features.get("words_in_evidence", 0.5)
    spans = signals.selection.spans if overlap or score >= threshold else []
    kinds = {each.kind for each in findings}
    if score >= threshold:
        note = "The source says this" + (", allowing for rounding." if signals.rounded else ".")
        return Judgement("supported", score, note=note, spans=spans, uncertain=doubtful)
    rival = next((each for each in findings if each.rival), None)
    needed = _CONTRADICTED_WITH_RIVAL if rival else _CONTRADICTED_ALONE
    arithmetic = "computed" in kinds or (signals.rounded and not rival)
    same_subject = overlap >= _SAME_SUBJECT or (rival and overlap >= 0.5)
    other_subject = kinds & {"name", "stranger"} and "swapped" not in kinds
    if signals.contradiction >= needed and same_subject and not (arithmetic or other_subject):
        note = rival.note if rival else "The source says otherwise."
        return Judgement("contradicted", min(score, threshold / 4), note=note, spans=spans)
    doubtful = doubtful or "computed" in kinds
    note = "The source does not clearly say this." if doubtful else "The source does not say this."
    if findings and spans:
        note = findings[0].note
    elif signals.doubted:
        note = f"The source does not say this part: “{signals.doubted}”"
    return Judgement("unsupported", score, note=note, spans=spans, uncertain=doubtful)
