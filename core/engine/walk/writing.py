"""Fits the sources to the model's window, and streams its cited reply."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing

from pydantic import BaseModel

from core.encoders.traffic import traffic
from core.engine.citations.delimiting import delimited
from core.engine.citations.replies import ReplyStream
from core.engine.walk.conversation import as_messages
from core.engine.walk.tools import prompt
from core.errors import ModelFailed
from core.jobs.steps import Working
from core.llm import Choice, Message, Model, Reply, ToolSpec
from core.types import Hit, Reset, Status, Turn

CUT_OFF = "The answer is cut off: the model reached its output limit."
_PAGE_MARK_TOKENS = 8
_REMINDER = "Answer from the sources above. End each sentence with its source's number, like [1]."


class Written(BaseModel):
    text: str
    cut_off: bool = False
    # The tools that it called instead of answering.
    choice: Choice | None = None


def room_for_sources(question: str, turns: Sequence[Turn], model: Model) -> int:
    fixed = sum(model.count(m["content"]) + 8 for m in messages_for(question, turns, model))
    return model.prompt_budget() - fixed


def cost_of(hit: Hit, model: Model) -> int:
    return model.count(delimited(10, hit.title or hit.name, [hit])) + _PAGE_MARK_TOKENS


def fit(hits: Sequence[Hit], room: int, model: Model) -> list[Hit]:
    """The best hits that fit; the very best is shortened rather than left out."""
    kept = []
    for hit in hits:
        if (cost := cost_of(hit, model)) <= room:
            kept.append(hit)
            room -= cost
        elif not kept:
            share = 0.8 * room / cost
            if len(hit.text) * share < 100:
                raise ModelFailed(
                    f"The question leaves no room for sources in the window of {model.name}. "
                    "Shorten it, or raise LLM_CONTEXT_WINDOW."
                )
            short = hit.cut(0, int(len(hit.text) * share))
            # A table's caption and notes do not shrink with its rows.
            fits = cost_of(short, model) <= room
            return [short if fits else short.model_copy(update={"tables": ()})]
    return kept


def messages_for(
    question: str, turns: Sequence[Turn], model: Model, quoted: Sequence[str] = ()
) -> list[Message]:
    return [
        {"role": "system", "content": prompt("answer")},
        *as_messages(turns, model, min(model.prompt_budget() // 5, 3000)),
        {"role": "user", "content": "\n\n".join([*quoted, _REMINDER, f"Question: {question}"])},
    ]


def write(
    messages: list[Message], numbers: range, model: Model, tools: Sequence[ToolSpec] = ()
) -> Working[Written]:
    yield Status(text=f"Writing with {model.name}")
    return (
        yield from cited_reply(model.stream_or_call(messages, tools, purpose="answer"), numbers)
    )


def cited_reply(stream: Generator[str, None, Reply | Choice], numbers: range) -> Working[Written]:
    shown = ReplyStream(numbers)
    with closing(stream):
        while True:
            try:
                chunk = next(stream)
            except StopIteration as end:
                if isinstance(end.value, Choice):
                    yield from [Reset()] if shown.text else []
                    return Written(text="", choice=end.value)
                cut_off = end.value.cut_off
                break
            yield from shown.feed(chunk)
            if shown.text:
                traffic.pace_token()
    yield from shown.finish()
    if not re.search(r"[^\W_]", re.sub(r"\[(?:\d+|\?)\]", "", shown.text)):
        why = ": it reached its output limit while still reasoning" if cut_off else ""
        raise ModelFailed(f"The model's reply was empty{why}. Try again.")
    return Written(text=shown.text, cut_off=cut_off)
