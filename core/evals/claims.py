"""Scores the claim check on labelled claims, and fits its parameters."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from core.encoders.runtime import on_all_cores
from core.engine.check import Case, Checker, Evidence, Judgement
from core.engine.check.entailment import Signals
from core.engine.check.entailment.model import Parameters
from core.engine.check.verdicts import Observation, conclude
from core.errors import BadInput
from core.evals.datasets import rows_of
from core.types import Progress, no_progress
from core.types.evaluation import CalibrationBin

_FOLDS = 5
_BINS = 10
_BATCH = 32
_FEWEST_TO_FIT = 50
_THRESHOLD = 0.5


class Labelled(BaseModel):
    """Claims of one `group` share a source, so they are never split between fitting and scoring."""

    dataset: str
    claim: str
    source: str
    label: bool
    group: str | int | None = None
    kind: str | None = None

    @property
    def case(self) -> Case:
        return Case(self.claim, [Evidence(self.source)])

    @property
    def fold(self) -> int:
        group = self.source if self.group is None else self.group
        return zlib.crc32(f"{self.dataset} {group}".encode(errors="replace")) % _FOLDS


@dataclass(frozen=True)
class Observed:
    row: Labelled
    sentences: list[Observation]

    def judged(self, parameters: Parameters) -> Judgement:
        return conclude(self.sentences, self.row.case.sources, parameters)


def read_claims(path: Path) -> list[Labelled]:
    """From a JSON Lines file, a folder of them, or a folder with such a folder named `claims`."""
    folder = path / "claims" if (path / "claims").is_dir() else path
    files = [path] if path.is_file() else [*folder.glob("*.jsonl"), *folder.glob("*.jsonl.gz")]
    claims = []
    for file in sorted(files):
        name = file.name.removesuffix(".gz").removesuffix(".jsonl")
        for line, row in enumerate(rows_of(file.parent, name), 1):
            try:
                claims.append(Labelled.model_validate({**row, "dataset": name}))
            except (ValidationError, TypeError):
                raise BadInput(f"Record {line} of {file} needs claim, source and label.") from None
    if not claims:
        raise BadInput(f"{path} holds no claims: expected .jsonl with claim, source and label.")
    return claims


def sample(rows: Sequence[Labelled], size: int) -> list[Labelled]:
    """A seeded sample that takes from each set in turn."""
    sets: dict[str, list[Labelled]] = {}
    for row in random.Random(0).sample(rows, len(rows)):
        sets.setdefault(row.dataset, []).append(row)
    return [row for turn in zip_longest(*sets.values()) for row in turn if row][:size]


def observe(
    checker: Checker, rows: Sequence[Labelled], progress: Progress = no_progress
) -> list[Observed]:
    observed: list[Observed] = []
    for start in range(0, len(rows), _BATCH):
        progress("Checking claims", start, len(rows))
        batch = rows[start : start + _BATCH]
        observed += on_all_cores(lambda row: Observed(row, checker.observe(row.case)), batch)
    return observed


def fit(model: str, observed: Sequence[Observed]) -> Parameters:
    """A logistic regression on each claim's weakest sentence, which each round finds anew.

    Every set weighs the same, as do its two labels, so no set's share of true claims is learned.
    """
    from sklearn.linear_model import LogisticRegression

    def own(sentence: Observation) -> list[Signals]:
        """A second model's readings have parameters of their own, and code's verdicts need none."""
        return [] if sentence.by_code else [r for r in sentence.readings if not r.parameters]

    usable = [
        (each.row, sentences)
        for each in observed
        if (sentences := list(filter(None, map(own, each.sentences))))
    ]
    cells = [(row.dataset, row.label) for row, _ in usable]
    if len(usable) < _FEWEST_TO_FIT or len({label for _, label in cells}) < 2:
        raise BadInput(f"A fit needs both labels, and {_FEWEST_TO_FIT} claims in each part.")
    sizes = Counter(cells)
    balance = [len(cells) / len(sizes) / sizes[cell] for cell in cells]
    fitted = Parameters(model=model, weights={"entailment": 1}, bias=0, threshold=_THRESHOLD)
    for _ in range(4):
        weakest = [_weakest(sentences, fitted) for _, sentences in usable]
        names = list(dict.fromkeys(name for features in weakest for name in features))
        regression = LogisticRegression(max_iter=1000).fit(
            [[features.get(name, 0) for name in names] for features in weakest],
            [label for _, label in cells],
            sample_weight=balance,
        )
        fitted = Parameters(
            model=model,
            weights=dict(zip(names, regression.coef_[0].round(4).tolist(), strict=True)),
            bias=round(float(regression.intercept_[0]), 4),
            threshold=_THRESHOLD,
            fitted_on=Counter(each.row.dataset for each in observed),
        )
    return fitted


def _weakest(sentences: list[list[Signals]], parameters: Parameters) -> dict[str, float]:
    weigh = parameters.probability
    return min((max((r.features for r in each), key=weigh) for each in sentences), key=weigh)


def held_out(model: str, observed: Sequence[Observed]) -> list[Judgement]:
    """Each claim as judged by a fit that saw nothing of its group."""
    fits = {
        fold: fit(model, [each for each in observed if each.row.fold != fold])
        for fold in {each.row.fold for each in observed}
    }
    return [each.judged(fits[each.row.fold]) for each in observed]


def score(rows: Sequence[Labelled], judged: Sequence[Judgement]) -> dict[str, float]:
    """Rates are means over the sets. An unchecked claim counts as not passed, with a score of 0."""
    labels = np.array([row.label for row in rows])
    sets = np.array([row.dataset for row in rows])
    scores = np.array([each.score or 0 for each in judged])
    verdicts = np.array([each.verdict for each in judged])
    passed, sure = verdicts == "supported", ~np.array([each.uncertain for each in judged])
    kinds = np.array([row.kind or "" for row in rows])

    def rates_of(own: NDArray[np.bool_]) -> dict[str, float]:
        false_pass, false_alarm = _mean(passed[own & ~labels]), _mean(~passed[own & labels])
        return {
            "balanced_accuracy": 1 - (false_pass + false_alarm) / 2,
            "false_pass": false_pass,
            "false_alarm": false_alarm,
            "calibration_error": calibration_error(scores[own], labels[own]),
        }

    by_set = {name: rates_of(sets == name) for name in dict.fromkeys(sets.tolist())}
    by_kind = {
        f"kind_{kind}": rates_of(kinds == kind) | {"claims": int((kinds == kind).sum())}
        for kind in sorted(set(kinds.tolist()) - {""})
    }
    return {
        "claims": len(rows),
        **{
            rate: float(np.mean([rates[rate] for rates in by_set.values()]))
            for rate in ("balanced_accuracy", "false_pass", "false_alarm")
        },
        "calibration_error": calibration_error(scores, labels),
        "uncertain": _mean(~sure),
        "wrong_when_sure": _mean((passed != labels)[sure]),
        "unchecked": _mean(verdicts == "unchecked"),
        "true_called_contradicted": _mean(verdicts[labels] == "contradicted"),
        **{
            f"{name}_{rate}": x
            for name, rates in (by_set | by_kind).items()
            for rate, x in rates.items()
        },
    }


def calibration_error(scores: NDArray[np.float64], labels: NDArray[np.bool_]) -> float:
    """The mean gap between score and share of true claims, over ten bins of equal width."""
    gaps = np.bincount(_bins_of(scores), weights=scores - labels)
    return float(np.abs(gaps).sum() / len(scores))


def calibration(scores: NDArray[np.float64], labels: NDArray[np.bool_]) -> list[CalibrationBin]:
    bins = _bins_of(scores)
    return [
        CalibrationBin(
            low=place / _BINS,
            high=(place + 1) / _BINS,
            claims=int((bins == place).sum()),
            score=float(scores[bins == place].mean()),
            supported=_mean(labels[bins == place]),
        )
        for place in np.unique(bins).tolist()
    ]


def _bins_of(scores: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.minimum((scores * _BINS).astype(np.int64), _BINS - 1)


def _mean(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean()) if len(flags) else 0.0
