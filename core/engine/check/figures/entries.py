"""Every figure of a source, with the row, column and period that say what it measures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

from core.engine.check.figures.mentions import Mention, amounts_in, mentions_in
from core.engine.check.figures.vocabulary import (
    LIGHT,
    MOVEMENT,
    REPORTING,
    Words,
    order,
    periods_in,
    words_and_period,
    words_of,
)
from core.engine.check.judgement import Span
from core.engine.check.sources import Row, Sentence, Source, weak_cache
from core.tables import Scale, Unit
from core.text.figures import Figure, as_printed, in_scale
from core.text.periods import Period
from core.text.scales import unit_of

_NONE: Words = frozenset()
# The part of a label that a writer leaves out.
_ASIDE = re.compile(
    r"\([^()]*\)|\^\S+|\b(?:net of|including|primarily|attributable to|less allowance)\b.*", re.I
)
_NOTE_MARK = re.compile(r"\(\w(?:, ?\w)*\)|\^\S+")
_PERCENT = re.compile(r"%|\bpercent(?:age)?\b", re.IGNORECASE)
_CHANGE = re.compile(
    r"\b(?:chang|varian|increas|decreas|growth|differen|movement|adjustments?$|vs\b"
    r"|\d{4} (?:over|v\.?|versus|compared (?:to|with)) (?:fiscal )?\d{4})",
    re.IGNORECASE,
)
_RATE = re.compile(r"\b(?:per (?:day|hour|ton|barrel|employee|user)|days\s*$)", re.IGNORECASE)
_NTH = re.compile(r"\b(?:first|second|third|fourth)$", re.IGNORECASE)
_TOTAL = re.compile(r"\W*(?:(?:sub|grand )?-?totals?\b|$)", re.IGNORECASE)
_SCALE_WORD = re.compile(r"(?i:thousand|million|billion)|\d ?(?:m|bn)\b|['’]000")
# Plain dollars are never printed with one decimal.
_TENTHS = re.compile(r"[$€£] ?\(?[\d,]+\.\d(?![\d%])")
_DASH = re.compile(r"[$€£]? ?[-–—−]{1,2} ?%?")
# A telephone, tax or file number.
_IDENTIFIER = re.compile(r"\d-\d+-\d|\d\) ?\d+-\d|\d-\d{5}")
_NO_NAME = re.compile(r"n[/.]?[am]\.?", re.IGNORECASE)
# As in "fiscal 2022, which ended on January 28, 2023".
_EQUATES = re.compile(r"(?:\W|and|or|which|end(?:ed|s|ing)|on|the|our|refers? to|means)*+", re.I)
_UNITS: dict[str, Unit] = {"thousand": "thousands", "million": "millions", "billion": "billions"}
_LONGEST_HEADING = 120


@dataclass(eq=False)
class Line:
    """A table's row, or a sentence. Lines of one `table` compete for a claim's words.

    `label` are the words of its name, of which a writer uses at least `core`.
    """

    sentence: Sentence
    table: object
    name: str = ""
    label: Words = _NONE
    core: Words = _NONE
    section: Words = _NONE
    context: Words = _NONE
    is_total: bool = False
    # Such as "net of allowances", which tells it from a row of the plain name.
    qualifier: Words = _NONE
    entries: list["Entry"] = field(default_factory=list)
    # The period that its label names.
    period: Period | None = None


@dataclass(eq=False)
class Entry:
    """`column` holds the words that tell it from the rest of its line, apart from the period."""

    line: Line
    figure: Figure
    start: int
    end: int
    heading: str = ""
    column: Words = _NONE
    period: Period | None = None
    is_change: bool = False
    # An amount in a table for which no scale was found, in a text that speaks of millions.
    is_unscaled: bool = False
    mention: Mention | None = None
    # The result of a sum, as written, if it stands in for one.
    worked_out: str = ""
    # It counts as zero, but may mean "does not apply", and so refutes nothing.
    is_dash: bool = False

    @property
    def printed(self) -> str:
        if self.is_dash and not self.worked_out:
            return "0"
        return self.worked_out or self.line.sentence.text[self.start : self.end]

    @property
    def in_full(self) -> str:
        is_bare = self.figure.kind == "share" and not re.search(r"[%a-z]", self.printed)
        return f"{self.printed}{'%' * is_bare} {self.figure.scale}".strip()

    @property
    def place(self) -> str:
        """Such as “Ticket sales” under “2025”."""
        if not self.line.sentence.row:
            return "in its text"
        return f"for “{self.line.name}”" + f" under “{self.heading}”" * bool(self.heading)

    @cached_property
    def words(self) -> Words:
        return self.line.label | self.line.section | self.line.context | self.column


class Entries:
    """Those of all the sources that one claim is checked against."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.origin = {line: at for at, source in enumerate(sources) for line in _lines(source)}
        self.all = [entry for line in self.origin for entry in line.entries]
        # The cells of tables that hold a level, and no change.
        self.levels = [each for each in self.all if not each.mention and not each.is_change]
        self.tables: dict[object, list[Entry]] = {}
        for line in self.origin:
            self.tables.setdefault(line.table, []).extend(line.entries)

    def cell(self, entry: Entry) -> Span:
        at = entry.line.sentence.start
        return self.origin[entry.line], at + entry.start, at + entry.end

    def row(self, entry: Entry) -> Span:
        return self.origin[entry.line], entry.line.sentence.start, entry.line.sentence.end

    def series(self, entry: Entry) -> list[Entry]:
        """The same measure in each period. A table may be printed once for each year."""
        line, found = entry.line, dict[Period, Entry]()
        pool = self.tables[line.table]
        if len({each.period.year for each in pool if each.period}) == 1:
            pool = [each for each in self.all if self.origin[each.line] == self.origin[line]]
        for each in (*line.entries, *pool):
            alike = (each.line.label, each.line.section, each.column, each.is_change)
            if each.period and alike == (line.label, line.section, entry.column, entry.is_change):
                # "Year ended" may be printed over only one of the years.
                lengths = {other.period.months or 12 for other in (each, entry) if other.period}
                is_as_long = len(lengths) == 1
                if is_as_long and (each.figure.kind == "share") == (entry.figure.kind == "share"):
                    found.setdefault(replace(each.period, start=0, end=0), each)
        return list(found.values())

    def column(self, entry: Entry) -> list[Entry]:
        pool = self.tables[entry.line.table]
        return [each for each in pool if each.heading == entry.heading and not each.mention]

    def fiscal_lags(self, entry: Entry, ends_in: int) -> set[int]:
        """By how much its document numbers a year below the January or February that ends it."""
        titles = [each.title.text.partition(" > ")[0] for each in self.sources]
        own = {at for at, title in enumerate(titles) if title == titles[self.origin[entry.line]]}
        # The same figure may also stand under the year's number.
        twins = (e for e in self.all if e.figure.value == entry.figure.value and e.period)
        twins = (e for e in twins if self.origin[e.line] in own and entry.line.core <= e.words)
        lags = {ends_in - e.period.year for e in twins if e.period and not e.period.month}
        prose = (s.text for at in own for s in self.sources[at].sentences if not s.row)
        for text in (entry.heading, *(each for each in prose if re.search("Jan|Feb", each))):
            found = periods_in(text)
            years = [each.year for each in found if each.fiscal and not each.month]
            ends = [each.year for each in found if 0 < each.month < 3]
            is_joined = all(_EQUATES.fullmatch(text, a.end, b.start) for a, b in pairwise(found))
            if is_joined and len(years) == len(ends):
                lags |= {end - year for year, end in zip(years, ends, strict=True)}
        return lags & {0, 1}


@weak_cache
def _lines(source: Source) -> list[Line]:
    title, lines = words_of(source.title.text), []
    speaks_of_scale = bool(_SCALE_WORD.search(source.text) or _TENTHS.search(source.text))
    headings = _NONE
    for sentence in source.sentences:
        if sentence.row:
            key = source.title.text, sentence.row.table.number, sentence.row.table.columns
            line = _row(sentence, sentence.row, key, title | headings, speaks_of_scale)
        else:
            line = _prose(sentence, source.serial, title)
            is_heading = len(sentence.text) < _LONGEST_HEADING and sentence.text[-1:] not in ".|"
            if is_heading:
                headings = (headings if len(headings) < 30 else _NONE) | words_of(sentence.text)
        lines += [line] if line.entries else []
    for _, rows in groupby(lines, lambda line: line.table):
        _date_movements(list(rows))
    return lines


def _date_movements(rows: Sequence[Line]) -> None:
    """The rows between two balances a year apart belong to the year that the second one ends."""
    balances = [(at, row.period) for at, row in enumerate(rows) if row.period and row.period.month]
    for (start, opened), (end, closed) in pairwise(balances):
        if 11 <= (closed.year - opened.year) * 12 + closed.month - opened.month <= 13:
            year = replace(closed, months=12)
            if (closed.month, closed.day) == (1, 1):
                year = replace(year, year=closed.year - 1, month=12, day=31)
            for entry in (entry for row in rows[start + 1 : end] for entry in row.entries):
                entry.period = entry.period or year


def _prose(sentence: Sentence, key: object, title: Words) -> Line:
    line, text = Line(sentence, key), sentence.text
    # What is left of a table's header says nothing by itself.
    if any(map(str.isdigit, text)) and not text.startswith("|"):
        line.context = title | words_of(text)
        for mention in mentions_in(text, amounts_in(text, sentence.figures)):
            figure, periods = mention.figure, mention.periods
            period = periods[0] if len(periods) == 1 and not mention.is_earlier else None
            entry = Entry(line, figure, figure.start, figure.end, "", mention.own - REPORTING)
            entry.period, entry.is_change, entry.mention = period, mention.role == "change", mention
            line.entries.append(entry)
    return line


def _row(sentence: Sentence, row: Row, key: object, above: Words, speaks_of_scale: bool) -> Line:
    table, label = row.table, _NOTE_MARK.sub("", row.row.cells[0]).strip(" .:")
    numbers = [at for at, cell in enumerate(row.row.cells) if cell and at]
    cells = list(_cells(sentence, row, numbers))
    # In a sheet, a row is named by all of its cells that are not amounts.
    names = [label, *(row.row.cells[at] for at, figure, _ in cells if not figure)]
    names = [name for name in names if len(name) < _LONGEST_HEADING * 2 and re.search(r"\w", name)]
    names = [name for name in names if not _NO_NAME.fullmatch(name)]
    words, dated = words_and_period(" ; ".join(names))
    if re.search(r"(?i)expir|matur|due", " ".join(table.columns)):
        dated = None
    section, section_dated = words_and_period(_NOTE_MARK.sub("", row.row.section))
    caption, caption_dated = words_and_period(table.caption)
    columns = [_NOTE_MARK.sub("", name) for name in table.columns]
    if sum(bool(_NTH.search(name)) for name in columns) % 4 == 0:
        columns = [_NTH.sub(r"\g<0> quarter", name) for name in columns]
    # "2019 %" is a year and a unit.
    headings = [words_and_period(name.replace(" %", "; %")) for name in columns]
    shared = _NONE.union(*(each for each, _ in headings[:1]))
    if len(headings) > 1:
        # A heading may span all columns but the total.
        spanned = [each for each, _ in headings[1:] if each != {"total"}]
        spanned = spanned if len(spanned) > 1 else [each for each, _ in headings[1:]]
        shared |= frozenset.intersection(*spanned)
    periods = [period and order(period) for _, period in headings[1:]]
    if len(set(filter(None, periods))) == len(list(filter(None, periods))) > 1:
        # The period tells such columns apart, whatever else they say: "2018 (restated)".
        above = above.union(*(each for each, period in headings if period))
        headings = [(_NONE if period else each, period) for each, period in headings]
    context = (above | caption).difference(*(each for each, _ in headings)) | shared
    core = words_and_period(_ASIDE.sub("", label))[0]
    name = ", ".join(names) or "the total"
    line = Line(sentence, key, name, words, core - LIGHT or core, section, context)
    line.qualifier = words_and_period(re.sub(r"\(.{0,200}?\)", "", label))[0] - core - LIGHT
    line.is_total, line.period = bool(_TOTAL.match(label)), dated
    amounts = [(at, figure, cell) for at, figure, cell in cells if not _is_note(cell[2])]
    for at, figure, cell in amounts:
        is_dash = bool(_DASH.fullmatch(row.row.cells[at])) and not _CHANGE.search(cell[2])
        if is_dash and (beside := [(abs(n - at), n, each) for n, each, _ in amounts if each]):
            figure = replace(min(beside)[2], value=0, doubt=0)
        if not figure:
            continue
        column, period = headings[at] if at < len(headings) else (_NONE, None)
        heading, printed = cell[2], sentence.text[cell[0] : cell[1]]
        outer = dated or section_dated or (headings[0][1] if headings else None)
        if period and outer and not period.year:
            period = replace(period, year=outer.year)
        elif period and outer and not outer.year and not period.month:
            period = replace(period, month=outer.month, day=outer.day, months=outer.months)
        period = period or outer or (caption_dated if _has_one_year(table.caption) else None)
        entry = Entry(line, figure, cell[0], cell[1], heading, column - shared, period)
        entry.is_change, entry.is_dash = bool(_CHANGE.search(heading)), is_dash
        if printed[-1] not in "%x" and figure.kind in ("", "year") and not figure.scale:
            entry.figure = _in_stated_unit(figure, f"{heading} {label}", row.row.section)
        if figure.scale and _RATE.search(label):
            entry.figure = as_printed(figure)
        elif speaks_of_scale and not figure.scale and entry.figure.kind not in ("share", "points"):
            supposed = Scale("$ in thousands" if row.scale and row.scale.unit else "in thousands")
            entry.is_unscaled = bool(unit_of(supposed, table, row.row, at))
        line.entries.append(entry)
    for entry in (each for each in line.entries if each.is_dash):
        entry.is_unscaled = any(each.is_unscaled for each in line.entries)
    _scale_total(line)
    return line


def _scale_total(line: Line) -> None:
    """A scale may be printed over the parts, and not over the column that adds them up."""
    parts = {each.figure.scale for each in line.entries if each.column != {"total"}}
    if len(parts) == 1 and (unit := _UNITS.get(parts.pop())):
        for entry in (each for each in line.entries if each.is_unscaled):
            entry.figure, entry.is_unscaled = in_scale(entry.figure, unit), False


def _is_note(heading: str) -> bool:
    return heading.lower() in ("note", "notes")


def _has_one_year(caption: str) -> bool:
    return len(set(re.findall(r"\b(?:19|20)\d\d\b", caption))) == 1


def _cells(
    sentence: Sentence, row: Row, numbers: list[int]
) -> Iterator[tuple[int, Figure | None, tuple[int, int, str]]]:
    """Each cell's column and its figure, if it holds one amount and little else."""
    for at, cell in zip(numbers, row.cells(), strict=False):
        within = [each for each in sentence.figures if cell.start <= each.start < cell.end]
        figure = within[0] if within else None
        if figure:
            rest = sentence.text[cell.start : figure.start] + sentence.text[figure.end : cell.end]
            is_year = figure.kind == "year" and (
                re.search(r"(?i)year|date|period|expir|matur", cell.column)
                and not re.search(r"\d", cell.column)
            )
            is_name = is_year or _IDENTIFIER.search(sentence.text, cell.start, cell.end)
            if figure.moment or is_name or re.search(r"[^\W\d]{4}", rest):
                figure = None
            elif rest.startswith("(") and ")" in rest and figure.value > 0:
                figure = replace(figure, value=-figure.value)
        yield at, figure, cell


def _in_stated_unit(figure: Figure, names: str, section: str) -> Figure:
    if _PERCENT.search(f"{names} {section}"):
        return replace(as_printed(figure), kind="share")
    if re.search(r"\bcents\b", f"{names} {section}"):
        value, step = figure.value / 100, figure.step / 100
        return replace(figure, kind="dollars", value=value, step=step, unit=0.01)
    return replace(figure, kind="")


def tells_of_change(entry: Entry) -> bool:
    """Whether a cell may itself be a rise or a fall, as under "Organic growth"."""
    row = entry.line.sentence.row
    around = f"{entry.line.name} {row.row.section} {row.table.caption}" if row else ""
    return entry.is_change or bool(_CHANGE.search(around) or MOVEMENT.search(around))
