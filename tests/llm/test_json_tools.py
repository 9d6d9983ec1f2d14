"""Reading tool calls and answers out of a model's text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from core.llm import Choice, ToolSpec
from core.llm.json_tools import written_choice, written_results


class Query(BaseModel):
    query: str


TOOLS = [ToolSpec("search", "Searches the library.", Query)]
CALL = '{"tool": "search", "arguments": {"query": "ferry"}}'


def read(text, cut_off=False):
    return written_choice(text, TOOLS, cut_off=cut_off)


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        '{"tool": "search", "query": "ferry"}',
        '<tool_call>[{"name": "search", "arguments": {"query": "ferry"}}]</tool_call>',
        '{"name": "search", "parameters": {"query": "ferry"}}',
        '{"action": "search", "action_input": {"query": "ferry"}}',
        '{"function": {"name": "search", "arguments": "{\\"query\\": \\"ferry\\"}"}}',
        f'<think>{{"tool": "other"}}</think>{CALL}',
        f'{CALL}\n{{"answer": "A guess before the result."}}',
        f'{CALL}\n{{"tool": "search", "argu',
    ],
)
def test_the_usual_forms_of_a_call_are_read(text):
    choice = read(text)
    assert [(call.name, call.arguments) for call in choice.calls] == [
        ("search", '{"query": "ferry"}')
    ]
    assert (choice.text, choice.message["content"]) == ("", CALL)


def test_an_unknown_tool_is_still_a_call():
    assert read('{"tool": "sail", "arguments": {}}').calls[0].name == "sail"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ('{"answer": "At six [1]."}', "At six [1]."),
        ('{"tool": "none", "answer": "At six."}', "At six."),
        ('{"answer": "The "Gull" sails."}', 'The "Gull" sails.'),
        ('{"answer": "At six,\\nand', "At six,\nand"),
        ("<think>Seven?</think> At six.", "At six."),
        ("<think>Seven, or", ""),
        ('Its record is {"name": "Gull"}.', 'Its record is {"name": "Gull"}.'),
    ],
)
def test_anything_else_is_the_answer(text, answer):
    choice = read(text)
    assert (choice.text, choice.calls, choice.problem) == (answer, [], None)


@pytest.mark.parametrize(
    ("text", "cut_off", "why"),
    [
        (CALL[:-1], False, "not valid"),
        (CALL[:-6], True, "cut off"),
        (CALL.replace('"', "'"), False, "could not be read"),
        ('{"tool": ' + "[" * 100_000, False, "not valid"),
    ],
    ids=["unclosed", "cut off", "python", "deep"],
)
def test_a_broken_call_is_a_problem_to_send_back(text, cut_off, why):
    choice = read(text, cut_off)
    assert (choice.text, choice.calls) == ("", [])
    assert why in choice.problem
    assert written_results(choice, [choice.problem]) == [
        {"role": "user", "content": choice.problem}
    ]


PIECES = ['{"tool":', '{"answer":', '"search"', ',"arguments":', '"\\ud800\\u0000"', *'{}[]",1\\']


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_gives_a_choice_that_can_be_stored(text):
    choice = read(text)
    assert Choice.model_validate_json(choice.model_dump_json()) == choice
    assert "\0" not in choice.text


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text('a "\\{}[]\n\0渡</think>'))
def test_any_argument_survives(query):
    [call] = read(json.dumps({"tool": "search", "arguments": {"query": query}})).calls
    assert json.loads(call.arguments) == {"query": query}
