import json

import pytest
from pydantic import BaseModel, ConfigDict

from core.config import ROOT
from core.errors import ModelFailed
from core.llm import Reply
from core.llm.structured import WrongShape, parse
from tests.servers.models import prompt_of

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
    with pytest.raises(ModelFailed, match="cut off"):
        connect().structured(QUESTION, Plan, purpose="plan")
    assert len(server.calls) == 2
