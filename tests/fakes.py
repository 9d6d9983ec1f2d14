"""Local models that only count shared words, for tests that are about something else.

Settings choose them by name, as they do real ones, so both kinds can live in one process.
"""

import re
import sys
import zlib
from functools import cache

import numpy as np

from core.encoders import SpanReader, is_downloaded, pair_scorer, span_reader
from core.encoders.embedder import Embedder, local_embedder
from core.encoders.pairs import Span
from core.retrieval.terms import terms

# The hub allows no colon in a name, so a process without the fakes does not ask it for them.
EMBEDDER, RERANKER, ENTAILMENT, READER = (
    f"fake:{name}" for name in ("embedder", "reranker", "entailment", "reader")
)
FAKE_MODELS = {
    "EMBEDDING_MODEL": EMBEDDER,
    "RERANK_MODEL": RERANKER,
    "CHECK_MODEL": ENTAILMENT,
    "READER_MODEL": READER,
}
_DIMENSION = 384


def share_found(wanted, text):
    """The share of the terms of `wanted` that `text` holds."""
    sought = set(terms(wanted))
    return len(sought.intersection(terms(text))) / max(len(sought), 1)


class HashingEmbedder(Embedder):
    window = 256

    def _offsets(self, text):
        return [token.span() for token in re.finditer(r"\w+|\S", text)]

    def _embed(self, texts, *, as_query):
        vectors = np.zeros((len(texts), _DIMENSION), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for term in terms(text) or [""]:
                vector[zlib.crc32(term.encode(errors="replace")) % _DIMENSION] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class OverlapReranker:
    """On the real one's scale: -11 for unrelated text, and 9 for an answer."""

    labels = ("label_0",)

    def logits(self, pairs):
        shares = np.array([share_found(query, text) for query, text in pairs], np.float32)
        return (20 * np.sqrt(shares) - 11).reshape(-1, 1)


class OverlapEntailment:
    """A premise entails what adds next to no word to it, and contradicts nothing."""

    labels = ("entailment", "neutral", "contradiction")
    vocabulary_size = 0

    def logits(self, pairs):
        rows = [(25 * (share_found(claim, premise) - 0.7), 0, -10) for premise, claim in pairs]
        return np.array(rows, np.float32).reshape(-1, 3)


class OverlapReader(SpanReader):
    """Marks each part whole."""

    def __init__(self):
        pass

    def read_parts(self, question, passage, parts):
        return [
            Span(start, end, 20 * share_found(question, passage[start:end]) - 10)
            for start, end in parts
        ]


def _also(real, fakes):
    """Wherever `core` holds this function, make it answer from `fakes` for their names."""

    def either(name, *more):
        return fakes[name] if name in fakes else real(name, *more)

    for module in [each for name, each in sys.modules.copy().items() if name.startswith("core.")]:
        for attribute in [name for name, value in vars(module).items() if value is real]:
            setattr(module, attribute, either)


@cache
def install():
    """Teach this process the fakes' names."""
    _also(local_embedder, {EMBEDDER: HashingEmbedder()})
    _also(pair_scorer, {RERANKER: OverlapReranker(), ENTAILMENT: OverlapEntailment()})
    _also(span_reader, {READER: OverlapReader()})
    _also(is_downloaded, dict.fromkeys(FAKE_MODELS.values(), True))
