"""Local models: an embedder and cross-encoders, loaded once in a process."""

from core.encoders.embedder import Embedder, embedder
from core.encoders.files import is_downloaded
from core.encoders.pairs import PairScorer, SpanReader, pair_scorer, span_reader

__all__ = [
    "Embedder",
    "PairScorer",
    "SpanReader",
    "embedder",
    "is_downloaded",
    "pair_scorer",
    "span_reader",
]
