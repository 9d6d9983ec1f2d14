"""Ranking metrics. They are pure, and take documents best first."""

import math
from collections.abc import Mapping, Sequence


def ndcg(ranked: Sequence[str], gains: Mapping[str, int], k: int = 10) -> float:
    def discounted(values: Sequence[int]) -> float:
        return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(values[:k]))

    ideal = discounted(sorted(gains.values(), reverse=True))
    found = [gains.get(name, 0) for name in dict.fromkeys(ranked)]
    return discounted(found) / ideal if ideal else 0.0
