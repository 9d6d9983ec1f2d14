"""Joins keyword and vector scores into one ranking."""

from collections.abc import Mapping

KEYWORD_WEIGHT = 0.5


def _spread(scores: Mapping[int, float], floor: float) -> dict[int, float]:
    span = max(scores.values(), default=floor) - floor
    return {key: (score - floor) / span if span > 0 else 1.0 for key, score in scores.items()}


def fuse(keyword: Mapping[int, float], cosine: Mapping[int, float]) -> dict[int, float]:
    """Scores from 0 to 1 by passage, best first.

    Scores, unlike ranks, keep how far ahead a passage is. A passage that is still waiting for
    its vector is judged by keywords alone.
    """
    by_keyword = _spread(keyword, 0.0)
    by_vector = _spread(cosine, min([0.0, *cosine.values()]))
    fused = {}
    for key in by_keyword.keys() | by_vector.keys():
        words = by_keyword.get(key, 0.0)
        fused[key] = KEYWORD_WEIGHT * words + (1 - KEYWORD_WEIGHT) * by_vector.get(key, words)
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))
