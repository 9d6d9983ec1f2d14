"""Makes a page's characters into words, by the gaps between them.

PDFium's own spaces and line breaks are guesses: it takes a browser's table for vertical writing,
parts a power from its number, and runs close columns together.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from core.documents.readers.pdf.characters import Characters
from core.documents.readers.pdf.native import Flags, Floats
from core.documents.readers.pdf.page import Word

# Gaps are in ems. The narrowest space between words is about a sixth of one.
WORD_GAP = 0.15
# Where there is a space character, any gap will do.
SPACED_GAP = 0.03
_WIDEST_TRACKING = 0.65
_ACCENTS = dict(
    zip(
        "´`¨ˆ˜¸˚ˇ˘˙¯˝\u0338",
        "\u0301\u0300\u0308\u0302\u0303\u0327\u030a\u030c\u0306\u0307\u0304\u030b\u0338",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")


@dataclass(slots=True)
class Span:
    """Words that follow one another closely, in one size on one baseline."""

    words: list[Word]
    starts: list[int]  # PDFium's index of each word
    left: float
    right: float
    baseline: float
    size: float
    spaced: bool  # from the character drawn before it
    struck: bool
    aslant: bool
    marks: list["Span"] = field(default_factory=list)  # raised or lowered beside it


def spans_of(found: Characters, find_struck: Callable[[Characters], Flags]) -> list[Span]:
    if not len(found):
        return []
    found = _without_echoes(_with_accents_on(found))
    size = np.maximum(found.size[1:], found.size[:-1])
    gap = (found.left[1:] - found.right[:-1]) / size
    step = np.diff(found.left) / size
    struck = find_struck(found)
    is_new_span = (
        (np.abs(np.diff(found.baseline)) > size * 0.06)
        | (np.abs(np.diff(found.size)) > size * 0.04)
        | (gap > 1)
        | (step < -0.5)
        | (struck[1:] != struck[:-1])
    )
    # The hook of an f reaches across much of the space after it.
    hook = (
        np.frombuffer(bytes([letter in ("f", "ff") for letter in found.letters[:-1]]), bool) * 0.1
    )
    is_new_word = gap + hook > np.where(found.spaced[1:], SPACED_GAP, WORD_GAP)
    _close_letter_spacing(found, gap, is_new_span, is_new_word)
    if found.aslant.any():
        both = found.aslant[1:] & found.aslant[:-1]
        apart = _distance(found) / size
        is_new_span = np.where(both, apart > 1, is_new_span | np.diff(found.aslant))
        is_new_word = np.where(both, found.spaced[1:] | (apart > WORD_GAP), is_new_word)
    firsts = np.flatnonzero(np.append(True, is_new_word | is_new_span))
    letters, bounds = found.letters, [*firsts.tolist(), len(found)]
    texts = ["".join(letters[first:end]) for first, end in pairwise(bounds)]
    lefts = np.minimum.reduceat(found.left, firsts).tolist()
    words = list(map(Word, texts, lefts, np.maximum.reduceat(found.right, firsts).tolist()))
    starts = found.index[firsts].tolist()
    heads = np.flatnonzero(np.append(True, is_new_span)[firsts])
    facts = found.baseline, found.size, np.append(True, is_new_word), struck, found.aslant
    return [
        Span(words[first:end], starts[first:end], lefts[first], words[end - 1].right, *rest)
        for (first, end), *rest in zip(
            pairwise([*heads.tolist(), len(words)]),
            *(fact[firsts[heads]].tolist() for fact in facts),
            strict=True,
        )
    ]


def _distance(found: Characters) -> Floats:
    """Between the boxes of neighbours, whichever way they run."""
    pairs = (found.left, found.right), (found.bottom, found.top)
    gaps = [np.maximum(low[1:] - high[:-1], low[:-1] - high[1:]) for low, high in pairs]
    return np.asarray(np.maximum(*gaps))


def _with_accents_on(found: Characters) -> Characters:
    """TeX draws an accent as a character of its own, over its letter."""
    letters = found.letters
    if not _ACCENT.search("".join(letters)):
        return _without_empty(found)
    for place in [place for place, letter in enumerate(letters) if letter in _ACCENTS]:
        middle = (found.left[place] + found.right[place]) / 2
        for base in (place + 1, place - 1):
            if (
                0 <= base < len(letters)
                and (letters[base].isalpha() or letters[place] == "\u0338")
                and found.left[base] < middle < found.right[base]
                and abs(found.baseline[base] - found.baseline[place]) < found.size[base] / 2
            ):
                accented = letters[base].replace("ı", "i") + _ACCENTS[letters[place]]
                letters[base], letters[place] = unicodedata.normalize("NFC", accented), ""
                found.spaced[base] = found.spaced[min(base, place)]
                break
    return _without_empty(found)


def _without_empty(found: Characters) -> Characters:
    if all(found.letters):
        return found
    return found.taken(np.flatnonzero([bool(letter) for letter in found.letters]))


def _without_echoes(found: Characters) -> Characters:
    """Bold is faked by drawing a letter again, slightly aside. A ligature's letters share a box."""
    shift = np.abs(np.diff(found.left)) + np.abs(np.diff(found.baseline))
    reach = np.minimum((found.right - found.left) * 0.5, found.size * 0.15)[1:]
    close = np.flatnonzero((shift > 0) & (shift < reach)).tolist()
    echoes = [place + 1 for place in close if found.letters[place] == found.letters[place + 1]]
    return found.taken(np.delete(np.arange(len(found)), echoes)) if echoes else found


def _close_letter_spacing(
    found: Characters, gap: Floats, is_new_span: Flags, is_new_word: Flags
) -> None:
    """Where every letter stands apart, only the wider gaps part words."""
    is_loose = (gap > 0.04) & (gap < 1.7) & (~is_new_span | (gap > 1))
    is_loose &= np.abs(np.diff(found.baseline)) < 0.5
    edges = np.flatnonzero(np.diff(is_loose, prepend=False, append=False)).reshape(-1, 2)
    for first, end in edges[edges[:, 1] - edges[:, 0] >= 3].tolist():
        # The end of one word and the start of another may frame a word of one letter.
        first += first > 0 and not is_new_span[first - 1] and not is_new_word[first - 1]
        end -= end < len(gap) and not is_new_span[end] and not is_new_word[end]
        if end - first < 3:
            continue
        gaps, text = gap[first:end], "".join(found.letters[first : end + 1])
        tracking = np.sort(gaps)[(len(gaps) - 1) // 2]
        if found.aslant[first]:
            continue
        if tracking < _WIDEST_TRACKING and _is_wording(text):
            is_new_span[first:end] = gaps > tracking * 2 + 1
            is_new_word[first:end] = gaps > tracking + WORD_GAP
            # Its words lie as far apart as a table's cells would, so they stay one run.
            for place in first + np.flatnonzero(is_new_word[first:end] & ~is_new_span[first:end]):
                if tracking > 0.25:
                    found.letters[place] += " "
                    is_new_word[place] = False
        elif tracking < 0.2 and not found.spaced[first + 1 : end + 1].all():
            is_new_word[first:end] = (gaps > tracking + WORD_GAP) | (
                found.spaced[first + 1 : end + 1] & (gaps > tracking + SPACED_GAP)
            )


def _is_wording(text: str) -> bool:
    """Rather than single letters: a row of Y and N, the options A to D, or a formula."""
    return bool(
        re.search(r"[^\W\d_]{4}", text)
        and (re.search("[aeiou]", text, re.I) or not text.isascii())
        and sum(map(str.isalnum, text)) * 4 >= len(text) * 3
        and len(set(text)) > 2
        and not re.search("abc|bcd", text, re.I)
        and (len(text) > 4 or text.isupper())
    )
