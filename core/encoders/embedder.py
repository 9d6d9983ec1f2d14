"""Turns text into unit vectors. Text longer than the model's window is embedded in windows."""

import json
import math
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from core.config import Settings
from core.encoders import files
from core.encoders.runtime import (
    Floats,
    Graph,
    cores,
    load_once,
    load_tokenizer,
    on_all_cores,
    processor,
    quickest,
)
from core.llm import Meter
from core.llm.embeddings import embed, is_hosted_embedder

_HOSTED_BATCH = 64
# Start and end marks, and the few tokens more that a word cut in two can need.
_SPARE_TOKENS = 4
_TIMED_TEXT = "The ferry leaves the harbour at six and returns at dusk. " * 14


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit


class Embedder(ABC):
    window: int

    @abstractmethod
    def _embed(self, texts: Sequence[str], *, as_query: bool) -> Floats:
        """One unit vector for each text, all of which fit the window."""

    def query(self, text: str) -> Floats:
        vector: Floats = self._embed(self.windows("", text), as_query=True).mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))

    def passages(self, passages: Sequence[tuple[str, str]]) -> list[Floats]:
        """For each (context, text), a row for each window; the context leads every window."""
        return self._passages(passages) if passages else []

    def tune(self, cache: Path) -> None:  # noqa: B027
        """Get ready for many passages."""

    def _passages(self, passages: Sequence[tuple[str, str]]) -> list[Floats]:
        windows = [self.windows(context, text) for context, text in passages]
        vectors = self._embed([text for parts in windows for text in parts], as_query=False)
        return np.split(vectors, np.cumsum([len(parts) for parts in windows])[:-1])

    def windows(self, context: str, text: str) -> list[str]:
        lead = self._offsets(context)[: self.window // 4]
        prefix = context[: lead[-1][1]] + "\n" if lead else ""
        offsets = self._offsets(text)
        count = max(1, math.ceil(len(offsets) / (self.window - len(lead) - 2 * _SPARE_TOKENS)))
        cuts = [offsets[len(offsets) * part // count][0] for part in range(1, count)]
        return [prefix + text[start:end] for start, end in pairwise([0, *cuts, len(text)])]

    @abstractmethod
    def _offsets(self, text: str) -> list[tuple[int, int]]:
        """Where each token starts and ends."""


class _LocalEmbedder(Embedder):
    _tokenizer: Tokenizer

    def _offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).offsets)


class OnnxEmbedder(_LocalEmbedder):
    """The default: MiniLM in int8, with no torch in the process."""

    window = 256

    def __init__(self, name: str) -> None:
        self._name = name
        self._tokenizer, self._graph = files.from_pinned(
            name, lambda tokenizer, graph: (load_tokenizer(tokenizer), Graph(graph))
        )
        self._for_passages, self._workers = self._graph, cores()

    def tune(self, cache: Path) -> None:
        self._for_passages, self._workers = _tuned(self._name, cache)

    def _embed(self, texts: Sequence[str], *, as_query: bool) -> Floats:
        graph = self._graph if as_query else self._for_passages
        means = [graph.run(self._tokenizer.encode(text)).mean(axis=0) for text in texts]
        return _unit(np.stack(means))

    def _passages(self, passages: Sequence[tuple[str, str]]) -> list[Floats]:
        return on_all_cores(
            lambda each: self._embed(self.windows(*each), as_query=False), passages, self._workers
        )


@load_once
def _tuned(name: str, cache: Path) -> tuple[Graph, int]:
    """The graph and the number of workers that are quickest on this processor, timed once."""
    from core.encoders.graphs import streamlined

    tokenizer, file = files.from_pinned(name, lambda *paths: paths)
    note = cache / "onnx" / f"tuning-{processor()}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        choice = json.loads(note.read_bytes())
        return Graph(streamlined(file, choice["float"])), max(1, int(choice["workers"]))
    int8, floats = (Graph(streamlined(file, in_float)) for in_float in (False, True))
    sample = load_tokenizer(tokenizer).encode(_TIMED_TEXT)
    graph, workers = quickest([int8, floats], lambda graph: graph.run(sample))
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps({"float": graph is floats, "workers": workers}))
    return graph, workers


class TorchEmbedder(_LocalEmbedder):
    """Any sentence-transformers model, on a GPU if there is one. Also the reference for int8."""

    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer

        files.discard_damaged(name)
        try:
            self._model = SentenceTransformer(
                name, revision=files.revision_of(name), local_files_only=files.has_weights(name)
            )
            backend = self._model.tokenizer.backend_tokenizer
        except Exception as error:
            raise files.cannot_load(name, error) from error
        self._tokenizer = Tokenizer.from_str(backend.to_str())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.window = min(self._model.max_seq_length or 512, 1024)
        # E5 models were trained with these prefixes but do not declare them.
        self._prefixes = ("passage: ", "query: ") if "e5-" in name.lower() else (None, None)
        self._lock = threading.Lock()

    def _embed(self, texts: Sequence[str], *, as_query: bool) -> Floats:
        encode = self._model.encode_query if as_query else self._model.encode_document
        with self._lock:
            vectors = encode(
                list(texts),
                prompt=self._prefixes[as_query],
                normalize_embeddings=True,
                show_progress_bar=False,
            )
        return np.asarray(vectors, dtype=np.float32)


class HostedEmbedder(Embedder):
    """A provider's model. Its tokenizer is unknown, so tokens are counted on the high side."""

    window = 1500

    def __init__(self, name: str, settings: Settings, meter: Meter | None = None) -> None:
        self._name, self._settings, self._meter = name, settings, meter

    def _offsets(self, text: str) -> list[tuple[int, int]]:
        return [token.span() for token in re.finditer(r"[A-Za-z]{1,4}|\S", text)]

    def _embed(self, texts: Sequence[str], *, as_query: bool) -> Floats:
        rows = []
        for start in range(0, len(texts), _HOSTED_BATCH):
            batch = texts[start : start + _HOSTED_BATCH]
            rows += embed(self._settings, self._name, batch, as_query, self._meter)
        return _unit(np.array(rows, dtype=np.float32))


@load_once
def local_embedder(name: str) -> Embedder:
    with files.preparing(name):
        return OnnxEmbedder(name) if files.has_ready_graph(name) else TorchEmbedder(name)


def embedder(settings: Settings, name: str | None = None, meter: Meter | None = None) -> Embedder:
    """The named model, else the one in the settings."""
    name = name or settings.embedding_model
    if is_hosted_embedder(name) and not Path(name).is_dir():
        return HostedEmbedder(name, settings, meter)
    return local_embedder(name)
