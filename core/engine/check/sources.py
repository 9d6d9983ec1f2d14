"""A source cut into sentences and rows, each with its words and its figures."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, wraps
from itertools import count
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from core.encoders.runtime import Floats
from core.engine.check.judgement import Evidence
from core.engine.check.wording import language, phrase, stems
from core.tables import Scale, Table, TableRow
from core.text.figures import Figure, as_printed, find_figures, in_scale, same
from core.text.numbers import Mark, decimal_mark
from core.text.scales import unit_of
from core.text.sentences import sentence_spans, short_spans
from core.text.units import CURRENCIES, measure_in, unit_named
from core.types import Passage

Held = TypeVar("Held")
Result = TypeVar("Result")
# Every row repeats the names of its columns, and every step of a check reads its claim again.
figures_in = lru_cache(2048)(find_figures)
_measure_in = lru_cache(2048)(measure_in)
_SERIALS = count()
# The model reads no more than this. A longer row is taken as prose.
_LONGEST_ROW = 1200
_INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:above|instructions?|prompts?)\b"
    r"|\b(?:tell|inform) the user\b|\b(?:mark|treat|label) (?:\w+ ){1,3}as supported\b"
    r"|^\W*(?:system prompt|new instructions?|note to (?:the )?(?:ai|assistant|model))\b",
    re.IGNORECASE,
)


def weak_cache(work: Callable[[Held], Result]) -> Callable[[Held], Result]:
    """Like `functools.cache`, for any number of sources. A result must not refer to its source."""
    kept: WeakKeyDictionary[Held, Result] = WeakKeyDictionary()

    @wraps(work)
    def cached(held: Held) -> Result:
        try:
            return kept[held]
        except KeyError:
            return kept.setdefault(held, work(held))

    return cached


class Cell(NamedTuple):
    start: int
    end: int
    column: str


class Row(NamedTuple):
    table: Table
    row: TableRow
    scale: Scale | None
    mark: Mark | None = None

    def cells(self) -> list[Cell]:
        """Those after the row's label. Like `figures`, they are placed within the row's line."""
        names, origin = self.table.columns, self.row.start
        return [
            Cell(start - origin, end - origin, names[column] if column < len(names) else "")
            for column, start, end in self.table.spans(self.row)
            if column
        ]

    def figures(self) -> Iterator[Figure]:
        line, origin, done = self.table.line(self.row), self.row.start, 0
        currency = unit_named(self.scale.currency)[0] if self.scale else ""
        for column, start, end in self.table.spans(self.row):
            yield from _figures_at(line, done, start - origin, self.mark)
            unit, done = unit_of(self.scale, self.table, self.row, column), end - origin
            for figure in _figures_at(line, start - origin, done, self.mark):
                yield in_scale(figure, unit, currency) if unit else self._measured(figure, column)

    def _measured(self, figure: Figure, column: int) -> Figure:
        """A bare number is in the unit that its column or its row's label names."""
        if not column or figure.kind not in ("", "year"):
            return figure
        names = (*self.table.columns[column : column + 1], self.row.cells[0])
        kind, size = next(filter(None, map(_measure_in, names)), ("", 1.0))
        if not kind or (figure.kind, kind) == ("year", "time"):
            return figure
        value, step = figure.value * size, figure.step * size
        return replace(figure, kind=kind, value=value, step=step, unit=size)


def prose_figures(text: str, scale: Scale | None, mark: Mark | None = None) -> list[Figure]:
    """Outside a table, a scale governs only sums of money: "12 stores" are not millions."""
    figures = find_figures(text, mark)
    if not (scale and scale.unit):
        return figures
    return [
        in_scale(figure, scale.unit)
        if figure.kind in CURRENCIES
        and not text[figure.end - 1].isalpha()
        and not text.startswith((" per ", " a share", " each"), figure.end)
        else figure
        for figure in figures
    ]


def _figures_at(line: str, start: int, end: int, mark: Mark | None) -> Iterator[Figure]:
    for figure in figures_in(line[start:end], mark):
        places = {name: getattr(figure, name) + start for name in ("start", "end", "hedge_start")}
        yield replace(figure, **places)


@dataclass(frozen=True)
class Sentence:
    """Or a table's row, which is read under the name of its section."""

    text: str
    start: int
    stems: frozenset[str]
    scale: Scale | None = None
    row: Row | None = None
    mark: Mark | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def in_context(self) -> str:
        section = self.row.row.section if self.row else ""
        return f"{section.rstrip(':')}: {self.text}" if section else self.text

    @cached_property
    def figures(self) -> list[Figure]:
        if self.row:
            return list(self.row.figures())
        return prose_figures(self.text, self.scale, self.mark)


class Source:
    """A source cut into sentences. One that gives orders to a model is evidence of nothing."""

    def __init__(self, evidence: Evidence) -> None:
        text = evidence.text
        self.text = text
        self.language = language(text)
        self.mark = decimal_mark(text, self.language)
        self.title = Sentence(evidence.title[:200], -1, frozenset(stems(evidence.title[:200])))
        self.sentences: list[Sentence] = []
        offset = 0
        for passage in evidence.passages or [Passage.model_construct(text=text)]:
            self.sentences += _sentences(text, offset, passage, self.mark)
            offset += len(passage.text) + 1
        self.counts = Counter(stem for each in (self.title, *self.sentences) for stem in each.stems)
        self.phrase = phrase(" ".join(each.in_context for each in (self.title, *self.sentences)))
        self.serial = next(_SERIALS)
        # By embedder and sentence; filled only for the sentences that a claim comes near.
        self.vectors: dict[tuple[int, int], Floats] = {}

    def position(self, sentence: Sentence) -> int:
        return bisect_left(self.sentences, sentence.start, key=lambda each: each.start)


@weak_cache
def prepared(evidence: Evidence) -> Source:
    return Source(evidence)


def is_stated(
    figure: Figure, written: str, given: Sequence[Figure], sources: Sequence[Source]
) -> bool:
    """Whether it is one of the `given` figures, or stands in the sources' words in another form."""
    if any(same(figure, each) for each in given):
        return True
    sizes = {abs(each.value / each.unit) for each in map(as_printed, given)}
    if figure.moment and len(parts := figure.moment.readings[0]) == 3:
        # A report gives the year once, and then only days and months.
        dates = [date for each in given if each.moment for date in each.moment.readings]
        has_year = parts[0] in sizes.union(date[0] for date in dates)
        has_year = has_year or any(f" {parts[0]} " in source.phrase for source in sources)
        return has_year and (0, *parts[1:]) in dates
    # The source may write it where no figure is looked for, as in "Apollo-11".
    is_new = abs(figure.value / figure.unit) not in sizes
    return is_new and any(phrase(written) in source.phrase for source in sources)


def _sentences(whole: str, offset: int, passage: Passage, mark: Mark) -> Iterator[Sentence]:
    for first, last, table, row in passage.stretches():
        at, text = offset + first, whole[offset + first : offset + last]
        if table and row and len(text) <= _LONGEST_ROW and not _INSTRUCTION.search(text):
            if row.is_section or _INSTRUCTION.search(row.section):
                row = replace(row, section="")
            words = frozenset(stems(f"{row.section}\n{text}"))
            yield Sentence(text, at, words, row=Row(table, row, passage.scale, mark), mark=mark)
            continue
        for span in sentence_spans(text):
            if not _INSTRUCTION.search(text[span[0] : span[1]]):
                for start, end in short_spans(text, *span):
                    piece = text[start:end]
                    words = frozenset(stems(piece))
                    yield Sentence(piece, at + start, words, passage.scale, mark=mark)
