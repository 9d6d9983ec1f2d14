"""Puts what was filled in or typed on a page on the line of its label."""

import re
from dataclasses import replace
from typing import NamedTuple

from core.documents.readers.pdf.page import Line, Word

TICKED, UNTICKED = "☒", "☐"
_USUAL_SIZE = 10.0
_BLANK = re.compile(r"_{2,}|\.{4,}|…{2,}")
_EMPTY_BOXES = ("☐", "□", "❑", "○", "◯", "❍")


class Entry(NamedTuple):
    text: str
    left: float
    bottom: float
    right: float
    top: float


def fill_in(lines: list[Line], entries: list[Entry]) -> None:
    for entry in sorted(entries, key=lambda entry: (-round(entry.top / 4), entry.left)):
        level = [at for at, line in enumerate(lines) if _is_level(line, entry)]
        is_box = entry.text in (TICKED, UNTICKED)
        beside = [at for at in level if is_box or lines[at].left < entry.left]
        above = None if beside else _label_above(lines, entry, entries)
        if above is not None:
            lines[above] = _after_label(lines[above], entry)
        elif level:
            at = min(beside or level, key=lambda at: _distance(lines[at], entry))
            lines[at] = _in_place(lines[at], entry)
        else:
            size = min(_USUAL_SIZE, max(entry.top - entry.bottom, 4))
            bottom = max(entry.bottom, entry.top - size * 1.4)
            higher = [at for at, line in enumerate(lines) if line.bottom > bottom]
            at = min(reversed(higher), key=lambda at: lines[at].bottom, default=-1)
            lines.insert(at + 1, Line([_word(entry, size)], bottom, size, False))


def _is_level(line: Line, entry: Entry) -> bool:
    """A tall field has its label beside its first line, or beside its middle."""
    return entry.bottom - line.size * 0.25 < line.bottom + line.size * 0.5 < entry.top


def _distance(line: Line, entry: Entry) -> float:
    across = min(max(word.left - entry.right, entry.left - word.right, 0) for word in line.words)
    first_line = max(entry.bottom, entry.top - line.size * 1.5)
    return across + abs(line.bottom - first_line) * 4


def _word(entry: Entry, size: float) -> Word:
    return Word(entry.text, entry.left, min(entry.right, entry.left + len(entry.text) * size / 2))


def _in_place(line: Line, entry: Entry) -> Line:
    """The entry takes the place of the blank or the empty box that it covers."""
    words = []
    for word in line.words:
        if word.right <= entry.left or word.left >= entry.right:
            words.append(word)
        elif word.text not in _EMPTY_BOXES:
            each, start = (word.right - word.left) / len(word.text), 0
            for blank in _BLANK.finditer(word.text):
                words.append(_part(word, start, blank.start(), each))
                start = blank.end()
            words.append(_part(word, start, len(word.text), each))
    words = [word for word in words if word.text]
    at = sum(word.left < entry.left for word in words)
    added = _word(entry, line.size)
    if at:
        added.left = max(added.left, words[at - 1].right)
    if at < len(words):
        added.right = min(added.right, words[at].left)
    added.right = max(added.left, added.right)
    return replace(line, words=[*words[:at], added, *words[at:]], bold=False)


def _part(word: Word, start: int, end: int, each: float) -> Word:
    return Word(word.text[start:end], word.left + start * each, word.left + end * each)


def _label_above(lines: list[Line], entry: Entry, entries: list[Entry]) -> int | None:
    near = [
        at
        for at, line in enumerate(lines)
        if -line.size < line.bottom - entry.top < line.size * 1.2 and _label(line, entry)
    ]
    # Over a column of fields stands a table's header, which is the label of them all.
    heads_column = any(
        abs(other.left - entry.left) < 2 and -2 < entry.bottom - other.top < 5 for other in entries
    )
    return None if heads_column else min(near, key=lambda at: lines[at].bottom, default=None)


def _label(line: Line, entry: Entry) -> Word | None:
    return next((cell for cell in line.cells if abs(cell.left - entry.left) < line.size * 2), None)


def _after_label(line: Line, entry: Entry) -> Line:
    end = (_label(line, entry) or line.cells[-1]).right
    at = sum(word.left < end for word in line.words)
    last = line.words[at - 1]
    label = replace(last, text=last.text + ":" * (last.text[-1] not in ":?"))
    words = [*line.words[: at - 1], label, Word(entry.text, end, end), *line.words[at:]]
    return replace(line, words=words, bold=False)
