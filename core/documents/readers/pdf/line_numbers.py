"""Takes out the numbers that manuscripts, bills and pleadings print in the margin of each line."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from core.documents.readers.pdf.page import Line, Page, Word

_NUMBER = re.compile(r"[0-9]{1,5}")
_FEWEST = 3
_ENDED = re.compile(r"""(?:[.!?:;]["'”’)\]]*|[;,] (?:and|or))$""")


class _Number(NamedTuple):
    value: int
    word: Word
    line: Line


def drop_line_numbers(pages: list[Page]) -> list[int]:
    """Gives the pages that had them.

    A list or a table's first column counts up too, but no sentence runs on past its numbers.
    """
    columns = [(page, column) for page in pages for column in _counting_columns(page)]
    proven = {round(column[-1].word.right) for page, column in columns if _runs_on(page, column)}
    dropped: dict[int, set[int]] = defaultdict(set)
    for page, column in columns:
        # A title page or a page of short answers is numbered like the rest of its document.
        edge = round(column[-1].word.right)
        is_like_others = len(column) >= 10 and not proven.isdisjoint(range(edge - 1, edge + 2))
        if is_like_others or _runs_on(page, column):
            dropped[page.number] |= {id(number.word) for number in column}
    for page in pages:
        if numbers := dropped.get(page.number):
            kept = [[word for word in line.words if id(word) not in numbers] for line in page.lines]
            page.lines = [
                replace(line, words=words)
                for line, words in zip(page.lines, kept, strict=True)
                if words
            ]
    return list(dropped)


def _counting_columns(page: Page) -> Iterator[list[_Number]]:
    """Numbers under one another that rise in even steps, with no text further out."""
    for side in (0, -1):
        numbers = [
            _Number(int(line.words[side].text), line.words[side], line)
            for line in page.lines
            if _NUMBER.fullmatch(line.words[side].text)
        ]
        if len(numbers) < _FEWEST:
            continue
        words = [number.word for number in numbers]
        outer = min(words, key=lambda w: w.right) if side == 0 else max(words, key=lambda w: w.left)
        column = [n for n in numbers if n.word.left < outer.right and outer.left < n.word.right]
        column.sort(key=lambda number: -number.line.bottom)
        for run in _even_runs(column):
            if _is_in_margin(page, run, side):
                yield run


def _even_runs(column: list[_Number]) -> Iterator[list[_Number]]:
    for step in (1, 2, 3, 4, 5, 10):
        runs: list[list[_Number]] = []
        for number in column:
            if runs and number.value - runs[-1][-1].value == step:
                runs[-1].append(number)
            else:
                runs.append([number])
        yield from (run for run in runs if len(run) >= _FEWEST)


def _beside(page: Page, column: list[_Number]) -> list[Line]:
    """The lines from the first number down to the last, without the numbers."""
    top, bottom = column[0].line.bottom + 4, column[-1].line.bottom - 4
    numbers = {id(number.word) for number in column}
    return [
        replace(line, words=words)
        for line in page.lines
        if bottom < line.bottom < top
        and (words := [word for word in line.words if id(word) not in numbers])
    ]


def _is_in_margin(page: Page, column: list[_Number], side: int) -> bool:
    lines, clear = _beside(page, column), column[0].line.size * 0.4
    if side == 0:
        edge = max(number.word.right for number in column) + clear
        return all(line.left > edge for line in lines)
    edge = min(number.word.left for number in column) - clear
    return all(line.right < edge for line in lines)


def _runs_on(page: Page, column: list[_Number]) -> bool:
    lines = _beside(page, column)
    heights = sorted(number.line.bottom for number in column)
    step = column[1].value - column[0].value
    # Wrapped items of a list leave lines without a number.
    rows = len({round(line.bottom / 3) for line in lines})
    is_one_column = len(lines) < rows * 1.3
    if is_one_column and rows > ((len(column) - 1) * step + 1) * 1.35:
        return False
    width = max((line.right - line.left for line in lines), default=0)
    wrapped = 0
    for line, following in pairwise(lines):
        at = bisect_left(heights, following.bottom - following.size * 0.7)
        wrapped += (
            at < len(heights)
            and heights[at] < following.bottom + following.size * 0.7
            and len(line.cells) == 1 == len(following.cells)
            and len(line.words) >= 5
            and line.right - line.left > width * 0.7
            and following.text[0].islower()
            and not _ENDED.search(line.text)
        )
    # Sentences begin and end somewhere, as the items of a list in small letters need not.
    has_sentences = any(re.search(r"\w[.?!](?: |$)", line.text) for line in lines)
    return has_sentences and wrapped >= max(2, len(column) / 6)
