"""Where a whole source has each figure of a sentence, and which others might belong in its place.

The check asks whether a sentence is shown to be right. A veto asks whether it is shown to be wrong,
so here a figure has the benefit of every fair rounding, conversion and sum.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise

from core.documents.older_rows import reads_as_row
from core.engine.check.judgement import Span
from core.engine.check.sources import Sentence, Source, is_stated
from core.engine.check.wording import stems, words
from core.text.figures import Figure, as_printed, find_figures, rounds, same
from core.text.numbers import Mark
from core.text.units import CURRENCIES, unit_named

_OUT_OF = re.compile(r" (?:\w+ )?(?:(?:in|out of)(?: every)?|of every) ")
_PER_DOLLAR = re.compile(r"(?<=cents) (?:\w+ ){0,2}(?:of|on|in|for) (?:every|each|the) dollar")
_CLAUSE_BREAK = re.compile(r"[,;] |\||\b(?:and|but|while|against)\b")
_LISTED = re.compile(r",? (?:and|or|to|vs\.?|versus|against) |, |\s?[-–/]\s?")
_AGE = re.compile(r"(?i)\b(?:age[ds]?|over|under|old(?:er)?|younger)\b")
# Without such a word, a figure that happens to be the sum of two others is a wrong figure.
_CUES = {
    "sum": "together|combined|in all|total|altogether|sum|zusammen|insgesamt|共|合计",
    "difference": "difference|gap|(?:increase|decrease|rise|gain|drop|fall|decline) of|more|fewer"
    "|less|higher|lower|by|up|down|points?|later|earlier|um|mehr|weniger|más|menos|de plus",
    "ratio": "times|mal|veces|fois",
    "share": r"(?:%|percent|per cent|half|third|quarter|fifth)s? (?:of|der|des|del?)",
}
_OPERATIONS = {
    name: re.compile(rf"(?<![a-z])(?:{cues})(?![a-z])", re.IGNORECASE)
    for name, cues in _CUES.items()
}
_TIMES = ("year", "date", "decade", "ordinal")
# Figures that differ more than this many times do not measure the same thing.
_UNLIKE = 100
_PLAIN_COUNT, _RIVALS, _REACH, _OPERAND_LINES = 10, 2, 40, 2


@dataclass(frozen=True, eq=False)
class Given:
    source: int
    sentence: Sentence
    figure: Figure

    @property
    def written(self) -> str:
        printed = self.sentence.text[self.figure.start : self.figure.end]
        return f"{printed} {self.figure.scale}".rstrip()

    @property
    def span(self) -> Span:
        return self.source, self.sentence.start, self.sentence.end


@dataclass(frozen=True)
class Rival:
    """`lead`: how much better its words match the claim's than those of the claim's own figure."""

    given: Given
    lead: float


@dataclass
class Trace:
    """`homes` are the places that have the figure, best first.

    `together` are those of them that have most of the sentence's other figures, if any has one.
    """

    figure: Figure
    written: str
    homes: list[Given]
    rivals: list[Rival] = field(default_factory=list)
    together: set[Span] = field(default_factory=set)
    is_worked_out: bool = False
    is_absent: bool = False


class Tracer:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.given = [
            Given(index, sentence, figure)
            for index, source in enumerate(sources)
            for sentence in source.sentences
            for figure in sentence.figures
        ]
        self._counts = sum((source.counts for source in sources), Counter[str]())
        self._size = sum(len(source.sentences) for source in sources)
        self._contexts: dict[Given, dict[str, float]] = {}

    def trace(
        self,
        text: str,
        before: str,
        mark: Mark,
        foreign: bool,
        among: Sequence[Given] | None = None,
    ) -> list[Trace]:
        """`foreign`: either side is not English, so a unit or a number's name may go unread."""
        given = self.given if among is None else among
        figures = find_figures(text, mark)
        operations = {name for name, cues in _OPERATIONS.items() if cues.search(text)}
        traces, fits = [], []
        for figure in _with_shares(text, figures, given):
            written, context = text[figure.start : figure.end], _context(text, figure, figures)
            counts = not (foreign or figure.kind or _listed_with("share", figure, figures, text))
            fit = {
                each: self._fit(context, each)
                for each in given
                if not (counts and each.figure.kind == "share")
            }
            homes = [each for each in fit if _agrees(figure, written, each, foreign)]
            traces.append(Trace(figure, written, sorted(homes, key=fit.__getitem__, reverse=True)))
            fits.append(fit)
        for trace, fit in zip(traces, fits, strict=True):
            others = [each for each in traces if each is not trace]
            if re.search(r"\d", trace.written) or trace.figure.kind != "share":
                trace.rivals = _rivals(trace, others, fit)
            if operations and trace.figure.hedge not in ("over", "under"):
                earlier = [f for f in find_figures(before, mark) if _is_among(f, given)]
                trace.is_worked_out = any(
                    _comes_to(trace.figure, result)
                    for operands in _operands(trace, others, earlier, fit)
                    for result in _results(trace.figure.kind, operands, operations)
                )
            is_found = trace.homes or trace.is_worked_out or _only_counts(trace, foreign)
            trace.is_absent = not (is_found or self._is_put_otherwise(trace, given, foreign))
        return traces

    def _is_put_otherwise(self, trace: Trace, given: Sequence[Given], foreign: bool) -> bool:
        figure, figures = trace.figure, [each.figure for each in given]
        if any(same(figure, each) for each in figures):
            return False
        dates = [date for each in figures if each.moment for date in each.moment.readings]
        # In another language, a date may be taken for plain numbers on either side.
        if foreign and figure.moment and not dates:
            year, *day = figure.moment.readings[0]
            sizes = {abs(each.value / each.unit) for each in map(as_printed, figures)}
            return all(part in sizes for part in (year, *day[1:]) if part)
        if foreign and not figure.kind and any(figure.value in each for each in dates):
            return True
        return is_stated(
            figure, trace.written, figures, self.sources if given is self.given else ()
        )

    def _fit(self, context: dict[str, float], given: Given) -> float:
        """Shared words, each weighed by its rarity and by its nearness to the two figures."""
        sentence = given.sentence
        if sentence.stems.isdisjoint(context):
            return 0
        if given not in self._contexts:
            self._contexts[given] = _context(sentence.text, given.figure, sentence.figures)
        theirs = self._contexts[given]
        return sum(
            math.sqrt(context[stem] * theirs[stem])
            * math.log(1 + self._size / max(self._counts[stem], 1))
            for stem in context.keys() & theirs.keys()
        ) / math.log(1 + self._size)


def _with_shares(text: str, figures: list[Figure], given: Sequence[Given]) -> Iterator[Figure]:
    """Reads "38 out of 100" and "38 cents of every dollar" as 38%, if the source has that share."""
    used = None
    for figure, whole in zip(figures, [*figures[1:], None], strict=False):
        share = None
        is_whole = whole and whole.kind != "year"
        if whole and is_whole and whole.value and _OUT_OF.fullmatch(text, figure.end, whole.start):
            value, step = 100 * figure.value / whole.value, min(5, 100 / whole.value)
            share = replace(figure, end=whole.end, kind="share", value=value, step=step, unit=1)
        elif _PER_DOLLAR.match(text, figure.end):
            whole, share = (
                None,
                replace(figure, kind="share", value=figure.value * 100, step=1, unit=1),
            )
        shares = (each for each in given if each.figure.kind == "share")
        if share and any(_agrees(share, "", each, False) for each in shares):
            used = whole
            yield share
        elif figure is not used and not figure.loose:
            yield figure


def _is_among(figure: Figure, given: Sequence[Given]) -> bool:
    return any(same(figure, each.figure) or rounds(figure, each.figure) for each in given)


def _agrees(claimed: Figure, written: str, given: Given, foreign: bool) -> bool:
    figure = given.figure
    if given.sentence.row and figure.value < 0 < claimed.value:
        # A row's label may say what its brackets mean: "Interest (income) expense".
        claimed = replace(
            claimed, either_sign=claimed.either_sign or "(" in given.sentence.row.row.cells[0]
        )
    if same(claimed, figure):
        opposed = {claimed.hedge, figure.hedge} == {"over", "under"}
        return not opposed and bool(
            figure.kind or foreign or _may_add_unit(claimed, written, given)
        )
    if not claimed.kind and figure.kind not in (*_TIMES, *CURRENCIES) and not figure.scale:
        # Its unit may be one that is not recognised, as in "3 degrees".
        value, step = figure.value / figure.unit, figure.step / figure.unit
        figure = replace(figure, kind="", value=value, step=step, unit=1)
    elif foreign and not figure.kind and claimed.kind not in _TIMES:
        value, step = figure.value * claimed.unit, figure.step * claimed.unit
        figure = replace(figure, kind=claimed.kind, value=value, step=step, unit=claimed.unit)
    if not rounds(claimed, figure):
        return False
    in_words = claimed.kind == "share" and not re.search(r"\d", written)
    if in_words or (claimed.kind, claimed.unit) != (figure.kind, figure.unit):
        return True
    if (
        claimed.hedge == "about"
        and abs(abs(claimed.value) - abs(figure.value)) > _roundness(claimed) * 0.5001
        and not (claimed.doubt or figure.doubt or figure.scale)
    ):
        return False
    # 140 for 143 is as likely a slip. 7.4 for 7.44 and 158,000 for 158,349 are not.
    shows_it = claimed.hedge or not re.search(r"(?<![\d.,])\d*[1-9]0(?![\d.,])|[.,]\d?0\b", written)
    shows_it = shows_it or claimed.step / claimed.unit >= 100
    return _roundness(claimed) > _roundness(figure) and bool(shows_it)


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


def _rivals(trace: Trace, others: Sequence[Trace], fit: dict[Given, float]) -> list[Rival]:
    """Reports repeat their wording for each period, so the other figures say which is meant."""
    company = Counter(
        span
        for other in others
        if other.figure.kind not in _TIMES
        for span in {home.span for home in other.homes}
    )
    kept = max((company[home.span] for home in trace.homes), default=0)
    own = fit[trace.homes[0]] if trace.homes else 0
    trace.together = {home.span for home in trace.homes if kept and company[home.span] == kept}
    # Only the check of cells can tell a row's columns apart, or their dates.
    if trace.figure.kind in _TIMES and any(o.homes and o.homes[0].sentence.row for o in others):
        return []
    rows = {home.span for home in trace.homes if home.sentence.row}
    rivals = [
        Rival(each, fit[each] - own)
        for each in fit
        if fit[each] and (not kept or each.span in trace.together) and each not in trace.homes
        if _is_other(trace.figure, each.figure) and each.span not in rows
    ]
    return sorted(rivals, key=lambda each: -each.lead)[:_RIVALS]


def _is_other(claimed: Figure, given: Figure) -> bool:
    kinds = {claimed.kind, given.kind}
    is_coarser = given.step >= 10 * claimed.step and rounds(given, claimed)
    return (len(kinds) == 1 or kinds == {"year", "date"}) and not (given.loose or is_coarser)


def _operands(
    trace: Trace, others: Sequence[Trace], earlier: list[Figure], fit: dict[Given, float]
) -> Iterator[Sequence[Figure]]:
    """Figures that the writer has just given, or neighbours in one sentence of the source."""
    beside = [other for other in others if other.homes]
    for given in ([other.figure for other in beside], earlier):
        for run in _by_kind(given):
            yield from (run, *combinations(run, 2))
    if trace.homes:
        return
    nearest = sorted((each for each in fit if fit[each]), key=fit.__getitem__, reverse=True)
    lines = [*dict.fromkeys(each.span for each in nearest)][:_OPERAND_LINES]
    lines += [other.homes[0].span for other in beside if other.figure.kind not in _TIMES]
    for line in dict.fromkeys(lines):
        for run in _by_kind([each.figure for each in fit if each.span == line]):
            yield from (*pairwise(run), *([each] for each in run))


def _by_kind(figures: Sequence[Figure]) -> Iterable[list[Figure]]:
    runs: dict[str, list[Figure]] = {}
    for figure in figures:
        if figure.value and not figure.loose:
            runs.setdefault(figure.kind, []).append(figure)
    return runs.values()


def _results(kind: str, operands: Sequence[Figure], operations: set[str]) -> Iterator[float]:
    """What operands of one kind may come to, as a figure of `kind`."""
    theirs, values = operands[0].kind, [each.value for each in operands]
    if len(values) == 1:
        # A ratio of 1.72 is 72% more.
        if (kind, theirs) == ("share", "") and operands[0].step < 1 and "difference" in operations:
            yield 100 * abs(values[0] - 1)
        return
    low, high = min(values), max(values)
    is_alike = kind == theirs not in _TIMES and high <= _UNLIKE * abs(low)
    if "sum" in operations and is_alike:
        yield sum(values)
    if len(values) > 2:
        return
    is_relative = kind == "share" and theirs not in ("share", *_TIMES)
    if "difference" in operations:
        if is_alike or (kind, theirs) == ("points", "share"):
            yield high - low
        elif (kind, theirs) == ("time", "year"):
            yield (high - low) * unit_named("year")[1]
        elif is_relative:
            yield from (100 * (high - low) / abs(base) for base in values)
    if "share" in operations and is_relative:
        yield 100 * low / high
    if "ratio" in operations and not kind and theirs not in _TIMES:
        yield high / low


def _comes_to(figure: Figure, result: float) -> bool:
    """Without "about", 40 is not 42: among so many results, one would always be near."""
    is_exact = not figure.hedge and figure.multiple == 1
    step = min(figure.step, figure.unit) if is_exact else figure.step
    return abs(figure.value - result) <= min(step * 0.5001, abs(result) / 10)


def _only_counts(trace: Trace, foreign: bool) -> bool:
    """A writer may count for itself, as in "the two groups". Only a rival can fault that."""
    figure = trace.figure
    is_small = figure.kind in ("", "ordinal") and figure.value <= _PLAIN_COUNT
    return (trace.written.isalpha() and is_small) or (
        foreign and not re.search(r"\d", trace.written)
    )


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
