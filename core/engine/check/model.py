"""The entailment model: one with three labels, two, or a single score."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from core.encoders import pair_scorer
from core.encoders.runtime import Floats
from core.errors import BadSettings

_REMEMBERED = 4096
# Models that read many languages have vocabularies of about 250,000; English ones half of that.
_MULTILINGUAL_VOCABULARY = 200_000
_ENTAILED = ("entailment", "entailed", "entails", "supports", "supported", "consistent")
_CONTRADICTED = ("contradiction", "contradicts", "refutes")
_UNNAMED_PAIRS = (["label_0", "label_1"], ["0", "1"])


class EntailmentModel:
    def __init__(self, name: str, cache: Path, setting: str = "CHECK_MODEL") -> None:
        self._scorer = pair_scorer(name, cache)
        labels = self._scorer.labels
        if len(labels) > 1 and labels not in _UNNAMED_PAIRS and not set(labels) & set(_ENTAILED):
            raise BadSettings(
                f"{setting}: {name} is no entailment model: its labels are {', '.join(labels)}."
            )
        self.multilingual = self._scorer.vocabulary_size > _MULTILINGUAL_VOCABULARY
        self.chances = lru_cache(_REMEMBERED)(self._chances)

    def _chances(self, premise: str, hypothesis: str) -> tuple[float, float]:
        return chances_from(self._scorer.logits([(premise, hypothesis)])[0], self._scorer.labels)


def chances_from(logits: Floats, labels: list[str]) -> tuple[float, float]:
    """The chances of entailment and of contradiction. Of two unnamed labels, the last is "yes"."""
    values = np.append([0.0] * (len(labels) == 1), logits)
    chances = np.exp(values - values.max())
    chances /= chances.sum()
    if len(labels) == 1 or labels in _UNNAMED_PAIRS:
        return float(chances[1]), 0.0
    return (
        float(chances[np.isin(labels, _ENTAILED)].sum()),
        float(chances[np.isin(labels, _CONTRADICTED)].sum()),
    )
