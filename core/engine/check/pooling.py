"""Finds a sentence that joins the words of one row of a table with those of another."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.engine.check.judgement import Span
from core.engine.check.naming import LIGHT, REPORTING, Words, words_of
from core.engine.check.selection import Sentence, Source
from core.engine.check.wording import stems

_CLAUSE_BREAK = re.compile(r";|,? \b(?:and|while|whereas|but|unlike|than|not)\b")
_ONLY_A_FIGURE = re.compile(r"[\W\d]*\w?")


class Pooled(NamedTuple):
    """`is_certain` if one row is named, and the sentence says nothing but its cells."""

    note: str
    row: Span
    cell: Span
    is_certain: bool


class _Named(NamedTuple):
    source: int
    sentence: Sentence
    column: int
    words: Words


def pooled(text: str, sources: Sequence[Source]) -> Pooled | None:
    for clause in _CLAUSE_BREAK.split(text):
        said, wanted = words_of(clause), set(stems(clause))
        tables: dict[object, list[_Named]] = {}
        for key, named in _named_cells(said, wanted, sources):
            tables.setdefault(key, []).append(named)
        for cells in tables.values():
            if found := _across_rows(said, cells, sources):
                return found
    return None


def _named_cells(
    said: Words, wanted: set[str], sources: Sequence[Source]
) -> Iterator[tuple[object, _Named]]:
    for index, source in enumerate(sources):
        for sentence in source.sentences:
            if (row := sentence.row) and not wanted.isdisjoint(sentence.stems):
                for column, cell in enumerate(row.row.cells):
                    words = frozenset() if _ONLY_A_FIGURE.fullmatch(cell) else words_of(cell)
                    if words <= said and any(map(str.isalpha, words - REPORTING - LIGHT)):
                        key = source.title.text, row.table.number, row.table.columns
                        yield key, _Named(index, sentence, column, words)


def _across_rows(said: Words, cells: list[_Named], sources: Sequence[Source]) -> Pooled | None:
    values = {each.words for each in cells}
    cells = [each for each in cells if not any(each.words < other for other in values)]
    by_column = {each.column: each.words for each in cells}
    # With two values of one column, the clause is about two rows.
    if len(by_column) < 2 or any(by_column[each.column] != each.words for each in cells):
        return None
    together = frozenset[str]().union(*by_column.values())
    sentences = (sentence for source in sources for sentence in source.sentences)
    if any(
        not together.isdisjoint(s.stems) and together <= words_of(s.in_context) for s in sentences
    ):
        return None
    keyed = [each for each in cells if each.column == min(by_column)]
    index, sentence, key, _ = keyed[0]
    assert sentence.row
    table, row = sentence.row.table, sentence.row.row
    for column, start, end in table.spans(row):
        if not by_column.get(column, frozenset()) <= words_of(sentence.text):
            other = next(each.sentence.row for each in cells if each.column == column)
            heading = "".join(table.columns[column : column + 1])
            note = f"For “{row.cells[key]}” the source gives “{row.cells[column]}”"
            note += f", not “{other.row.cells[column]}”." if other else "."
            known = together | REPORTING | words_of(" ".join((*table.columns, table.caption)))
            is_certain = len(keyed) == 1 and said <= known and words_of(heading) <= said
            at = sentence.start - row.start
            whole = index, sentence.start, sentence.start + len(sentence.text)
            return Pooled(note, whole, (index, at + start, at + end), is_certain)
    return None
