"""Tools that a model may call, and the calls that providers stream natively."""

import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from core.llm.runtime import load_litellm
from core.llm.schemas import plain_schema

Message = dict[str, Any]

# Providers refuse a history that has an empty message.
NOTHING = "(nothing)"
# What a provider wants back, to go on with reasoning that it began before a call.
_REASONING = ("thinking_blocks", "reasoning_content", "reasoning_items", "provider_specific_fields")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    arguments: type[BaseModel]


class ToolCall(BaseModel):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so possibly broken


class Choice(BaseModel):
    """One turn of a model with tools. With no calls and no problem, `text` is its answer."""

    text: str = ""
    calls: list[ToolCall] = []
    message: Message  # to be added to the history unchanged
    cut_off: bool = False
    problem: str | None = None  # why an attempt to call a tool could not be read

    @property
    def has_reasoning(self) -> bool:
        """A provider may refuse it back, unless everything before it is as it was."""
        return any(self.message.get(key) for key in (*_REASONING, "reasoning_details"))


def definitions(tools: Sequence[ToolSpec]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": plain_schema(tool.arguments),
            },
        }
        for tool in tools
    ]


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:16]}"


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def native_choice(chunks: list[Any], text: str, *, cut_off: bool) -> Choice | None:
    """The calls in a streamed reply, or None if it has none."""
    deltas = [choice.delta for chunk in chunks for choice in chunk.choices]
    joined = _joined_calls([part for delta in deltas for part in delta.tool_calls or ()])
    if not joined:
        return None
    calls = [call for call, _ in joined]
    whole = load_litellm().stream_chunk_builder(chunks).choices[0].message
    reasoning = whole.model_dump(mode="json", include=set(_REASONING), warnings=False)
    # OpenRouter's form of it, which litellm passes on but does not collect.
    reasoning["reasoning_details"] = _joined_details(
        [detail for delta in deltas for detail in getattr(delta, "reasoning_details", None) or ()]
    )
    message = {
        "role": "assistant",
        "content": text if text.strip() else None,
        "tool_calls": [_for_history(call) | signatures for call, signatures in joined],
    } | {key: value for key, value in reasoning.items() if value}
    return Choice(text=text, calls=calls, message=message, cut_off=cut_off)


def native_results(choice: Choice, texts: Sequence[str]) -> list[Message]:
    return [
        {"role": "tool", "tool_call_id": call.id, "content": text if text.strip() else NOTHING}
        for call, text in zip(choice.calls, texts, strict=True)
    ]


def _joined_details(fragments: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A signature is for a whole block, whose text came in fragments. Encrypted ones come whole."""
    blocks: list[dict[str, Any]] = []
    for fragment in fragments:
        last = blocks[-1] if blocks else {}
        same = all(last.get(key) == fragment.get(key) for key in ("type", "index"))
        if not (last and same) or last.get("signature") or "data" in fragment:
            blocks.append(dict(fragment))
            continue
        for key, value in fragment.items():
            if value is not None:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value
    return blocks


def _joined_calls(parts: list[Any]) -> list[tuple[ToolCall, dict[str, Any]]]:
    """Each call with its signatures. litellm's own joining drops calls that come without an id."""
    joined: list[tuple[ToolCall, dict[str, Any]]] = []
    latest: dict[int, tuple[ToolCall, dict[str, Any]]] = {}
    for part in parts:
        name, known = part.function.name, latest.get(part.index)
        # Some servers give every call the same index.
        if known is None or (name and known[0].name and _is_object(known[0].arguments)):
            taken = not part.id or any(part.id == call.id for call, _ in joined)
            call_id = new_call_id() if taken else part.id
            latest[part.index] = (ToolCall(id=call_id, name="", arguments=""), {})
            joined.append(latest[part.index])
        call, signatures = latest[part.index]
        call.name = call.name or name or ""
        call.arguments += part.function.arguments or ""
        for key in ("provider_specific_fields", "extra_content"):
            if value := getattr(part, key, None):
                signatures[key] = value
    for call, _ in joined:
        call.name, call.arguments = storable(call.name), storable(call.arguments.strip()) or "{}"
    return joined


def _for_history(call: ToolCall) -> dict[str, Any]:
    """Providers refuse to be sent back a name or arguments that are malformed."""
    name = re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed"
    arguments = call.arguments if _is_object(call.arguments) else "{}"
    return {"id": call.id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
