"""Finds a passage's letters among those that a page prints."""

import unicodedata
from functools import lru_cache

# A shorter run of letters is believed only this close to the run before it.
_SURE_LETTERS = 14
_NEAR_LETTERS = 200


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
