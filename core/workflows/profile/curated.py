"""Decides whether the owner has already answered a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from core.config import Settings
from core.encoders import Embedder
from core.types import Hit
from core.types.profile import CURATED, Detail, Pair, ProfileReply
from core.workflows.profile.contrast import asks_otherwise
from core.workflows.profile.wording import keywords, same_words

_LEAST_LEAD = 0.02
_RIVALS = 3
_PLAUSIBLE = 0.5
_BRIEF_ANSWER = 300


@dataclass(frozen=True)
class Candidate:
    """`asked` and `answered` are the cosines with the pair's question and with the whole pair."""

    pair: Pair
    question: str
    asked: float
    answered: float

    @property
    def score(self) -> float:
        """An answer's words can help its question, but a rambling answer does not hurt it."""
        return max(self.asked, (self.asked + self.answered) / 2)


@dataclass(frozen=True)
class Match:
    """A match that is not strong only leads the search, and gives way to a plain fact."""

    pair: Pair
    similarity: float
    is_strong: bool

    def reply(self) -> ProfileReply:
        card = Detail(
            text=f"Question: {self.pair.question}\nAnswer: {self.pair.answer}",
            section=CURATED,
            similarity=as_share(self.similarity),
            source=self.pair.source or None,
        )
        return ProfileReply(
            answer=self.pair.answer, details=[card], strategy="golden-match", is_golden=True
        )


def as_share(cosine: float | None) -> float:
    return round(min(max(cosine or 0.0, 0.0), 1.0), 3)


def candidates_among(hits: Sequence[Hit], pairs: dict[int, Pair]) -> list[Candidate]:
    """A pair's first passage is its question; the second is headed by it."""
    answered = {hit.document_id: hit.similarity for hit in hits if hit.heading}
    return [
        Candidate(
            pairs[hit.document_id],
            hit.text,
            hit.similarity or 0.0,
            answered.get(hit.document_id) or hit.similarity or 0.0,
        )
        for hit in hits
        if not hit.heading and hit.document_id in pairs
    ]


def best_match(
    question: str, candidates: Sequence[Candidate], settings: Settings, encoder: Embedder
) -> Match | None:
    vector = cache(encoder.query)

    def alike(one: str, other: str) -> float:
        return float(vector(one) @ vector(other))

    least = min(
        _PLAUSIBLE, settings.profile_retrieval_threshold, settings.profile_question_threshold
    )
    # A pair that has no vector yet has the cosine 0, and is matched by its keywords alone.
    plausible = (each for each in candidates if each.score >= least or each.asked == 0)
    ranked = sorted(plausible, key=lambda candidate: -candidate.score)[:_RIVALS]
    fitting = [
        candidate
        for candidate in ranked
        if not asks_otherwise(
            question, candidate.pair.model_copy(update={"question": candidate.question}), alike
        )
    ]
    for each in fitting:
        overlap = _overlap(question, each.question)
        if (
            each.asked >= settings.profile_question_threshold
            or overlap >= settings.profile_keyword_threshold
        ):
            return Match(each.pair, each.asked or overlap, True)
    if not fitting or fitting[0].score < settings.profile_retrieval_threshold:
        leader = max(candidates, key=lambda candidate: candidate.answered, default=None)
        spelt_out = leader and _answer_spells_out(question, leader.pair)
        return Match(leader.pair, leader.answered, False) if leader and spelt_out else None
    best = fitting[0]
    rivals = [other for other in fitting[1:] if other.pair.answer != best.pair.answer]
    if rivals and best.score - rivals[0].score < _LEAST_LEAD:
        return None
    return Match(best.pair, best.asked, False)


def _answer_spells_out(question: str, pair: Pair) -> bool:
    """As "My notice period is two months" does, whatever question the owner put above it."""
    wanted = keywords(question)
    is_plain = len(wanted) >= 2 and len(pair.answer) <= _BRIEF_ANSWER
    opens = is_plain and f" {' '.join(wanted)} " in f" {' '.join(keywords(pair.answer)[:4])} "
    return opens and _phrase(question).strip("_ ") in _phrase(pair.answer)


def _phrase(text: str) -> str:
    """Small words leave a gap, and "who" stays, so "Who leads your team?" is not "lead a team"."""
    return " ".join(
        "who" if word == "who" else " ".join(keywords(word)) or "_"
        for word in same_words(text).split()
    )


def _overlap(one: str, other: str) -> float:
    ours, theirs = set(keywords(one)), set(keywords(other))
    return len(ours & theirs) / len(ours | theirs) if ours else 0.0
