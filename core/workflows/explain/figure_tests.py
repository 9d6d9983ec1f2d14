"""Whether the source has each figure of a sentence, and which others might belong in its place."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from core.documents.older_rows import reads_as_row
from core.engine.check.exact import compare
from core.engine.check.selection import Selection, Sentence, prepared
from core.engine.check.wording import stems, words
from core.engine.source_text import SourceText
from core.text.figures import Figure, find_figures, rounds, same

_OUT_OF = re.compile(r" (?:\w+ )?(?:in|out of)(?: every)? ")
_SCALED = re.compile(r"(?i)(?:illion|thousand|\d\s?(?:k|m|bn))\b")
_CLAUSE_BREAK = re.compile(r"[,;] |\||\b(?:and|but|while|against)\b")
_LISTED = re.compile(r",? (?:and|or|to|vs\.?|versus|against) |, |\s?[-–/]\s?")
_AGE = re.compile(r"(?i)\b(?:age[ds]?|over|under|old(?:er)?|younger)\b")
_PLAIN_COUNT = 10
_RIVALS = 2
_REACH = 40


@dataclass(frozen=True)
class Given:
    """A figure in the source, and the number of its sentence."""

    place: int
    sentence: Sentence
    figure: Figure

    @property
    def written(self) -> str:
        printed = self.sentence.text[self.figure.start : self.figure.end]
        return f"{printed} {self.figure.scale}".rstrip()


@dataclass(frozen=True)
class Rival:
    """`lead`: how much better its words match the claim's than those of the claim's own figure."""

    given: Given
    lead: float
    claim_with_it: str


@dataclass(frozen=True)
class Tested:
    figure: Figure
    written: str
    absent: bool
    rivals: list[Rival]
    rounded_from: Given | None


class FigureTests:
    """For English. `numerals` has the test for other languages."""

    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._given = [
            Given(place, sentence, figure)
            for place, sentence in enumerate(source.sentences)
            for figure in sentence.figures
        ]
        self._contexts: dict[tuple[int, int], dict[str, float]] = {}

    def test(self, text: str) -> Iterator[Tested]:
        figures = find_figures(text)
        for figure in self._with_ratios(text, figures):
            written, context = text[figure.start : figure.end], _context(text, figure, figures)
            own, others = [], []
            counts = not (figure.kind or _listed_with("share", figure, figures, text))
            for given in self._given:
                if counts and given.figure.kind == "share":
                    continue
                if _agrees(figure, written, given):
                    own.append(self._fit(context, given))
                elif _same_kind(figure, given.figure) and (fit := self._fit(context, given)):
                    others.append((fit, given))
            rivals = [
                Rival(
                    given,
                    fit - max(own, default=0),
                    text[: figure.start] + given.written + text[figure.end :],
                )
                for fit, given in sorted(others, key=lambda pair: -pair[0])[:_RIVALS]
            ]
            absent = not (own or _only_counts(figure, written) or self._stated(figure, written))
            rounded = self._rounded_from(figure, written, context) if absent else None
            yield Tested(figure, written, absent, rivals, rounded)

    def _rounded_from(
        self, figure: Figure, written: str, context: dict[str, float]
    ) -> Given | None:
        """The source's figure that this one would agree with, had it said "about"."""
        hedged = replace(figure, hedge=figure.hedge or "about")
        near = (given for given in self._given if _agrees(hedged, written, given))
        return next((given for given in near if self._fit(context, given)), None)

    def _with_ratios(self, text: str, figures: list[Figure]) -> Iterator[Figure]:
        """Reads "38 out of 100" as 38%, if the source has that share."""
        shares, used = [given for given in self._given if given.figure.kind == "share"], None
        for figure, whole in zip(figures, [*figures[1:], None], strict=False):
            if whole and whole.value and _OUT_OF.fullmatch(text, figure.end, whole.start):
                value, step = 100 * figure.value / whole.value, min(5, 100 / whole.value)
                share = replace(figure, end=whole.end, kind="share", value=value, step=step, unit=1)
                if any(_agrees(share, "", given) for given in shares):
                    used = whole
                    yield share
                    continue
            if figure is not used and not figure.loose:
                yield figure

    def _stated(self, figure: Figure, written: str) -> bool:
        """The checker knows more forms, such as a date whose year is given only once."""
        if any(same(figure, given.figure) for given in self._given):
            return False
        found = compare(written, Selection([], [], ""), [prepared(self._source.evidence)])
        return not any(finding.kind == "figure" for finding in found.findings)

    def _fit(self, context: dict[str, float], given: Given) -> float:
        """Shared words, each weighed by its rarity and by its nearness to the two figures."""
        if given.sentence.stems.isdisjoint(context):
            return 0
        key, total = (given.place, given.figure.start), len(self._source.sentences)
        if key not in self._contexts:
            sentence = given.sentence
            self._contexts[key] = _context(sentence.text, given.figure, sentence.figures)
        theirs = self._contexts[key]
        return sum(
            math.sqrt(context[stem] * theirs[stem])
            * math.log(1 + total / max(self._source.holding(stem), 1))
            for stem in context.keys() & theirs.keys()
        ) / math.log(1 + total)


def _agrees(claimed: Figure, written: str, given: Given) -> bool:
    """Rounding must give a rounder figure, and show itself by a word such as "about"."""
    figure = given.figure
    if same(claimed, figure):
        opposed = {claimed.hedge, figure.hedge} == {"over", "under"}
        return not opposed and (bool(figure.kind) or _may_add_unit(claimed, written, given))
    if not claimed.kind and figure.kind not in ("year", "date", "decade", "ordinal"):
        # Its unit may be one that is not recognised, as in "3 degrees".
        value, step = figure.value / figure.unit, figure.step / figure.unit
        figure = replace(figure, kind="", value=value, step=step, unit=1)
    if not rounds(claimed, figure):
        return False
    in_words = claimed.kind == "share" and not re.search(r"\d", written)
    if in_words or (claimed.kind, claimed.unit) != (figure.kind, figure.unit):
        return True
    rounder = _roundness(claimed) > _roundness(figure)
    return rounder and bool(claimed.hedge or _SCALED.search(written))


def _roundness(figure: Figure) -> float:
    step = figure.step or 1
    return step * 5 if round(figure.value / step) % 5 == 0 else step


def _may_add_unit(claimed: Figure, written: str, given: Given) -> bool:
    """A bare number has its unit beside it, in its table's header, or is an age."""
    sentence = given.sentence
    return (
        claimed.kind in ("", "year", "ordinal")
        or sentence.row is not None
        or reads_as_row(sentence.text)
        or _listed_with(claimed.kind, given.figure, sentence.figures, sentence.text)
        or any(stem.isalpha() and stem in sentence.stems for stem in stems(written)[1:])
        or ("year" in written and bool(_AGE.search(sentence.text)))
    )


def _listed_with(kind: str, bare: Figure, figures: list[Figure], text: str) -> bool:
    """As in "17 versus 6%", or "4, 8 and 12 weeks"."""
    for side in (
        [f for f in figures if f.start > bare.start],
        [f for f in figures if f.start < bare.start][::-1],
    ):
        for last, following in pairwise([bare, *side]):
            between = min(last.end, following.end), max(last.start, following.start)
            if not _LISTED.fullmatch(text, *between):
                break
            if following.kind == kind:
                return True
    return False


def exchanged(text: str, tested: list[Tested]) -> Iterator[tuple[Tested, Tested, str]]:
    """Two figures that each fit the other's place better, and the text with them put right."""

    def belongs(one: Tested, there: Tested) -> bool:
        return any(each.lead > 0 and same(one.figure, each.given.figure) for each in there.rivals)

    for a, b in combinations(tested, 2):
        if belongs(a, b) and belongs(b, a):
            between = text[a.figure.end : b.figure.start]
            yield (
                a,
                b,
                text[: a.figure.start] + b.written + between + a.written + text[b.figure.end :],
            )


def _same_kind(claimed: Figure, given: Figure) -> bool:
    kinds = {claimed.kind, given.kind}
    return not given.loose and (len(kinds) == 1 or kinds == {"year", "date"})


def _only_counts(figure: Figure, written: str) -> bool:
    """A writer may count for itself, as in "the two groups". Only a rival can fault that."""
    return written.isalpha() and figure.kind in ("", "ordinal") and figure.value <= _PLAIN_COUNT


def _context(text: str, figure: Figure, figures: list[Figure]) -> dict[str, float]:
    """A word counts less the further it is, and less again beyond another figure or a comma."""
    found = [w for w in words(text) if not any(f.start <= w.start < f.end for f in figures)]
    weights: dict[str, float] = {}
    before = [word for word in found if word.end <= figure.start][::-1]
    for side in (before, [word for word in found if word.start >= figure.end]):
        distance = 0
        for word in side[:_REACH]:
            start, end = min(word.end, figure.end), max(word.start, figure.start)
            crossed = sum(start <= each.start < end for each in figures)
            crossed += len(_CLAUSE_BREAK.findall(text, start, end))
            for stem in stems(text[word.start : word.end])[:1]:
                weights[stem] = max(1 / (1 + distance / 2 + crossed), weights.get(stem, 0))
                distance += 1
    return weights
