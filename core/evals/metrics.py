"""Scores for one case. They are pure, and take rankings best first."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

from core.text.superscripts import normalised

_PLAIN = str.maketrans("‘’“”‐‑–—", "''\"\"----", "*`\\")
# Scripts that put spaces between words. In others, a fact may start anywhere.
_LETTER = "0-9a-z\u00c0-\u052f"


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
