"""Checks a text's claims against its numbered sources, and mends their citations."""

import re
from collections.abc import Container, Sequence
from copy import copy

from core.encoders.runtime import on_all_cores
from core.engine.check import Checker, Evidence, Judgement
from core.engine.check.figures.written_sums import sums_around
from core.engine.citations.markers import without_markers
from core.engine.citations.table_context import caption_beyond
from core.types import Claim, EvidenceSpan, Passage, PassageRef, Source

# What a claim leans on, and the sums nearby whose results it may use.
_Around = tuple[str, tuple[str, ...]]

# A doubtful pass keeps its citation unless another source is this much surer.
_CLEARLY_BETTER = 0.15
_UNCITED = "It cites no source, and citation repair is off."
_STOP = re.compile(r"[.!?。]")
# A paragraph may be the whole text, and each of its claims would read all that went before.
_LONGEST_BEFORE = 2000
_LIST_ITEM = re.compile(r"^[\s>]*+(?:[-*+•]|\d{1,3}[.)])\s")


def text_before(text: str, claim: Claim) -> str:
    """What a claim leans on: its table's header, its list's lead-in, or the sentences before it."""
    *above, opening = text[: claim.start].split("\n")
    line = opening + text[claim.start :].partition("\n")[0]
    if "|" in line and above and "|" in above[-1]:
        rows = 0
        while rows < len(above) and "|" in above[-1 - rows]:
            rows += 1
        return above[-rows]
    words = _LIST_ITEM.sub("", opening)
    if (first := re.search(r"\w", words)) and _STOP.search(words, first.end()):
        return without_markers(opening[-_LONGEST_BEFORE:])
    above = [each for each in above if each.strip()]
    if _LIST_ITEM.match(line):
        above = [each for each in above if not _LIST_ITEM.match(each)]
    return without_markers(above[-1][-_LONGEST_BEFORE:]) if above else ""


class Verifier:
    """Without `repair`, a claim stands or falls by the sources that its writer cited."""

    def __init__(self, checker: Checker, sources: Sequence[Source], repair: bool = True) -> None:
        self._checker, self._repair = checker, repair
        self._numbers = [source.n for source in sources]
        self._passages = [
            (PassageRef(n=source.n, index=index), _evidence(source, passage))
            for source in sources
            for index, passage in enumerate(source.passages)
        ]

    def within(self, places: Container[tuple[int, int]]) -> "Verifier":
        """One that reads only the passages with these source numbers and indexes."""
        narrow = copy(self)
        narrow._passages = [each for each in self._passages if (each[0].n, each[0].index) in places]
        narrow._numbers = list(dict.fromkeys(ref.n for ref, _ in narrow._passages))
        return narrow

    def check_all(self, text: str, claims: Sequence[Claim]) -> list[Claim]:
        return on_all_cores(lambda claim: self.check(text, claim), claims)

    def check(self, text: str, claim: Claim) -> Claim:
        """The claim with its verdict. If another source supports it, that one is cited instead."""
        before = text_before(text, claim), sums_around(text, claim.start, claim.end)
        cited = self._judge(claim, before, claim.citations) if claim.citations else None
        if not self._repair:
            uncited = {"verdict": "unsupported", "note": claim.note or _UNCITED}
            return cited or claim.model_copy(update=uncited)
        best = cited
        if cited and cited.verdict == "supported":
            best = self._without_idle_citations(cited, before)
        if best and (set(claim.citations) == set(self._numbers) or _is_sure(best)):
            return best
        anywhere = self._judge(claim, before, self._numbers)
        if anywhere.verdict == "supported" and _is_better(anywhere, best):
            anywhere = self._from_fewest_sources(anywhere, before)
            found = [span.n for span in (*anywhere.spans, *anywhere.operands)]
            kept = [n for n in claim.citations if n in found or self._supports_part(claim, n)]
            mended = _citing(anywhere, kept + found)
            if best and best.verdict == "contradicted" and mended.cited_as and not kept:
                mended.note = f"{mended.note} The source first cited disagrees: {best.note}"
            return mended
        if best is None and claim.verdict == "unsupported" and anywhere.verdict != "contradicted":
            # It cited only a number that was never issued, which stays the plainest reason.
            return anywhere.model_copy(update={"verdict": "unsupported", "note": claim.note})
        return best or anywhere

    def _from_fewest_sources(self, claim: Claim, before: _Around) -> Claim:
        """Evidence may take a stray word from a second source, which is no reason to cite it."""
        numbers = list(dict.fromkeys(span.n for span in claim.spans))
        alone = [self._judge(claim, before, [n]) for n in numbers] if len(numbers) > 1 else []
        enough = [each for each in alone if each.verdict == "supported"]
        return max(enough, key=lambda each: each.score or 0, default=claim)

    def _without_idle_citations(self, claim: Claim, before: _Around) -> Claim:
        """A source that gave no evidence stays cited only if it supports some of the claim."""
        used = {span.n for span in (*claim.spans, *claim.operands)}
        kept = []
        for n in claim.citations:
            alone = None if n in used else self._judge(claim, before, [n])
            if alone is None or alone.verdict in ("supported", "unchecked"):
                kept.append(n)
                claim.spans += alone.spans if alone else []
            elif self._supports_part(claim, n):
                kept.append(n)
        return _citing(claim, kept)

    def _supports_part(self, claim: Claim, number: int) -> bool:
        passages = [evidence for ref, evidence in self._passages if ref.n == number]
        return self._checker.supports_part(claim.text, passages)

    def _judge(self, claim: Claim, before: _Around, numbers: Sequence[int]) -> Claim:
        chosen = [pair for pair in self._passages if pair[0].n in numbers]
        judgement = self._checker.judge(claim.text, [evidence for _, evidence in chosen], *before)
        return _citing(judged(claim, judgement, [ref for ref, _ in chosen]), claim.citations)


def _evidence(source: Source, passage: Passage) -> Evidence:
    captions = (caption_beyond(table, passage.text) for table in passage.tables)
    names = dict.fromkeys((source.title, passage.heading, *captions))
    return Evidence.of([passage], " > ".join(filter(None, names)))


def judged(claim: Claim, judgement: Judgement, refs: Sequence[PassageRef]) -> Claim:
    """`refs` names the passages that the checker was given, in their order."""
    fields = "verdict", "score", "evidence", "note", "uncertain", "checked_by", "working", "refuted"
    found = {name: getattr(judgement, name) for name in fields}
    for name in ("spans", "operands"):
        found[name] = [
            EvidenceSpan(n=refs[index].n, index=refs[index].index, start=start, end=end)
            for index, start, end in getattr(judgement, name)
        ]
    return claim.model_copy(update=found)


def _is_sure(claim: Claim) -> bool:
    return claim.verdict == "supported" and not claim.uncertain


def _is_better(found: Claim, cited: Claim | None) -> bool:
    if cited is None or cited.verdict != "supported":
        return True
    return (found.score or 0) > (cited.score or 0) + _CLEARLY_BETTER


def _citing(claim: Claim, numbers: Sequence[int]) -> Claim:
    """The claim citing `numbers`, each pointing at the passages that hold its evidence."""
    numbers = list(dict.fromkeys(numbers)) or claim.citations
    passages = []
    for n in numbers:
        indexes = dict.fromkeys(span.index for span in claim.spans if span.n == n)
        found = [PassageRef(n=n, index=index) for index in indexes]
        passages += found or [ref for ref in claim.passages if ref.n == n]
    changes: dict[str, object] = {"passages": passages}
    if set(numbers) != set(claim.citations):
        written = claim.citations if claim.cited_as is None else claim.cited_as
        changes |= {"citations": numbers, "cited_as": written}
    return claim.model_copy(update=changes)
