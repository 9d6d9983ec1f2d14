"""Shrinks documents to a model's window: notes on every part, then notes on the notes."""

from collections.abc import Sequence

from core.engine.citations.delimiting import delimited
from core.engine.citations.replies import clean_reply
from core.engine.walk.tools import Tools
from core.engine.walk.writing import Written, cost_of
from core.errors import BadInput, ModelFailed
from core.llm import Model
from core.types import Hit, Status
from core.workflows.ask import prompt

# Bounds what one summary can cost. Each part is one call, and fills the model's window.
MOST_PARTS = 1000
_LEAST_TOKENS_A_DOCUMENT = 200
# Each round leaves at most a quarter of the one before, so the rounds come to an end.
_NOTES_A_PART = 4


def most_documents(room: int) -> int:
    return max(1, room // _LEAST_TOKENS_A_DOCUMENT)


def condense(hits: list[Hit], room: int, model: Model, tools: Tools) -> list[Hit]:
    """`hits` if they fit in `room`, else notes that draw on all of them, in the same order."""
    documents, round_ = len({hit.document_id for hit in hits}), 0
    while sum(cost_of(hit, model) for hit in hits) > room:
        parts, round_ = _in_parts(hits, room, model), round_ + 1
        if len(parts) > MOST_PARTS:
            raise BadInput(
                f"The text fills the window of {model.name} {len(parts):,} times, and a summary "
                f"reads at most {MOST_PARTS:,}. Choose a model with a larger window."
            )
        # With one part to a document, nothing more can be merged: these notes have to fit.
        share = room // (documents if len(parts) == documents else min(len(parts), _NOTES_A_PART))
        hits = []
        for number, part in enumerate(parts, 1):
            blank = (
                part[0]
                .cut(0, 0)
                .model_copy(update={"heading": "", "scale": None, "page": None, "place": None})
            )
            tokens = share - cost_of(blank, model) - 4
            if tokens < 20:
                raise ModelFailed(
                    f"The window of {model.name} is too small for a summary. "
                    "Raise LLM_CONTEXT_WINDOW, or choose fewer documents."
                )
            what = "Reading part" if round_ == 1 else f"Condensing notes, round {round_}, part"
            tools.emit(Status(text=f"{what} {number} of {len(parts)}"))
            written = tools.steps.run("notes", Written, _take_notes, part, tokens, model)
            hits.append(blank.model_copy(update={"text": written.text}))
    return hits


def _in_parts(hits: Sequence[Hit], room: int, model: Model) -> list[list[Hit]]:
    """Consecutive runs of passages, each of one document and small enough for one call."""
    parts: list[list[Hit]] = []
    left = 0
    for hit in hits:
        cost = cost_of(hit, model)
        if not parts or cost > left or parts[-1][-1].document_id != hit.document_id:
            parts.append([])
            left = room
        parts[-1].append(hit)
        left -= cost
    return parts


def _take_notes(part: Sequence[Hit], tokens: int, model: Model) -> Written:
    instruction = prompt("notes").format(words=min(tokens // 3, 400))
    reply = model.complete(
        [
            {"role": "system", "content": instruction},
            {"role": "user", "content": delimited(1, part[0].title or part[0].name, part)},
        ],
        purpose="notes",
    )
    notes = clean_reply(reply.text, ()).replace("[?]", "").strip()
    if not notes:
        raise ModelFailed("The model's notes on a part of the text were empty. Try again.")
    while notes and model.count(notes) > tokens:
        notes = notes[: len(notes) * 9 // 10]
    return Written(text=notes)
