"""What a suite is given, and what it must do. The harness stores, times and sums up."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, TypeVar

from core.config import Settings
from core.jobs.context import Context
from core.llm import configured_models
from core.store.usage.meter import BudgetMeter
from core.types import Estimate, ModelCall, Progress, User, no_progress
from core.types.evaluation import (
    AblationName,
    Case,
    CaseRow,
    Metric,
    Run,
    RunRequest,
    Transcript,
    Tuning,
    Variant,
)

KIND = "eval"
Item = TypeVar("Item")


@dataclass
class Trial:
    """One run as its suite sees it. `progress` and `check` raise once the run is stopped."""

    core: Context
    user: User
    request: RunRequest
    run_id: str = ""
    progress: Progress = no_progress
    check: Callable[[], None] = lambda: None
    notices: list[str] = field(default_factory=list)

    @property
    def data(self) -> Path | None:
        return None if self.request.data is None else Path(self.request.data)

    @property
    def settings(self) -> Settings:
        return self.core.settings()

    @property
    def has_model(self) -> bool:
        return self.request.use_model and bool(configured_models(self.settings))

    @cached_property
    def meter(self) -> BudgetMeter:
        """Every `Model` of a run takes this."""
        return self.core.meter(self.user.id, self.run_id, KIND)

    @property
    def calls(self) -> list[ModelCall]:
        return self.meter.calls


@dataclass(frozen=True)
class Loaded:
    """`models` names each model by its role. `tuning` is the baseline's, for ablations."""

    dataset: str
    cases: Sequence[Case]
    data_hash: str
    models: dict[str, str] = field(default_factory=dict)
    settings: dict[str, object] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    tuning: Tuning | None = None


class Suite(ABC):
    """The first of `metrics` is the headline."""

    title: ClassVar[str]
    summary: ClassVar[str]
    metrics: ClassVar[Sequence[Metric]]
    ablations: ClassVar[Sequence[AblationName]] = ()
    takes_collection: ClassVar[bool] = False
    needs_model: ClassVar[bool] = False
    timed: ClassVar[bool] = True

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        # It stays False if a resumed run had no case left.
        self.prepared = False

    @abstractmethod
    def load(self) -> Loaded:
        """Read and check the data. It is also called for estimates, so it changes nothing."""

    def estimate(self, variant: Variant) -> Estimate:
        """The model calls that all cases would make."""
        return Estimate()

    def prepare(self, variant: Variant) -> None:  # noqa: B027
        """Index and load models, so that no case is timed with that."""

    @abstractmethod
    def run_case(self, index: int) -> Transcript:
        """Run the product on one of the loaded cases, and score what it did."""

    def scores_of_failure(self, index: int) -> dict[str, float | None]:
        """For a case that raised an error. A figure that left it out would look better for it."""
        headline, *others = self.metrics
        unscored: dict[str, float | None] = dict.fromkeys(metric.name for metric in others)
        return unscored | {headline.name: 0 if headline.higher_is_better else None}

    def finish(self, run: Run, rows: Sequence[CaseRow]) -> None:  # noqa: B027
        """Add to a complete run the figures that are no means over cases."""

    def close(self) -> None:  # noqa: B027
        """Called however the run ends. Scratch collections are removed by the harness."""


def sample(items: Sequence[Item], size: int | None) -> list[Item]:
    """`size` evenly spaced items, or all."""
    count = min(size or len(items), len(items))
    return [items[index * len(items) // count] for index in range(count)]


def fingerprint(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()
