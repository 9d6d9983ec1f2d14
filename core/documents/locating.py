"""Finds a passage's letters, and a table's cells, among the characters that a page prints."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

# A shorter run of letters is believed only this close to the run before it.
_SURE_LETTERS = 14
_NEAR_LETTERS = 200
Box = tuple[float, float, float, float]

_ANCHORS = 3
_MOST_PLACES = 200
_SIGNS = frozenset("()-−–%")


@lru_cache(4096)
def folded(character: str) -> str:
    """Only letters and digits are compared, so hyphens, spacing and ligatures do not matter."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))


def letters_of(text: str) -> str:
    return "".join(map(folded, text))


def comparable_words(text: str) -> list[str]:
    """Scripts without spaces may wrap anywhere, so each of their characters is a word."""
    spaced = "".join(f" {c} " if c >= "\u2e80" or "\u0e00" <= c <= "\u0eff" else c for c in text)
    return [word for word in map(letters_of, spaced.split()) if word]


def align(words: list[str], printed: str) -> dict[int, int]:
    """Where in `printed` each letter of the words is, taking the longest run of them each time.

    A page's text need not be stored in reading order: columns may be drawn a line at a time.
    """
    places: dict[int, int] = {}
    first, offset, cursor = 0, 0, None
    while first < len(words):
        run, last = "", first
        while last < len(words) and run + words[last] in printed:
            run, last = run + words[last], last + 1
        at = printed.find(run, cursor or 0)
        is_near = cursor is not None and 0 <= at - cursor <= _NEAR_LETTERS
        is_sure = len(run) >= _SURE_LETTERS or last - first >= 5 or last - first == len(words)
        if run and (is_sure or is_near):
            at = at if at >= 0 else printed.rfind(run)
            places |= {offset + step: at + step for step in range(len(run))}
            first, offset, cursor = last, offset + len(run), at + len(run)
        else:
            first, offset = first + 1, offset + len(words[first])
    _grow(places, "".join(words), printed)
    return places


def _grow(places: dict[int, int], wanted: str, printed: str) -> None:
    """Extend each run while the letters agree, which takes in the halves of a hyphenated word."""
    for step, order in ((1, range(len(wanted))), (-1, reversed(range(len(wanted))))):
        for at in order:
            if at not in places and at - step in places:
                to = places[at - step] + step
                if 0 <= to < len(printed) and printed[to] == wanted[at]:
                    places[at] = to


class Character(NamedTuple):
    """`box` is left, bottom, right and top, as if its line ran from left to right."""

    text: str
    box: Box


class _Place(NamedTuple):
    characters: range
    box: Box

    def is_level_with(self, other: "_Place") -> bool:
        shared = min(self.box[3], other.box[3]) - max(self.box[1], other.box[1])
        return shared > 0.4 * min(each.box[3] - each.box[1] for each in (self, other))


_Placing = dict[int, _Place]


def locate_cells(
    rows: Sequence[Sequence[str]], page: Sequence[Character]
) -> dict[tuple[int, int], range]:
    """The characters of each cell that was found, by its row and column.

    A figure may stand on a page many times, so a row is known by having its cells on one line.
    """
    owners = [at for at, character in enumerate(page) for _ in folded(character.text)]
    printed = letters_of("".join(character.text for character in page))
    places = {
        cell: list(_places(letters_of(cell), printed, owners, page))
        for cell in {cell for row in rows for cell in row}
    }
    choices = [_placings(row, places) for row in rows]
    chosen = {at: found[0] for at, found in enumerate(choices) if len(found) == 1}
    # A row that the page has twice is the one beside the rows around it.
    for at, found in enumerate(choices):
        free = [placing for placing in found if placing not in chosen.values()]
        if at not in chosen and free:
            chosen[at] = _beside(at, free, chosen)
    return {
        (at, column): place.characters
        for at, placing in chosen.items()
        for column, place in placing.items()
    }


def _beside(row: int, placings: list[_Placing], chosen: dict[int, _Placing]) -> _Placing:
    def height(placing: _Placing) -> float:
        return max(place.box[3] for place in placing.values())

    if not chosen:
        return max(placings, key=height)
    near = min(chosen, key=lambda other: abs(other - row))

    def remoteness(placing: _Placing) -> tuple[bool, float]:
        drop = height(chosen[near]) - height(placing)
        return (drop > 0) != (row > near), abs(drop)

    return min(placings, key=remoteness)


def _places(
    letters: str, printed: str, owners: list[int], page: Sequence[Character]
) -> Iterator[_Place]:
    def runs_on(edge: int, step: int) -> bool:
        """As 412 does in 1,412 and 412.5."""
        one, two = (
            page[at].text if 0 <= at < len(page) else " " for at in (edge + step, edge + 2 * step)
        )
        is_number = page[edge].text.isdecimal()
        return is_number and (one.isdecimal() or (one in ".," and two.isdecimal()))

    at, count = printed.find(letters) if letters else -1, 0
    while at >= 0 and count < _MOST_PLACES:
        first, last = owners[at], owners[at + len(letters) - 1]
        if not (runs_on(first, -1) or runs_on(last, 1)):
            edges = zip(*(page[each].box for each in owners[at : at + len(letters)]), strict=True)
            left, bottom, right, top = edges
            first -= first > 0 and page[first - 1].text in _SIGNS
            last += last + 1 < len(page) and page[last + 1].text in _SIGNS
            count += 1
            yield _Place(range(first, last + 1), (min(left), min(bottom), max(right), max(top)))
        at = printed.find(letters, at + 1)


def _placings(row: Sequence[str], places: dict[str, list[_Place]]) -> list[_Placing]:
    """The lines that hold most of the row, and at least half of it."""
    sizes = {at: size for at, cell in enumerate(row) if (size := len(letters_of(cell)))}
    anchors = sorted((at for at in sizes if places[row[at]]), key=lambda at: -sizes[at])
    best: list[_Placing] = []
    for way in (1, -1):
        found = [
            _line_through(anchor, place, way, [places[cell] for cell in row])
            for anchor in anchors[:_ANCHORS]
            for place in places[row[anchor]]
        ]
        most = max(map(len, found), default=0)
        if 2 * most >= len(sizes) and most >= min(2, len(sizes)) and most > len(best and best[0]):
            best = []
            for placing in (each for each in found if len(each) == most):
                # Another anchor finds the same line again.
                if not any(set(placing.values()) & set(other.values()) for other in best):
                    best.append(placing)
    return best


def _line_through(anchor: int, place: _Place, way: int, cells: list[list[_Place]]) -> _Placing:
    """From the anchor outwards, the nearest place of each next cell. `way` is -1 for Arabic."""
    placing = {anchor: place}
    for side, columns in ((way, range(anchor + 1, len(cells))), (-way, range(anchor - 1, -1, -1))):
        last = place
        for column in columns:
            gaps = {
                each: each.box[0] - last.box[2] if side > 0 else last.box[0] - each.box[2]
                for each in cells[column]
                if each.is_level_with(place)
            }
            if beyond := [each for each, gap in gaps.items() if gap > -1]:
                last = placing[column] = min(beyond, key=gaps.__getitem__)
    return placing
