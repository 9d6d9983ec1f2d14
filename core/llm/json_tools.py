"""Tool calls written as JSON in the text, for models and servers that have no native ones."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from core.llm.schemas import Schema, object_of, plain_schema, strict_schema
from core.llm.structured import WrongShape, json_values, without_reasoning
from core.llm.tools import NOTHING, Choice, Message, ToolCall, ToolSpec, new_call_id, storable
from core.prompts import prompt_in

# Models slip into the form that they were trained on, whatever they are told.
_NAME_KEYS = ("tool", "name", "action", "function", "tool_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
_ATTEMPT = re.compile(r'<tool_call>|["\'](?:tool|arguments)["\']\s*:')
_OPEN_ANSWER = re.compile(r'\s*(?:```\w*\s*)?\{\s*"answer"\s*:\s*"(.*?)(?:"\s*\}[\s`]*)?', re.S)
_FORM = 'Reply with one JSON object: {"tool": "its name", "arguments": {...}}'


def instructions(tools: Sequence[ToolSpec]) -> str:
    template = prompt_in(__file__)("json_tools")
    return template.replace("{tools}", "\n".join(map(_described, tools))).strip()


def reply_schema(tools: Sequence[ToolSpec]) -> Schema:
    """What a server that can hold a model to a schema should let it write."""
    calls = [
        {
            "tool": {"type": "string", "enum": [tool.name]},
            "arguments": strict_schema(tool.arguments) or {"type": "object"},
        }
        for tool in tools
    ]
    return {"anyOf": [*map(object_of, calls), object_of({"answer": {"type": "string"}})]}


def written_choice(reply: str, tools: Sequence[ToolSpec], *, cut_off: bool) -> Choice:
    """Reads a reply's text as calls, or as an answer. A broken call is never repaired."""
    text = without_reasoning(reply).strip()
    values: list[Any] = []
    why = "it names no tool"
    try:
        for value in json_values(text):
            values += value if isinstance(value, list) else [value]
    except WrongShape as broken:
        why = "it was cut off at the output limit" if cut_off else str(broken)
    objects = [value for value in values if isinstance(value, dict)]
    names = {tool.name for tool in tools}
    calls = [call for value in objects if (call := _call_in(value, names))] if tools else []
    said = "\n".join(_written(call.name, call.arguments) for call in calls) or text
    message = {"role": "assistant", "content": said or NOTHING}
    choice = Choice(calls=calls, message=message, cut_off=cut_off)
    if calls:
        return choice
    if (answer := _answer_in(text, objects)) is not None:
        choice.text = storable(answer).strip()
    elif tools and _ATTEMPT.search(text):
        choice.problem = f"That tool call could not be read: {why}. {_FORM}"
    else:
        choice.text = text
    return choice


def written_results(choice: Choice, texts: Sequence[str]) -> list[Message]:
    if choice.calls:
        texts = [_result(call.name, text) for call, text in zip(choice.calls, texts, strict=True)]
    return [{"role": "user", "content": "\n\n".join(texts)}] if texts else []


def as_text(messages: list[Message]) -> list[Message]:
    """The history with native calls written out: with no tools on offer, providers refuse them."""
    names: dict[str, str] = {}
    written: list[Message] = []
    after_result = False
    for message in messages:
        role, content = message["role"], message.get("content") or ""
        if calls := message.get("tool_calls"):
            names |= {call["id"]: call["function"]["name"] for call in calls}
            lines = [_written(**call["function"]) for call in calls]
            written.append({"role": role, "content": "\n".join([content, *lines]).strip()})
        elif role == "tool" or (role == "user" and after_result):
            if role == "tool":
                content = _result(names.get(message["tool_call_id"], "the tool"), content)
            # Some chat templates insist that the roles alternate.
            before = f"{written.pop()['content']}\n\n" if after_result else ""
            written.append({"role": "user", "content": before + content})
        else:
            written.append(message)
        after_result = role == "tool"
    return written


def _described(tool: ToolSpec) -> str:
    fields = plain_schema(tool.arguments).get("properties", {})
    shown = ", ".join(f'"{name}": {_placeholder(field)}' for name, field in fields.items())
    return f"- {tool.name}: {tool.description} Arguments: {{{shown}}}"


def _placeholder(field: Schema) -> str:
    """Small models copy a JSON Schema instead of filling it in, so simple fields get none."""
    if field.get("type") not in ("string", "integer", "number", "boolean"):
        return f"<JSON that fits {json.dumps(field, ensure_ascii=False)}>"
    kind = " or ".join(map(json.dumps, field.get("enum", ()))) or field["type"]
    return f"<{kind}: {field['description']}>" if "description" in field else f"<{kind}>"


def _call_in(value: dict[str, Any], names: set[str]) -> ToolCall | None:
    if isinstance(value.get("function"), dict):
        value = value["function"]
    key = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    if key is None:
        return None
    holder = next((holder for holder in _ARGUMENT_KEYS if holder in value), None)
    # An answer may quote any object that has a "name".
    is_meant = holder == "arguments" or (key == "tool" and "answer" not in value)
    if not (value[key] in names or is_meant):
        return None
    given = value[holder] if holder else {name: value[name] for name in value if name != key}
    if not isinstance(given, str):
        given = json.dumps({} if given is None else given, ensure_ascii=False)
    return ToolCall(id=new_call_id(), name=storable(value[key]), arguments=storable(given))


def _answer_in(text: str, objects: list[dict[str, Any]]) -> str | None:
    for value in objects:
        if "answer" in value and isinstance(value["answer"], str | None):
            return value["answer"] or ""
    # Prose is still of use when it was cut off, or its quotation marks were not escaped.
    if found := _OPEN_ANSWER.fullmatch(text):
        with suppress(ValueError):
            return str(json.loads(f'"{found[1]}"', strict=False))
        return found[1].replace("\\n", "\n").replace('\\"', '"')
    return None


def _written(name: str, arguments: str) -> str:
    return f'{{"tool": {json.dumps(name)}, "arguments": {arguments}}}'


def _result(name: str, text: str) -> str:
    return f"Result of {name}:\n{text if text.strip() else NOTHING}"
