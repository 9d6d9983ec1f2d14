"""A span extractor: marks the words of a passage that answer a question, or finds none."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.encoders.pairs import exported
from core.encoders.runtime import Graph, load_once, load_tokenizer, on_all_cores

_LONGEST_SPAN = 40
_LONGEST_QUESTION = 300


@dataclass(frozen=True)
class Span:
    """`margin` is how far the span's score is above that of "no answer"; below zero it is under."""

    start: int
    end: int
    margin: float


class SpanReader:
    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self._tokenizer = load_tokenizer(folder / "tokenizer.json")
        self._tokenizer.enable_truncation(about["window"])
        self._graph = Graph(folder / "model.onnx")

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
def span_reader(name: str, cache: Path) -> SpanReader:
    return SpanReader(exported(name, cache))
