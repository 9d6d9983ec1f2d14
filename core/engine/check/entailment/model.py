"""The entailment model, and the weights that turn its signals into a probability."""

import hashlib
import logging
import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from core.config import Settings
from core.encoders import pair_scorer
from core.encoders.runtime import Floats
from core.errors import BadSettings

_REMEMBERED = 4096
# Models that read many languages have vocabularies of about 250,000; English ones half of that.
_MULTILINGUAL_VOCABULARY = 200_000
_ENTAILED = ("entailment", "entailed", "entails", "supports", "supported", "consistent")
_CONTRADICTED = ("contradiction", "contradicts", "refutes")
_UNNAMED_PAIRS = (["label_0", "label_1"], ["0", "1"])
logger = logging.getLogger(__name__)

_SHIPPED = Path(__file__).with_name("parameters.json")
_SHIPPED_MULTILINGUAL = _SHIPPED.with_name("parameters-multilingual.json")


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


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    model: str
    weights: dict[str, float]
    bias: float
    threshold: float = Field(gt=0, lt=1)
    fitted_on: dict[str, int] = Field({}, description="The number of claims from each set.")

    def probability(self, features: Mapping[str, float]) -> float:
        total = self.bias + sum(self.weights.get(name, 0) * x for name, x in features.items())
        return (1 + math.tanh(total / 2)) / 2


def refitted_path(settings: Settings, model: str | None = None) -> Path:
    model = model or settings.check_model
    digest = hashlib.sha256(model.encode()).hexdigest()[:12]
    return settings.sourcebook_home / "check" / f"{Path(model).name}-{digest}.json"


def load_parameters(model: str, refitted: Path) -> Parameters:
    """The user's refit, else the shipped fit. Another model is taken at its own word."""
    for path in (refitted, _SHIPPED, _SHIPPED_MULTILINGUAL):
        try:
            parameters = Parameters.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            continue
        except (OSError, ValueError):
            logger.warning("Ignoring %s, which does not hold the claim check's parameters.", path)
            continue
        if parameters.model == model:
            return parameters
    weights = {"entailment": 0.6, "name_absent": -1.0}
    return Parameters(model=model, weights=weights, bias=0, threshold=0.5)


def save_parameters(parameters: Parameters, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(parameters.model_dump_json(indent=2) + "\n", encoding="utf-8")
    draft.replace(path)
