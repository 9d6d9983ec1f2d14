import json
from functools import reduce
from typing import Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, create_model

from core.config import ROOT
from core.errors import UnusableReply
from core.llm import Reply
from core.llm.schemas import strict_schema
from core.llm.structured import WrongShape, parse
from tests.servers.models import PROVIDERS, prompt_of

LINES = (ROOT / "fixtures" / "replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [case for case in map(json.loads, LINES) if "sources" not in case]
QUESTION = [{"role": "user", "content": "Plan it."}]


class Anything(BaseModel):
    model_config = ConfigDict(extra="allow")


class Plan(BaseModel):
    questions: list[str]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_json_replies(case):
    if "json" in case:
        assert parse(Reply(case["reply"]), Anything).model_dump() == case["json"]
    else:
        with pytest.raises(WrongShape, match="not valid"):
            parse(Reply(case["reply"]), Anything)


@pytest.mark.parametrize(
    "before",
    [
        '<think>{"questions": ["draft"]}</think>',
        '{"questions": ["draft"]} perhaps?\n</think>\n',
        'Maybe {"questions": ["dra\n</think>\n',
        "As {promised} in [1]: ",
        'The schema is {"type": "object"}, so: ',
    ],
)
def test_what_comes_before_the_object_is_passed_over(before):
    assert parse(Reply(before + '{"questions": ["a"]}'), Plan).questions == ["a"]


def test_a_tag_inside_a_string_is_text():
    assert parse(Reply('{"questions": ["Is </think> a tag?"]}'), Plan).questions[0].endswith("tag?")


def test_a_wrong_reply_is_sent_back_once_with_the_reason(server, connect):
    server.reply('{"questions": "a"}')
    server.reply('{"questions": ["a"]}')
    assert connect().structured(QUESTION, Plan, purpose="plan") == Plan(questions=["a"])
    first, second = map(prompt_of, server.calls)
    assert '"required": ["questions"]' in first
    assert "questions: Input should be a valid list" in second
    assert len(QUESTION) == 1


def test_a_cut_off_reply_is_never_accepted(server, connect):
    for _ in range(3):
        server.reply('{"questions": ["a"]} and', cut_off=True)
    with pytest.raises(UnusableReply, match="cut off"):
        connect().structured(QUESTION, Plan, purpose="plan")
    assert len(server.calls) == 2


def test_an_empty_reply_gets_the_retry_too(server, connect):
    server.reply("")
    server.reply('{"questions": ["a"]}')
    assert connect().structured(QUESTION, Plan, purpose="plan").questions == ["a"]


def test_reasoning_that_never_ends_is_not_the_answer():
    with pytest.raises(WrongShape):
        parse(Reply('<think>Perhaps {"questions": ["draft"]}'), Plan)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_schema_mode_is_used_and_its_reply_still_validated(provider, server, connect):
    server.reply('{"questions": "a"}')
    server.reply('{"questions": ["a"]}')
    assert connect(provider).structured(QUESTION, Plan, purpose="plan").questions == ["a"]
    path = {
        "anthropic": "output_format.schema",
        "google": "generationConfig.response_json_schema",
        "ollama": "format",
    }.get(provider, "response_format.json_schema.schema")
    schemas = [reduce(dict.__getitem__, path.split("."), request.json) for request in server.calls]
    assert schemas == [strict_schema(Plan)] * 2


@pytest.mark.parametrize("provider", ["google", "ollama"])
def test_only_a_local_model_is_held_to_a_list_s_length(provider, server, connect):
    shape = create_model("Shape", plans=(list[Plan], Field(max_length=20)))
    server.reply('{"plans": []}')
    connect(provider).structured(QUESTION, shape, purpose="plan")
    [request] = server.calls
    assert ("maxItems" in str(request.json.get("format"))) == (provider == "ollama")
    assert "maxItems" in prompt_of(request)


@pytest.mark.parametrize("said", ["This response_format is unavailable", "Invalid argument."])
def test_a_refused_schema_is_left_to_the_prompt_from_then_on(server, connect, said):
    server.reply(said, status=400)
    server.responder = lambda _: '{"questions": ["a"]}'
    for _ in range(2):
        assert connect().structured(QUESTION, Plan, purpose="plan").questions == ["a"]
    assert ["response_format" in request.json for request in server.calls] == [True, False, False]


def test_a_model_listed_without_a_schema_mode_is_not_asked_for_it(server, connect):
    server.reply('{"questions": ["a"]}')
    connect("openai", LLM_MODEL="gpt-4-turbo").structured(QUESTION, Plan, purpose="plan")
    assert "response_format" not in server.calls[0].json


class Part(BaseModel):
    title: str = Field("", max_length=5000)
    kind: Literal["note"] | None = None


class Tree(BaseModel):
    branches: list["Tree"]


def test_a_strict_schema_is_closed_and_requires_every_field():
    shape = create_model("Shape", parts=(list[Part], Field(min_length=3, description="Some.")))
    kind = {"anyOf": [{"type": "string", "enum": ["note"]}, {"type": "null"}]}
    closed = {"type": "object", "additionalProperties": False}
    fields = {"title": {"type": "string"}, "kind": kind}
    part = closed | {"properties": fields, "required": ["title", "kind"]}
    parts = {"type": "array", "items": part, "minItems": 3, "description": "Some."}
    assert strict_schema(shape) == closed | {"properties": {"parts": parts}, "required": ["parts"]}


@pytest.mark.parametrize("field", [dict[str, int], Any, list, tuple[int, str], Anything, Tree])
def test_open_shapes_have_no_strict_schema(field):
    assert strict_schema(create_model("Shape", value=(field, ...))) is None
