"""Metrics of a ranking and of a classifier, and their bootstrap intervals."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from core.text.superscripts import normalised
from core.types.evaluation import Difference, Figure

_PLAIN = str.maketrans("‘’“”‐‑–—", "''\"\"----", "*`\\")
# Scripts that put spaces between words. In others, a fact may start anywhere.
_LETTER = "0-9a-z\u00c0-\u052f"

_RESAMPLES = 2000
_AT_ONCE = 200
# With fewer changed cases, even all going one way happens by chance more than once in twenty.
_FEWEST_CHANGED = 6


def ndcg(ranked: Sequence[str], gains: Mapping[str, int], k: int = 10) -> float:
    def discounted(values: Sequence[int]) -> float:
        return sum(max(gain, 0) / math.log2(rank + 2) for rank, gain in enumerate(values[:k]))

    ideal = discounted(sorted(gains.values(), reverse=True))
    found = [gains.get(name, 0) for name in dict.fromkeys(ranked)]
    return discounted(found) / ideal if ideal else 0.0


def reciprocal_rank(ranked: Sequence[str], relevant: Collection[str], k: int = 10) -> float:
    leading = list(dict.fromkeys(ranked))[:k]
    return next((1 / rank for rank, name in enumerate(leading, 1) if name in relevant), 0.0)


def recall(found: Collection[str], relevant: Collection[str]) -> float:
    return len(set(relevant) & set(found)) / len(set(relevant)) if relevant else 0.0


def precision(found: Sequence[str], relevant: Collection[str]) -> float:
    return sum(name in relevant for name in found) / len(found) if found else 0.0


def _normal(text: str) -> str:
    return " ".join(normalised(text).casefold().translate(_PLAIN).split())


def holds(text: str, fact: str) -> bool:
    """Whole words and numbers in any case: "35" is not in "1,350", "35.5" or "A35"."""
    wanted = _normal(fact)
    if not wanted:
        return False
    before = f"(?<![{_LETTER}])" if re.match(f"[{_LETTER}]", wanted[0]) else ""
    after = f"(?![{_LETTER}])" if re.match(f"[{_LETTER}]", wanted[-1]) else ""
    before += r"(?<!\d[.,])" if wanted[0].isdigit() else ""
    after += r"(?![.,]\d)" if wanted[-1].isdigit() else ""
    return re.search(before + re.escape(wanted) + after, _normal(text)) is not None


def coverage(found: Sequence[bool], any_will_do: bool = False) -> float:
    return float(any(found)) if any_will_do or not found else sum(found) / len(found)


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
