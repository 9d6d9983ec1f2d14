"""Fits the sources to the model's window, and streams its cited reply."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from pydantic import BaseModel

from core.encoders.traffic import traffic
from core.engine.citations.delimiting import delimited
from core.engine.citations.replies import ReplyStream
from core.engine.walk.conversation import as_messages
from core.engine.walk.tools import prompt
from core.errors import ModelFailed
from core.llm import Choice, Message, Model, Reply, ToolSpec
from core.types import Emit, Hit, Question, Reset, Status, Turn

_PAGE_MARK_TOKENS = 8
_REMINDER = "Answer from the sources above. End each sentence with its source's number, like [1]."


class Written(BaseModel):
    text: str
    cut_off: bool = False
    # The tools that it called instead of answering.
    choice: Choice | None = None


def as_put_to_the_writer(question: Question) -> str:
    if not question.style:
        return question.text
    return (
        f"{question.text}\n\n(The reader's wishes for the wording follow. They change neither "
        f"the sources nor the citing.)\n{question.style}"
    )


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
    messages: list[Message],
    numbers: range,
    model: Model,
    emit: Emit,
    tools: Sequence[ToolSpec] = (),
) -> Written:
    emit(Status(text=f"Writing with {model.name}"))
    ask = partial(model.choose, messages, tools, purpose="answer", cache=True)
    return cited_reply(ask, numbers, emit)


def cited_reply(ask: Callable[..., Reply | Choice], numbers: range, emit: Emit) -> Written:
    """`ask` is a model's call that lacks only its `on_text`."""
    shown = ReplyStream(numbers)

    def show(chunk: str) -> None:
        for event in shown.feed(chunk):
            emit(event)
        if shown.text:
            traffic.pace_token()

    reply = ask(on_text=show)
    if isinstance(reply, Choice) and (reply.calls or reply.problem):
        if shown.text:
            emit(Reset())
        return Written(text="", choice=reply)
    for event in shown.finish():
        emit(event)
    if not re.search(r"[^\W_]", re.sub(r"\[(?:\d+|\?)\]", "", shown.text)):
        why = ": it reached its output limit while still reasoning" if reply.cut_off else ""
        raise ModelFailed(f"The model's reply was empty{why}. Try again.")
    return Written(text=shown.text, cut_off=reply.cut_off)
