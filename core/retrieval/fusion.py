"""Joins keyword and vector scores into one ranking."""

from collections.abc import Mapping

import numpy as np

from core.encoders.runtime import Floats

KEYWORD_WEIGHT = 0.4
_RANK_OFFSET = 60


def _standard(scores: list[float]) -> Floats:
    values = np.array(scores, dtype=np.float32)
    standard: Floats = (values - values.mean()) / (values.std() + 1e-6)
    return standard


def fuse(
    keyword: Mapping[int, float], cosine: Mapping[int, float], unlisted: float = 0.0
) -> dict[int, float]:
    """Scores by passage, best first, from 1 for the best candidate to 0 for the worst.

    Z-scores, unlike ranks, keep how far ahead a passage is. `unlisted` is the keyword score of a
    passage that is not in `keyword`. One still waiting for its vector is judged by keywords alone.
    """
    keys = sorted(keyword.keys() | cosine.keys())
    if not keys:
        return {}
    by_keyword = _standard([keyword.get(key, unlisted) for key in keys])
    by_vector = by_keyword.copy()
    if cosine:
        by_vector[[key in cosine for key in keys]] = _standard([cosine[k] for k in sorted(cosine)])
    fused = KEYWORD_WEIGHT * by_keyword + (1 - KEYWORD_WEIGHT) * by_vector
    return scaled(dict(zip(keys, fused.tolist(), strict=True)))


def fuse_ranks(*lists: Mapping[int, float]) -> dict[int, float]:
    """Reciprocal rank fusion, on the scale of `fuse`."""
    fused: dict[int, float] = {}
    for scores in lists:
        for rank, key in enumerate(scaled(scores), 1):
            fused[key] = fused.get(key, 0) + 1 / (_RANK_OFFSET + rank)
    return scaled(fused)


def scaled(scores: Mapping[int, float]) -> dict[int, float]:
    """Best first, from 1 for the best to 0 for the worst."""
    keys = sorted(scores, key=lambda key: (-scores[key], key))
    if not keys:
        return {}
    best = scores[keys[0]]
    spread = max(best - scores[keys[-1]], 1e-6)
    return {key: 1 - (best - scores[key]) / spread for key in keys}
