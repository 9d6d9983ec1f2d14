"""Tool calls with every provider, natively and through the JSON protocol."""

import json
from copy import deepcopy

import pytest
from pydantic import BaseModel, Field

from core.errors import ModelFailed
from core.llm import Choice, ToolSpec, count_prompt
from tests.servers.model_protocols import THOUGHT, Scripted
from tests.servers.models import PROVIDERS, prompt_of, tools_of

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


class Query(BaseModel):
    query: str = Field(description="A few words.", max_length=400)


class Nothing(BaseModel):
    pass


TOOLS = [
    ToolSpec("search", "Searches the library.", Query),
    ToolSpec("today", "The date.", Nothing),
]
QUESTION = [
    {"role": "system", "content": "Look it up."},
    {"role": "user", "content": "When does the ferry leave?"},
]
WRITTEN = '{"tool": "search", "arguments": {"query": "ferry"}}'


def choose(model, messages=QUESTION):
    """Through JSON, as a checkpoint keeps it."""
    choice = model.choose(messages, TOOLS, purpose="research")
    return Choice.model_validate_json(choice.model_dump_json())


def after(model, choice, *results):
    return [*QUESTION, choice.message, *model.results(choice, results)]


def named(choice):
    return [(call.name, json.loads(call.arguments)) for call in choice.calls]


@every_provider
def test_native_calls_are_read_and_answered(provider, server, connect, calls, capfd):
    wanted = [
        ("search", {"query": "ferry “times” 渡船"}),
        ("today", {}),
        ("search", {"query": "b"}),
    ]
    server.reply("Looking.", tools=wanted, usage=(200, 20))
    server.reply("At six.")
    model = connect(provider)
    choice = choose(model)
    assert (choice.text, named(choice), choice.problem) == ("Looking.", wanted, None)
    assert len({call.id for call in choice.calls}) == 3
    history = after(model, choice, "It leaves at six.", "Monday", "")
    untouched = deepcopy(history)
    answer = choose(model, history)
    assert (answer.text, answer.calls, history) == ("At six.", [], untouched)
    assert [tools_of(request) for request in server.calls] == [["search", "today"]] * 2
    assert prompt_of(server.calls[1]).endswith("Looking.\nIt leaves at six.\nMonday\n(nothing)")
    assert "渡船" in str(server.calls[1].json)
    assert (calls[0].input_tokens, calls[0].output_tokens) == (200, 20)
    assert capfd.readouterr() == ("", "")


def second_request(server, model):
    server.reply(tools=[("search", {"query": "a"}), ("today", {})], signature="c2lnbmVk")
    server.reply("At six.")
    choose(model, after(model, choose(model), "Six.", "Monday"))
    return server.calls[1].json


def test_anthropic_gets_its_thinking_back(server, connect):
    _, turn, results = second_request(server, connect("anthropic"))["messages"]
    thinking, *uses = turn["content"]
    assert thinking == {"type": "thinking", "thinking": THOUGHT, "signature": "c2lnbmVk"}
    assert [use["id"] for use in uses] == [result["tool_use_id"] for result in results["content"]]


@pytest.mark.parametrize("name", ["gemini-2.5-flash-lite", "gemini-flash-latest"])
def test_gemini_gets_its_signature_back(server, connect, name):
    _, turn, results = second_request(server, connect("google", LLM_MODEL=name))["contents"]
    assert turn["parts"][0]["thoughtSignature"] == "c2lnbmVk"
    assert [part["function_call"]["name"] for part in turn["parts"]] == ["search", "today"]
    assert [part["function_response"]["name"] for part in results["parts"]] == ["search", "today"]


def test_openrouter_gets_its_reasoning_back(server, connect):
    turn = second_request(server, connect("openrouter"))["messages"][2]
    thought, encrypted = turn["reasoning_details"]
    assert (thought["text"], thought["signature"]) == (THOUGHT, "c2lnbmVk")
    assert encrypted == {"type": "reasoning.encrypted", "data": "c2lnbmVk", "index": 0}


@every_provider
def test_a_malformed_call_is_reported_but_not_sent_back(provider, server, connect):
    server.reply(tools=[("look it up!", '{"query": "fer')])
    server.reply("Sorry.")
    model = connect(provider)
    choice = choose(model)
    assert choice.calls[0].name == "look it up!"
    assert "fer" in choice.calls[0].arguments
    assert choose(model, after(model, choice, "No such tool.")).text == "Sorry."
    [sent] = choice.message["tool_calls"]
    assert sent["function"]["name"] == "look_it_up_"
    assert isinstance(json.loads(sent["function"]["arguments"]), dict)


@pytest.mark.parametrize("call_id", [None, "same"])
def test_calls_get_ids_of_their_own(server, connect, call_id):
    server.reply(tools=[("search", {"query": "a"}), ("search", {"query": "b"})], call_id=call_id)
    assert len({call.id for call in choose(connect()).calls if call.id}) == 2


@every_provider
def test_a_history_with_calls_can_go_on_without_tools(provider, server, connect):
    server.reply(tools=[("search", {"query": "ferry"})])
    server.reply("At six.")
    model = connect(provider)
    history = [*after(model, choose(model), "Six."), {"role": "user", "content": "Now answer."}]
    model.complete(history, purpose="answer")
    assert prompt_of(server.calls[1]).endswith(f"{WRITTEN}\nResult of search:\nSix.\n\nNow answer.")
    assert tools_of(server.calls[1]) == []


@every_provider
def test_silence_is_no_answer(provider, server, connect):
    server.reply("")
    choice = choose(connect(provider))
    assert "empty" in choice.problem
    assert choice.message["content"]


@pytest.mark.parametrize("provider", ["google", "openrouter"])
@pytest.mark.parametrize("text", ["", "I will look that up."])
def test_a_call_that_gemini_could_not_parse_is_no_answer(provider, text, server, connect):
    server.reply(text, malformed=True)
    model = connect(provider)
    choice = choose(model)
    assert not choice.text and "could not be read" in after(model, choice)[-1]["content"]


def test_a_turn_that_thinking_used_up_is_no_answer(server, connect):
    server.responder = lambda _: Scripted("Six.", thinking=10**6)
    with pytest.raises(ModelFailed, match="output limit"):
        connect("anthropic").choose(QUESTION, TOOLS, purpose="research", second_try=False)
    assert len(server.calls) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_call_that_was_cut_off_says_so(provider, server, connect):
    server.responder = lambda _: Scripted(tools=[("search", '{"query": "fer')], cut_off=True)
    assert choose(connect(provider)).cut_off


def test_a_stream_that_breaks_in_a_call_is_not_paid_for_twice(server, connect, calls):
    server.reply(tools=[("search", {"query": "ferry"})], unfinished=True)
    with pytest.raises(ModelFailed, match="broke off"):
        choose(connect())
    assert len(calls) == 1
    assert calls[0].output_tokens > 0


def test_a_call_written_as_text_is_answered_as_text(server, connect):
    server.reply(f"I will look.\n```json\n{WRITTEN}\n```")
    model = connect()
    choice = choose(model)
    assert named(choice) == [("search", {"query": "ferry"})]
    assert after(model, choice, "Six.")[2:] == [
        {"role": "assistant", "content": WRITTEN},
        {"role": "user", "content": "Result of search:\nSix."},
    ]


def test_an_ollama_model_without_tools_is_held_to_the_protocol(server, connect):
    server.has_tools = False
    server.reply(WRITTEN)
    assert named(choose(connect("ollama"))) == [("search", {"query": "ferry"})]
    [request] = server.calls
    assert 'Searches the library. Arguments: {"query": <string: A few words.>}' in prompt_of(
        request
    )
    fields = [option["required"] for option in request.json["format"]["anyOf"]]
    assert fields == [["tool", "arguments"], ["tool", "arguments"], ["answer"]]


@pytest.mark.parametrize(
    ("provider", "status", "said"),
    [
        ("openai-compatible", 400, "test-model does not support tools"),
        ("openai-compatible", 500, "tools param requires --jinja flag"),
        ("openrouter", 404, "No endpoints found that support tool use."),
    ],
)
def test_a_refusal_of_tools_is_remembered(server, connect, provider, status, said):
    server.reply(said, status=status)
    server.reply(WRITTEN)
    server.reply('{"answer": "At six."}')
    assert choose(connect(provider)).calls
    assert choose(connect(provider)).text == "At six."
    assert [bool(tools_of(request)) for request in server.calls] == [True, False, False]


def test_one_refusal_does_not_cost_a_listed_model_its_tools(server, connect):
    server.reply("Invalid tool call in message 3", status=400)
    server.responder = lambda _: "At six."
    choose(connect("openai"))
    choose(connect("openai"))
    assert [bool(tools_of(request)) for request in server.calls] == [True, False, True]


@pytest.mark.parametrize("said", ["Odd field", "Over the context length, with 90 in functions"])
def test_other_refusals_are_failures(server, connect, said):
    server.reply(said, status=400)
    with pytest.raises(ModelFailed):
        choose(connect())
    assert len(server.calls) == 1


@pytest.mark.parametrize("has_tools", [True, False])
def test_calls_and_definitions_count_against_the_window(server, connect, has_tools):
    server.has_tools, server.ollama_window = has_tools, 2048
    model = connect("ollama")
    server.reply(tools=[("search", {"query": "7" * 300})])
    choice = choose(model)
    left = server.calls[0].json["options"]["num_predict"]
    assert model.tools_cost(TOOLS) > 100
    assert left == pytest.approx(2048 - count_prompt(QUESTION) - model.tools_cost(TOOLS), abs=10)
    assert count_prompt([choice.message]) > 300
    assert model.tools_cost([]) == 0


def test_an_answer_that_is_heard_can_still_end_in_a_call_that_was_not_parsed(server, connect):
    server.reply("Let me look.", malformed=True)
    server.reply("")
    server.reply("At six.")
    heard, model = [], connect("google")
    turns = [model.choose(QUESTION, TOOLS, purpose="answer", on_text=heard.append) for _ in "12"]
    assert [(turn.text, bool(turn.problem)) for turn in turns] == [("", True), ("At six.", False)]
    assert "".join(heard) == "Let me look.At six."
