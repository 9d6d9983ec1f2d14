"""Seeded bootstrap intervals over cases."""

from collections.abc import Sequence

import numpy as np

from core.types.evaluation import Difference, Figure

_RESAMPLES = 2000
_AT_ONCE = 200
# With fewer changed cases, even all going one way happens by chance more than once in twenty.
_FEWEST_CHANGED = 6


def interval(*groups: Sequence[float]) -> tuple[float, float]:
    """The 95% percentile interval of the mean of the groups' means."""
    chance, means = np.random.default_rng(0), np.zeros(_RESAMPLES)
    for values in groups:
        for start in range(0, _RESAMPLES, _AT_ONCE):
            drawn = chance.choice(np.asarray(values, float), (_AT_ONCE, len(values)))
            means[start : start + _AT_ONCE] += drawn.mean(axis=1) / len(groups)
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return low, high


def figure_of(scores: Sequence[float | None], circular: bool = False) -> Figure:
    """An unscored case is counted, and is in neither the mean nor the interval."""
    scored = [score for score in scores if score is not None]
    figure = Figure(value=None, cases=len(scored), unscored=len(scores) - len(scored))
    figure.circular = circular
    if scored:
        figure.value = float(np.mean(scored))
        low, high = interval(scored)
        figure.low, figure.high = min(low, figure.value), max(high, figure.value)
    return figure


def paired(pairs: Sequence[tuple[float | None, float | None]]) -> Difference | None:
    """After minus before. Pairing takes out how hard each case is."""
    changes = [
        after - before for before, after in pairs if before is not None and after is not None
    ]
    if not changes:
        return None
    low, high = interval(changes)
    too_few = sum(change != 0 for change in changes) < _FEWEST_CHANGED
    return Difference(
        value=float(np.mean(changes)),
        low=low,
        high=high,
        cases=len(changes),
        within_noise=too_few or low <= 0 <= high,
    )
