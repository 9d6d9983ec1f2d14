"""Tells a question for every document from others, by the example that it is most like.

Its subject is blanked out first. What is left is a few small words, whose order tells more than
an embedder makes of them.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_BLANK = "_"
_LONGEST = 600
# The share of their words that a question and an example have in the same order.
_LEAST_LIKENESS = 0.7
# One of these must show that the question is about documents at all.
_ANCHORS = {"document", "these", "mention"}


@dataclass(frozen=True)
class Topic:
    """What is asked of each document. With `is_mention`, only whether it has these words."""

    words: str
    is_mention: bool = False


@cache
def _sections() -> dict[str, list[list[str]]]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    parts = (part.splitlines() for part in text.split("\n[")[1:])
    return {
        name.rstrip("]"): [line.split() for line in lines if line and not line.startswith("#")]
        for name, *lines in parts
    }


@cache
def _examples() -> list[tuple[str, list[str]]]:
    """Of two that are as alike, the first is taken."""
    return [(kind, form) for kind in ("other", "mention", "grid") for form in _sections()[kind]]


@cache
def _readings() -> dict[str, str]:
    alike = {word + s: line[0] for line in _sections()["alike"] for word in line for s in ("", "s")}
    idle = {word: "" for line in _sections()["idle"] for word in line}
    return alike | idle | {word: word for _, form in _examples() for word in form}


def topic_of(question: str) -> Topic | None:
    """None unless the question, in English, is one for each document."""
    question = " ".join(question.split())
    found = _WORD.finditer(question if len(question) <= _LONGEST else "")
    read = ((word, _readings().get(word[0].casefold().replace("’", "'"), _BLANK)) for word in found)
    words = [(word, key) for word, key in read if key]
    keys = [key for _, key in words]
    if not _ANCHORS.intersection(keys):
        return None
    form = re.sub("_( _)+", _BLANK, " ".join(keys)).split()
    likeness = [SequenceMatcher(None, form, example).ratio() for _, example in _examples()]
    kind, nearest = _examples()[likeness.index(max(likeness))]
    if max(likeness) < _LEAST_LIKENESS or kind == "other":
        return None
    if _BLANK not in keys or _BLANK not in nearest:
        return Topic(question)
    # The subject runs to the end, or else up to where the documents are named.
    first = keys.index(_BLANK)
    named = (at for at in range(first, len(keys)) if keys[at] in _ANCHORS.intersection(nearest))
    last = next(named, len(keys)) if _ANCHORS & {*nearest[nearest.index(_BLANK) :]} else len(keys)
    while last < len(keys) and keys[last - 1] != _BLANK:
        last -= 1
    return Topic(question[words[first][0].start() : words[last - 1][0].end()], kind == "mention")
