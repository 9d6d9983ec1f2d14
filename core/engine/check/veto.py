"""What is surely wrong with a sentence. Mere doubt vetoes nothing: it would fail much paraphrase.

An objection names the right figure only where code has found the very cell or sum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from core.engine.check.figures.binding import Outcome
from core.engine.check.figures.entries import Entries
from core.engine.check.figures.sentence import check_sentence
from core.engine.check.judgement import Case, Evidence, Span
from core.engine.check.local import Checker
from core.engine.check.sources import prepared
from core.engine.check.tracing import Rival, Trace, Tracer
from core.engine.check.verdicts import Observation, conclude
from core.engine.check.wording import has_negation
from core.text.figures import find_figures, same
from core.text.numbers import Mark

# Entailment is in log odds. A sentence that the source has word for word counts as certain.
_CERTAIN, _SURE, _CLEARLY_MORE = 9.0, 4.0, 2.0
# A rival figure with such a lead in wording needs no model to speak for it.
_PLAIN_LEAD = 2.0
_FIGURE_CONTRADICTED, _UNCONTRADICTED = 0.9, 0.1
_OTHERWISE = "The source says otherwise."


@dataclass(frozen=True)
class Objection:
    """`spans` show it."""

    verdict: Literal["unsupported", "distorted"]
    reason: str
    spans: Sequence[Span] = ()


class Veto:
    """Raises if the checker cannot run, so that nothing passes for want of it."""

    def __init__(self, evidence: Sequence[Evidence], checker: Checker) -> None:
        self._evidence, self._checker = evidence, checker
        self._sources = [prepared(each) for each in evidence]
        self._tracer = Tracer(self._sources)
        self._languages = {source.language for source in self._sources}

    def lacking(self, text: str, before: str, mark: Mark, spans: Sequence[Span]) -> str | None:
        """A figure that these parts of the sources do not give, in any language."""
        among = [
            given
            for given in self._tracer.given
            if any(
                i == given.source and a < given.span[2] and given.span[1] < b for i, a, b in spans
            )
        ]
        traces = self._tracer.trace(text, before, self._mark(mark), True, among)
        return next((each.written for each in traces if each.is_absent), None)

    def objection(
        self, text: str, before: str, language: str, mark: Mark, *, asserts: bool = True
    ) -> Objection | None:
        """`language` and `mark` are its whole text's. Unless it `asserts`, only figures count."""
        foreign = {language, *self._languages} != {"en"}
        traces = self._tracer.trace(text, before, self._mark(mark), foreign)
        if not foreign and (objection := self._by_cells(text, before, traces)):
            return objection
        if absent := next((each for each in traces if each.is_absent), None):
            return Objection("unsupported", f"The source does not give {absent.written}.")
        if not asserts:
            return None
        if self._languages == {language}:
            for trace in (each for each in traces if not each.is_worked_out):
                if any(rival.lead >= _PLAIN_LEAD for rival in trace.rivals):
                    return _not_for_this(trace)
        if foreign:
            return None
        observed = self._observe(text, before)
        if objection := self._misplaced(text, before, traces, entailment(observed)):
            return None if self._holds_at_home(text, before, traces) else objection
        objection = self._by_model(traces, observed)
        # Unless another figure fits better, it is enough that its own place has nothing against it.
        is_unrivalled = not any(rival.lead > 0 for each in traces for rival in each.rivals)
        if objection and self._holds_at_home(text, before, traces, or_is_silent=is_unrivalled):
            return None
        return objection

    def _holds_at_home(
        self, text: str, before: str, traces: list[Trace], *, or_is_silent: bool = False
    ) -> bool:
        """Beside another period's look-alike sentence, the model doubts even the right one."""
        amounts = [each for each in traces if each.figure.kind != "year"]
        if not amounts or not all(each.homes for each in amounts):
            return False
        homes = dict.fromkeys(each.homes[0].sentence.in_context for each in amounts)
        observed = self._checker.observe(Case(text, [Evidence("\n".join(homes))], before))
        against = [reading.contradiction for each in observed for reading in each.readings]
        is_silent = or_is_silent and max(against, default=1) < _UNCONTRADICTED
        return (is_silent or entailment(observed) > 0) and not any(map(_is_against, observed))

    def _by_model(self, traces: list[Trace], observed: list[Observation]) -> Objection | None:
        judgement = conclude(observed, self._evidence, self._checker.parameters)
        # What code refutes has been weighed above.
        if judgement.refuted or not all(_was_read(each, observed) for each in traces):
            return None
        is_doubted = judgement.verdict != "supported" and traces and any(map(_is_against, observed))
        if judgement.verdict == "contradicted" or is_doubted:
            note = judgement.note if judgement.verdict == "contradicted" else None
            reason = note if note and not find_figures(note) else _OTHERWISE
            return Objection("distorted", reason, judgement.spans)
        return None

    def _mark(self, mark: Mark) -> Mark:
        """A translation may keep the source's way of writing numbers."""
        return mark if all(source.mark == mark for source in self._sources) else "?"

    def _by_cells(self, text: str, before: str, traces: list[Trace]) -> Objection | None:
        """Also marks the figures that are bound to their cells, or whose sums are verified."""
        if not traces or has_negation(text):
            return None
        entries = Entries(self._sources)
        found = check_sentence(text, before, entries, ())
        outcomes = {id(each): each for each in found.outcomes}
        taken = [
            e for _, o in found.figures if o.state == "right" and not o.working for e in o.entries
        ]
        faulted = []
        for mention, outcome in found.figures:
            outcomes.pop(id(outcome), None)
            start, end = mention.figure.start, mention.figure.end
            trace = next((t for t in traces if t.figure.start < end and start < t.figure.end), None)
            if not trace or not (outcome.working or _is_of_cells(outcome)):
                continue
            spans = [entries.row(entry) for entry in outcome.entries]
            # The cell that it is held against may be another figure's.
            is_free = not any(entry in taken for entry in outcome.entries)
            if outcome.state == "right" and (outcome.working or trace.homes):
                trace.is_absent, trace.is_worked_out = False, True
            elif outcome.state == "wrong" and is_free and _is_borne_out(trace, outcome, spans):
                faulted.append((trace, Objection("distorted", outcome.note, spans)))
        for trace, objection in faulted:
            # Among several figures that the source has, it may be another that is out of place.
            if trace.is_absent or len(found.figures) == 1:
                return objection
        if any(trace.is_absent for trace in traces):
            return None
        if faulted:
            return _not_for_this(faulted[0][0])
        # What is left is a direction or a comparison.
        for outcome in outcomes.values():
            if outcome.state == "wrong" and _is_of_cells(outcome):
                return Objection("distorted", outcome.note, [*map(entries.row, outcome.entries)])
        return None

    def _misplaced(
        self, text: str, before: str, traces: list[Trace], as_written: float
    ) -> Objection | None:
        traces = [each for each in traces if not each.is_worked_out]
        for trace in traces:
            # One that the sentence has elsewhere can only have changed places with it.
            rivals = [r for r in trace.rivals if not any(r.given in t.homes for t in traces)]
            # The model is swayed by any whole date in a year's place, as in "fiscal 2022".
            if trace.figure.kind == "year":
                rivals = [r for r in rivals if r.lead > 0 or r.given.figure.kind != "date"]
            if any(self._fits_better(text, before, trace, each, as_written) for each in rivals):
                return _not_for_this(trace)
        for one, other, put_right in _exchanged(text, traces):
            if entailment(self._observe(put_right, before)) > as_written - 1:
                reason = f"{one.written} and {other.written} may be the wrong way round."
                return Objection("distorted", reason, [one.rivals[0].given.span])
        return None

    def _fits_better(
        self, text: str, before: str, trace: Trace, rival: Rival, as_written: float
    ) -> bool:
        """Whether the source says the sentence with another of its figures, and not as it is."""
        if as_written >= _SURE:
            return False
        with_it = text[: trace.figure.start] + rival.given.written + text[trace.figure.end :]
        needed = _CLEARLY_MORE if rival.lead > 0 else _SURE
        return entailment(self._observe(with_it, before)) >= max(needed, as_written + _CLEARLY_MORE)

    def _observe(self, text: str, before: str) -> list[Observation]:
        return self._checker.observe(Case(text, self._evidence, before))


def entailment(observed: Sequence[Observation]) -> float:
    def of(each: Observation) -> float:
        if each.repeat:
            return _CERTAIN if each.repeat.asserted else -_CERTAIN
        if each.by_code and not each.readings:
            return _CERTAIN if each.by_code.judgement.verdict == "supported" else -_CERTAIN
        return max((reading.features["entailment"] for reading in each.readings), default=-_CERTAIN)

    return min(map(of, observed), default=-_CERTAIN)


def _not_for_this(trace: Trace) -> Objection:
    reason = f"The source does not give {trace.written} for this."
    return Objection("distorted", reason, [home.span for home in trace.homes[:1]])


def _is_of_cells(outcome: Outcome) -> bool:
    return bool(outcome.entries) and not any(entry.mention for entry in outcome.entries)


def _is_borne_out(trace: Trace, outcome: Outcome, spans: Sequence[Span]) -> bool:
    """Whether the wording, too, points at the row that the figure was checked against."""
    # The sum that was tried may not be the one that the writer meant.
    if outcome.working:
        return False
    if trace.together and trace.together.isdisjoint(spans):
        return False
    places = [*trace.homes[:1], *(rival.given for rival in trace.rivals if rival.lead >= 0)]
    return any(place.span in spans for place in places)


def _exchanged(text: str, traces: list[Trace]) -> Iterator[tuple[Trace, Trace, str]]:
    """Two figures that each fit the other's place better, and the text with them put right."""

    def belongs(one: Trace, there: Trace) -> bool:
        return any(each.lead > 0 and same(one.figure, each.given.figure) for each in there.rivals)

    for a, b in combinations(traces, 2):
        if belongs(a, b) and belongs(b, a):
            ahead, between = text[: a.figure.start], text[a.figure.end : b.figure.start]
            yield a, b, ahead + b.written + between + a.written + text[b.figure.end :]


def _was_read(trace: Trace, observed: Sequence[Observation]) -> bool:
    """The model contradicts a right figure if it is worked out, in a row, or not in its view."""
    if trace.is_worked_out or (trace.homes and trace.homes[0].sentence.row):
        return False
    if not trace.homes or any(rival.lead > 0 for rival in trace.rivals):
        return True
    shown = {s.text for o in observed for r in o.readings for _, s in r.selection.chosen}
    return any(home.sentence.text in shown for home in trace.homes)


def _is_against(observed: Observation) -> bool:
    """The checker's own findings on a sentence with figures, if they hold for every reading."""
    return bool(observed.readings) and all(
        reading.contradiction >= _FIGURE_CONTRADICTED
        or any(each.kind == "swapped" and find_figures(each.note) for each in reading.findings)
        for reading in observed.readings
    )
