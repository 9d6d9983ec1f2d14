"""What the text around a table says of it: its caption, its notes and the scale of its figures."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby

from core.documents.document import Block
from core.tables import Scale, Table
from core.text.scales import CURRENCY, is_scale_line, scale_of, statement_in
from core.text.sentences import sentence_spans

_NUMBERED = re.compile(
    r"(?i)(?:table|tab\.|tabelle|tableau|tabla|exhibit|表) ?[A-Z]?\d[\d.-]*(?!\d)(?! [a-z])"
)
_NOTE = re.compile(
    r"\(?(?:\d{1,2}|[a-z])\)|[*†‡§¹²³⁴-⁹⁽^]|\(\*+\)|(?i:notes?|sources?|n/?[am]) ?[:=–—-]"
)
_INTRODUCES = re.compile(r"(?i):[^\w:]*(?:\(\w\))?$|\btables?\b|\bas follows\b")
_ENDED = re.compile(r"[.!?。][^\w.!?。]*+$")
# Words by which a statement reaches past the table below it.
_STANDING = re.compile(
    r"(?i)\b(?:tabular|all tables|(?:in|these) tables|unless|statements|report)\b"
)
_TABLES_ONLY = re.compile(r"(?i)\b(?:tabular|tables?)\b")
_FIGURE = re.compile(r"\W{0,3}(?:[A-Z]{1,3}\W{1,3})?\d[\d.,'’ ]*\W{0,4}")
_LONGEST_TITLE = 160
_LONGEST_CAPTION = 400
_MOST_TITLE_LINES = 4
_MOST_NOTES = 12
_ROWS_LOOKED_AT = 60
# A statement for a whole section ends when this many pages pass with no table that it fits.
_LAPSE_PAGES = 10


@dataclass
class _Run:
    """One table's rows, with the blocks between it and the table before."""

    before: list[Block]
    rows: list[Block] = field(default_factory=list)

    @property
    def signs(self) -> Counter[str]:
        cells = (cell for row in self.rows[:_ROWS_LOOKED_AT] for cell in row.cells)
        found = (CURRENCY.search(cell) for cell in cells if _FIGURE.fullmatch(cell))
        return Counter(sign[0] for sign in found if sign)

    @property
    def has_figures(self) -> bool:
        return any(
            _FIGURE.fullmatch(c) for row in self.rows[:_ROWS_LOOKED_AT] for c in row.cells[1:]
        )


def with_surroundings(blocks: list[Block]) -> list[Block]:
    """The same blocks, with each table's caption and notes, and each block's scale."""
    runs = [_Run([])]
    for _, group in groupby(blocks, lambda block: id(block.table)):
        members = list(group)
        if members[0].table:
            runs[-1].rows = members
            runs.append(_Run([]))
        else:
            runs[-1].before = members
    scales, result = _Scales(), list[Block]()
    notes: list[Block] = []
    for run, following in zip(runs, [*runs[1:], _Run([])], strict=True):
        free = run.before[len(notes) :]
        titles = _titles(free, run.rows[0]) if run.rows else []
        notes = _notes(following.before, run.rows, titles, bool(following.rows)) if run.rows else []
        scale = scales.read(free, titles, run, notes)
        for block in free[: len(free) - len(titles)]:
            result.append(_with(block, None, scales.of_prose.get(id(block))))
        if run.rows and (table := run.rows[0].table):
            table = _described(table, titles, notes)
            result += [_with(block, None, scale) for block in titles]
            result += [_with(block, table, scale) for block in run.rows]
            result += [_with(block, None, scale) for block in notes]
    return result


def _with(block: Block, table: Table | None, scale: Scale | None) -> Block:
    # An enclosed file has been through here on its own.
    scale = block.scale or scale
    if table is block.table and scale is block.scale:
        return block
    place = block.page, block.heading
    return Block(block.text, *place, block.kind, table, block.cells, block.section, scale)


def _is_title(block: Block) -> bool:
    is_short = len(block.text) <= _LONGEST_TITLE and not _ENDED.search(block.text)
    return block.kind != "code" and (
        block.kind == "heading" or is_short or is_scale_line(block.text)
    )


def _titles(before: list[Block], first: Block) -> list[Block]:
    """The lines right above a table that name it, back to the paragraph that introduces it."""
    count = 0
    for block in reversed(before[-_MOST_TITLE_LINES - 1 :]):
        if (first.page or 0) - (block.page or 0) > 1:
            break
        if _NUMBERED.match(block.text) or _INTRODUCES.search(_last_sentences(block.text)):
            return before[-count - 1 :]
        if not _is_title(block) or (count and block.page != first.page):
            break
        count += 1
    return before[len(before) - count :]


def _last_sentences(text: str) -> str:
    """The end of a paragraph, from the sentence that speaks of the table."""
    spans = sentence_spans(text)[-3:]
    starts = [start for start, end in spans if _INTRODUCES.search(text[start:end])]
    return text[starts[-1] :] if starts and len(text) > _LONGEST_TITLE else text[-_LONGEST_CAPTION:]


def _notes(
    after: list[Block], rows: list[Block], titles: list[Block], is_followed: bool
) -> list[Block]:
    notes: list[Block] = []
    for block in after[:_MOST_NOTES]:
        if block.kind != "prose" or (block.page or 0) - (rows[-1].page or 0) > 1:
            break
        # Papers put the caption below. Right above another table, it is that one's.
        is_its_own = not notes and not (is_followed and len(after) < 3)
        has_caption = any(_NUMBERED.match(title.text) for title in titles)
        is_caption = _NUMBERED.match(block.text) and not has_caption and (is_its_own or not titles)
        if not (
            _NOTE.match(block.text) or is_caption or (is_its_own and is_scale_line(block.text))
        ):
            break
        notes.append(block)
    return notes


def _described(table: Table, titles: list[Block], notes: list[Block]) -> Table:
    below = [note for note in notes if _NUMBERED.match(note.text)]
    lines = [
        block.text if _NUMBERED.match(block.text) else _last_sentences(block.text)
        for block in below[:1] or titles
        if not is_scale_line(block.text)
    ]
    caption = table.caption or " · ".join(lines)
    if len(caption) > _LONGEST_CAPTION:
        caption = caption[:_LONGEST_CAPTION].rsplit(" ", 1)[0] + "…"
    texts = table.notes or tuple(note.text for note in notes if note not in below[:1])
    is_same = (caption, texts) == (table.caption, table.notes)
    return table if is_same else replace(table, caption=caption, notes=texts)


class _Scales:
    """Follows a document's statements of scale from the top down.

    One in a table's titles, header or notes governs that table and those like it right below. One
    that stands alone under a heading, or speaks of all figures, governs what follows.
    """

    def __init__(self) -> None:
        self.of_prose: dict[int, Scale] = {}
        self._standing: Scale | None = None
        self._section: tuple[str, ...] | None = None
        self._last_used = 0
        self._previous: tuple[_Run, Scale, bool] | None = None

    def read(
        self, free: list[Block], titles: list[Block], run: _Run, notes: list[Block]
    ) -> Scale | None:
        """The scale of `run`'s table, once the blocks above it have been read."""
        own, above = None, Block("", kind="heading")
        scale: Scale | None
        is_plural = False
        for index, block in enumerate(free):
            self._end_standing(block)
            is_near = index >= len(free) - max(len(titles), 1) and bool(run.rows)
            if block.kind != "code" and (statement := statement_in(block.text)):
                scale = _stated(statement, block)
                is_alone = statement == block.text and _is_title(above)
                is_general = _STANDING.search(statement) and statement[0] not in "([（"
                if is_near:
                    own, is_plural = scale, "tables" in block.text
                if is_general or (not is_near and (is_alone or block.kind == "heading")):
                    self._stand(scale, block, to_the_end=bool(is_general))
                elif statement.lower().startswith("all ") and not is_near:
                    self._stand(scale, block, to_the_end=True)
            if self._standing and not _TABLES_ONLY.search(self._standing.statement):
                self.of_prose[id(block)] = self._standing
            above = block
        if not run.rows or not run.has_figures:
            return None
        self._end_standing(run.rows[0])
        scale = _in_table(run.rows) or own or _in_notes(notes)
        if not scale and self._previous and self._goes_on(run, free):
            scale, is_plural = self._previous[1:]
        self._previous = (run, scale, is_plural) if scale else None
        signs = run.signs
        if not scale and self._standing and (signs or not self._is_of_money(self._standing)):
            scale, self._last_used = self._standing, run.rows[-1].page or 0
        if scale and not scale.currency and len(signs) == 1:
            scale = replace(scale, currency=next(iter(signs)))
        return scale

    def _is_of_money(self, scale: Scale) -> bool:
        """Where amounts are printed with their sign, a table with none counts something else."""
        return scale.currency.endswith("$")

    def _stand(self, scale: Scale, block: Block, *, to_the_end: bool) -> None:
        self._standing, self._last_used = scale, block.page or 0
        is_own_heading = block.kind == "heading" and is_scale_line(block.text)
        path = block.heading[:-1] if is_own_heading else block.heading
        # A PDF's headings of one size may be of any rank, so only a larger one ends a section.
        self._section = None if to_the_end else path[:-1] if block.page else path

    def _end_standing(self, block: Block) -> None:
        section = self._section
        has_left = section is not None and block.heading[: len(section)] != section
        if has_left or (block.page or 0) - self._last_used > _LAPSE_PAGES:
            self._standing = None

    def _goes_on(self, run: _Run, between: list[Block]) -> bool:
        assert self._previous
        earlier, _, is_plural = self._previous
        if len(between) > _MOST_TITLE_LINES or not all(map(_is_title, between)):
            return False
        if any(block.text.endswith(":") and len(block.text.split()) > 6 for block in between):
            return False
        if (run.rows[0].page or 0) - (earlier.rows[-1].page or 0) > 1:
            return False
        old, new = (
            rows[0].table.columns if rows[0].table else () for rows in (earlier.rows, run.rows)
        )
        is_alike = bool(run.signs) == bool(earlier.signs) and len(old) == len(new)
        is_same_section = run.rows[0].heading[:1] == earlier.rows[0].heading[:1] or run.rows[0].page
        return bool(is_same_section and (is_plural or is_alike or (run.signs and earlier.signs)))


def _stated(statement: str, block: Block) -> Scale:
    headings = [heading for heading in block.heading if statement not in heading]
    return scale_of(statement, block.page, headings[-1] if headings else "")


def _in_table(rows: list[Block]) -> Scale | None:
    """In the caption, the corner, a section row on top, or the name of every column of figures."""
    first, table = rows[0], rows[0].table or Table()
    texts = [table.caption, *table.columns[:1], "" if first.cells else first.text]
    named = {statement_in(name) for name in table.columns[1:]}
    for statement in (*map(statement_in, filter(None, texts)), *(named if len(named) == 1 else ())):
        if statement:
            return _stated(statement, first)
    return None


def _in_notes(notes: list[Block]) -> Scale | None:
    for note in notes:
        is_general = not _NOTE.match(note.text) or note.text[0].isalpha()
        if is_general and (statement := statement_in(note.text.split(": ", 1)[-1])):
            return _stated(statement, note)
    return None
