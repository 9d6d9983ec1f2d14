"""The weights that turn a sentence's signals into a probability, and where they are kept."""

import hashlib
import logging
import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from core.config import Settings

logger = logging.getLogger(__name__)

SHIPPED = Path(__file__).with_name("parameters.json")
_SHIPPED_MULTILINGUAL = SHIPPED.with_name("parameters-multilingual.json")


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
    for path in (refitted, SHIPPED, _SHIPPED_MULTILINGUAL):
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
