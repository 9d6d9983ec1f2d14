"""A conversation that a client keeps and sends whole."""

from collections.abc import Sequence
from datetime import UTC, datetime

from core.engine.walk.small_talk import small_talk_reply
from core.engine.walk.subjects import carry_subject
from core.types import Answer, Turn
from core.types.answers import Exchange


def retold_turns(exchanges: Sequence[Exchange]) -> list[Turn]:
    """Their queries were not kept, so each question is made to stand alone by the one before."""
    turns: list[Turn] = []
    for exchange in exchanges:
        if small_talk_reply(exchange.question):
            continue
        asked = exchange.question
        query = carry_subject(asked, turns[-1].answer.query) if turns else asked
        answer = Answer(status="answered", mode="model", query=query, text=exchange.answer)
        turns.append(Turn(id="", question=asked, answer=answer, created_at=datetime.now(UTC)))
    return turns
