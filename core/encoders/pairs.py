"""Cross-encoders: models that read two texts together, such as a question and a passage."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.encoders.converting import load_converted
from core.encoders.runtime import Floats, load_once, on_all_cores

_LONGEST_SPAN = 40
_LONGEST_QUESTION = 300


class PairScorer:
    def __init__(self, name: str, cache: Path) -> None:
        self._graph, self._tokenizer, self.labels = load_converted(name, cache)
        self.vocabulary_size: int = self._tokenizer.get_vocab_size()

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row for each pair and a column for each label."""
        rows = on_all_cores(lambda pair: self._graph.run(self._tokenizer.encode(*pair)), pairs)
        return np.array(rows, dtype=np.float32).reshape(len(pairs), len(self.labels))


@dataclass(frozen=True)
class Span:
    """`margin` is how far the span's score is above that of "no answer"; below zero it is under."""

    start: int
    end: int
    margin: float


class SpanReader:
    """Marks the words of a passage that answer a question, or finds none."""

    def __init__(self, name: str, cache: Path) -> None:
        self._graph, self._tokenizer, _ = load_converted(name, cache)

    def read(self, question: str, passages: Sequence[str]) -> list[Span]:
        return on_all_cores(
            lambda text: self.read_parts(question, text, [(0, len(text))])[0], passages
        )

    def read_parts(
        self, question: str, passage: str, parts: Sequence[tuple[int, int]]
    ) -> list[Span]:
        """The best span in each part of one passage, such as its sentences, from one reading."""
        tokens = self._tokenizer.encode(question[:_LONGEST_QUESTION], passage)
        starts, ends = self._graph.run(tokens)
        offsets = np.array(tokens.offsets)
        in_passage = np.array([part == 1 for part in tokens.sequence_ids])
        spans = []
        for start, end in parts:
            inside = in_passage & (offsets[:, 0] >= start) & (offsets[:, 1] <= end)
            allowed = np.tril(np.triu(np.outer(inside, inside)), _LONGEST_SPAN)
            scores = np.where(allowed, starts[:, None] + ends, -np.inf)
            first, last = np.unravel_index(scores.argmax(), scores.shape)
            margin = float(scores[first, last] - starts[0] - ends[0])
            spans.append(Span(tokens.offsets[first][0], tokens.offsets[last][1], margin))
        return spans


@load_once
def pair_scorer(name: str, cache: Path) -> PairScorer:
    return PairScorer(name, cache)


@load_once
def span_reader(name: str, cache: Path) -> SpanReader:
    return SpanReader(name, cache)
