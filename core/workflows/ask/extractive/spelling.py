"""A question as its documents would spell it. The local models read typing slips badly."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import TYPE_CHECKING

from core.encoders.runtime import load_once
from core.retrieval.search import context_of
from core.retrieval.terms import language_of, terms
from core.types import Hit
from core.workflows.ask.extractive.library import Library

if TYPE_CHECKING:
    from spellchecker import SpellChecker

# Not a part of a file name, an address or an identifier.
_WORD = re.compile(r"(?<![\w/@`'’])(?<!\w[.-])[^\W\d_]+(?![\w/@`(]|[.-]\w|['’]t\b)")
_LETTERS = re.compile(r"[^\W\d_]+")
_SENTENCE_START = re.compile(r"(?:^|[.?!:|\n])\W{0,4}$")
_QUESTION_WORDS = ("what", "which", "where", "when", "how", "who", "why")
# Shares of running text: the dictionaries list some slips among their rarest words.
_RARE, _EVERYDAY = 6e-7, 1e-4
_SHORTEST, _LONGEST, _LONG_ENOUGH_FOR_TWO_SLIPS = 3, 24, 7
_ALIKE = 0.8
_MOST_SLIPS = 6
_PASSAGES = 8


@load_once
def _dictionary(language: str) -> "SpellChecker | None":
    from spellchecker import SpellChecker

    return SpellChecker(language) if language in SpellChecker.languages() else None


def _text_of(hits: Sequence[Hit]) -> str:
    return "\n".join(f"{context_of(hit)}\n{hit.text}" for hit in hits)


def in_usual_case(query: str, library: Library) -> str:
    """If its capitals say nothing, each word gets those that the documents give it."""
    words = _LETTERS.findall(query)
    if len(words) < 3 or not (query.isupper() or query.islower() or query.istitle()):
        return query
    text = "\n".join(hit.text for hit in library.with_words(query, _PASSAGES))
    if query.islower() and not text:
        return query
    forms: dict[str, Counter[str]] = {"i": Counter({"I": 99})}
    for word in re.finditer(r"\w+", text):
        opens = _SENTENCE_START.search(text[max(0, word.start() - 4) : word.start()])
        if not opens or not word[0].istitle() or not word[0].isalpha():
            forms.setdefault(word[0].lower(), Counter())[word[0]] += 1
        elif _usage(word[0], "en") < _RARE:
            forms.setdefault(word[0].lower(), Counter())[word[0]] += 0

    def usual(word: re.Match[str]) -> str:
        lowered = word[0].lower()
        if lowered in forms and (terms(lowered) or lowered == "i"):
            return forms[lowered].most_common(1)[0][0]
        return lowered if lowered.isalpha() else word[0]

    cased = re.sub(r"\w+", usual, query)
    return cased if query.islower() else cased[0].upper() + cased[1:]


def _usage(word: str, language: str) -> float:
    dictionary = _dictionary(language)
    return dictionary.word_usage_frequency(word.lower()) if dictionary else 1.0


def respelt(query: str, library: Library) -> str:
    """A word is mended only if the documents lack it and a dictionary hardly knows it."""
    if not library.cards():  # The dictionary takes most of a second to load.
        return query
    doubtful = [word for word in _WORD.findall(query) if _is_doubtful(word, "en")]
    doubtful = [word for word in doubtful[: 4 * _MOST_SLIPS] if not _is_in(word, library)]
    if not doubtful or not (nearest := library.search(query, _PASSAGES)):
        return query
    language = language_of(" ".join(hit.text for hit in nearest[:3]))
    slips = [word for word in doubtful if _is_doubtful(word, language) and terms(word, language)]
    dictionary = _dictionary(language)
    if dictionary is None or not slips or len(slips) > _MOST_SLIPS:
        return query
    typed = [word.lower() for word in _LETTERS.findall(query)]
    mended = {}
    for slip in slips:
        near = dictionary.edit_distance_1(slip.lower())
        hits = nearest + library.with_words(" ".join(sorted(near)), _PASSAGES)
        if word := _meant(slip.lower(), near, typed, _text_of(hits), language):
            mended[slip] = word.capitalize() if slip.istitle() else word
    # A question in another language is full of words that look like slips.
    if len(slips) - len(mended) > len(typed) / 4:
        return query
    return _WORD.sub(lambda word: mended.get(word[0], word[0]), query)


def _is_in(word: str, library: Library) -> bool:
    """A search for "deposite" finds "deposit", so a word that no dictionary has must be seen."""
    hits = library.with_words(word, _PASSAGES)
    return bool(hits) and (_usage(word, "en") > 0 or word.lower() in _text_of(hits).lower())


def _is_doubtful(word: str, language: str) -> bool:
    if not _SHORTEST <= len(word) <= _LONGEST or not (word.islower() or word.istitle()):
        return False
    usage = _usage(word, language)
    return usage < _RARE if word.islower() else not usage


def _meant(slip: str, near: set[str], typed: list[str], text: str, language: str) -> str | None:
    if slip == typed[0] and (asking := [word for word in _QUESTION_WORDS if word in near]):
        return asking[0]
    words = _LETTERS.findall(text.lower())
    counts = Counter(words)
    if slip in counts:
        return None
    likely = sorted(word for word in near & counts.keys() if len(word) >= _SHORTEST)
    if not likely and len(slip) >= _LONG_ENOUGH_FOR_TWO_SLIPS:
        likely = get_close_matches(slip, [w for w in counts if w[0] == slip[0]], 1, _ALIKE)
    place, pairs = typed.index(slip), set(pairwise(words))
    before, after = typed[place - 1] if place else "", "".join(typed[place + 1 : place + 2])

    def company(word: str) -> int:
        """How many of its neighbours in the question, slips or not, it has in the text."""
        left = [a for a, b in pairs if b == word and terms(a, language)]
        right = [b for a, b in pairs if a == word and terms(b, language)]
        return len(get_close_matches(before, left, 1, _ALIKE)) + len(
            get_close_matches(after, right, 1, _ALIKE)
        )

    # A rare word, or what may be an abbreviation, is changed only on the evidence of a phrase.
    if _usage(slip, language) or len(slip) == _SHORTEST:
        likely = [word for word in likely if company(word)]
    if _usage(slip, language):
        return next(iter(likely), None)
    everyday = (word for word in sorted(near) if _usage(word, language) >= _EVERYDAY)
    likely += [word for word in everyday if len(word) >= len(slip) and slip[0] in word[:2]]
    return max(
        likely,
        key=lambda word: (
            company(word),
            word[0] == slip[0],
            word in counts,
            _usage(word, language),
        ),
        default=None,
    )
