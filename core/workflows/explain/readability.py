"""The Flesch-Kincaid grade: longer sentences and longer words make a higher grade."""

import re

from core.engine.check.wording import keys
from core.text.sentences import split_sentences
from core.types.explain import Readability

_VOWELS = re.compile(r"[aeiouy]+")
# Endings whose "e" is silent, as in "made", "makes" and "asked", but not "table" or "wanted".
_SILENT = re.compile(r"(?:[^aeiouyl]e|[aeiouy]le|[^aeiouytd]ed|[^aeiouycgsxzhl]es|[aeiouy]les)$")
# Vowels that are said apart, as in "trial" and "being".
_APART = re.compile(r"[^ctsg]i[ao]|[^qg]ua|[aeiouy]ing$")


def readability(text: str) -> Readability:
    words = [key for key in keys(text) if key[-1].isalnum()]
    length = len(words) / max(len(split_sentences(text)), 1)
    grade = None
    if words and sum(word.isascii() for word in words) >= len(words) * 0.7:
        grade = round(0.39 * length + 11.8 * sum(map(_syllables, words)) / len(words) - 15.59, 1)
    return Readability(grade=grade, words=len(words), words_per_sentence=round(length, 1))


def _syllables(word: str) -> int:
    count = len(_VOWELS.findall(word)) + len(_APART.findall(word)) - bool(_SILENT.search(word))
    return max(count, 1)
