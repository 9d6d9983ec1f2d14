"""Finds the JSON in a reply. Broken JSON is never repaired: a shortened list could pass."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from core.llm.request import Message, Reply

Shape = TypeVar("Shape", bound=BaseModel)

# A tag in a JSON string is text, so a reply that is JSON from end to end is left alone.
_ONLY_JSON = re.compile(r'\s*(?:```\w*\s*)?\{(?:"(?:[^"\\]|\\.)*+"|[^"<])*+', re.DOTALL)
_REASONING = re.compile(r"\A.*?</think(?:ing)?>", re.DOTALL)
_VALUE_START = re.compile(r"""\{\s*["}]|\[\s*[{"]""")
# Not strict, because models put raw line breaks in strings.
_DECODER = json.JSONDecoder(strict=False)


class WrongShape(Exception):
    """The message tells the model what to correct."""


def asking_for(schema: type[BaseModel], messages: list[Message]) -> list[Message]:
    """`messages`, with the schema added to the system message."""
    shape = json.dumps(schema.model_json_schema(), ensure_ascii=False)
    rule = f"Reply with one JSON object and nothing else. It must fit this JSON Schema:\n{shape}"
    return with_rule(rule, messages)


def with_rule(rule: str, messages: list[Message]) -> list[Message]:
    if messages and messages[0]["role"] == "system":
        return [messages[0] | {"content": f"{messages[0]['content']}\n\n{rule}"}, *messages[1:]]
    return [{"role": "system", "content": rule}, *messages]


def without_reasoning(text: str) -> str:
    if _ONLY_JSON.fullmatch(text):
        return text
    answer = _REASONING.sub("", text)
    return "" if answer.lstrip().startswith(("<think>", "<thinking>")) else answer


def json_values(text: str) -> Iterator[Any]:
    position = 0
    while start := _VALUE_START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # Searching on would find an object nested in the broken one.
            why = getattr(error, "msg", "too deep or too long")
            raise WrongShape(f"its JSON is not valid ({why})") from None
        yield value


def parse(reply: Reply, schema: type[Shape]) -> Shape:
    if reply.cut_off:
        raise WrongShape("it was cut off at the output limit, so it must be shorter")
    problem = "it holds no JSON object" if reply.text.strip() else "it was empty"
    for value in json_values(without_reasoning(reply.text)):
        try:
            return schema.model_validate(value)
        except ValidationError as invalid:
            problem = "; ".join(
                f"{'.'.join(map(str, error['loc'])) or 'the object'}: {error['msg']}"
                for error in invalid.errors()[:5]
            )
    raise WrongShape(problem)
