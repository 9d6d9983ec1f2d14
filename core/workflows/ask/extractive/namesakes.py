"""Keeps a question about the Grey Heron from being answered by the report on the Grey Petrel."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from core.retrieval.terms import terms
from core.types import Hit
from core.workflows.ask.extractive.library import Library

_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*|[^\w\s]")
_OWNER = re.compile(r"(?<= )([A-Z]\w+)['’]s\b")
# A name is often misspelt, or written without its accents.
_ALIKE = 0.8


def _shape(word: str) -> str:
    """The same for K45 and R5, but not for FY2023 or 10-K."""
    if re.search(r"\d", word):
        return re.sub(r"\d+", "9", re.sub(r"[^\W\d]", "A", word))
    return "name" if word.istitle() else ""


def _pairs(text: str) -> Iterator[tuple[int, str, str]]:
    """Neighbouring words of a name: the side that is kept, its word, and the other word."""
    words = [word for word in _WORD.findall(text) if terms(word) or not word.isalpha()]
    for left, right in pairwise(words):
        if _shape(left) and _shape(right):
            yield 0, left, right
            yield 1, right, left


def namesakes(query: str, hits: Sequence[Hit], library: Library) -> dict[str, str]:
    """For each title that has a name like one in the question, but not that one, the name asked.

    Two titles must vary in the same word, unless it is a number: "Apache Licence" is no other
    licence than the "Apache License".
    """
    documents = {hit.title: hit.document_id for hit in hits if hit.title and hit.document_id}
    names = {title: list(_pairs(title)) for title in documents}
    found = {}
    for side, kept, word in _pairs(query):
        rivals = {
            title: other
            for title, pairs in names.items()
            for at, same, other in pairs
            if (at, same, _shape(other)) == (side, kept, _shape(word))
        }
        if _shape(word) == "name" and len(set(rivals.values())) < 2:
            continue
        for title, other in rivals.items():
            if other != word and not library.with_words(word, 1, [documents[title]]):
                found[title] = f"{word} {kept}" if side else f"{kept} {word}"
    return found


def missing_owner(query: str, hits: Sequence[Hit], library: Library) -> str:
    """The name in "What were Acme's sales?", if the documents of these passages all lack it."""
    documents = [hit.document_id for hit in hits if hit.document_id]
    named = (key for group in library.named(query) if group.names for key in group.documents)
    if len(documents) < len(hits) or not set(documents).isdisjoint(named):
        return ""
    said = terms(" ".join(f"{hit.name} {hit.title} {hit.text}" for hit in hits))
    owners = [n for n in _OWNER.findall(query) if not get_close_matches(n.lower(), said, 1, _ALIKE)]
    return next((name for name in owners if not library.with_words(name, 1, documents)), "")
