import pytest
from pydantic import BaseModel, Field

from core.config import parse_settings
from core.errors import ModelFailed
from core.llm import Meter, Model, ToolSpec, count_prompt

pytestmark = pytest.mark.live

MESSAGES = [
    {"role": "system", "content": "Answer in one sentence, from the source alone."},
    {
        "role": "user",
        "content": "Source: The Halvik ferry is named Petrel. It was built in 1987 and carries "
        "240 passengers.\n\nWhat is the Halvik ferry named?",
    },
]


@pytest.fixture(params=[("ollama", ""), ("openai-compatible", "/v1")], ids=lambda both: both[0])
def settings(request, live_model):
    provider, path = request.param
    address = {"LLM_PROVIDER": provider, "LLM_BASE_URL": live_model["LLM_BASE_URL"] + path}
    return parse_settings(live_model | address | {"LLM_TEMPERATURE": "0"})


def test_a_real_model_answers_through_the_adapter(settings):
    calls = []
    model = Model(settings, meter=Meter(calls.append))

    pieces = []
    model.complete(MESSAGES, purpose="answer", max_output=64, on_text=pieces.append)
    assert len(pieces) > 1
    assert "Petrel" in "".join(pieces)
    assert 40 < calls[0].input_tokens <= count_prompt(MESSAGES)
    assert calls[0].output_tokens >= len(pieces)
    assert model.complete(MESSAGES, purpose="answer", max_output=2).cut_off
    with pytest.raises(ModelFailed, match="no model named “absent”"):
        Model(settings, name="absent").complete(MESSAGES, purpose="answer")


def test_the_window_is_learnt_from_ollama(live_model):
    assert Model(parse_settings(live_model)).window == 8192


class Ferry(BaseModel):
    name: str
    built: int


class Query(BaseModel):
    query: str = Field(description="a few words")


def test_a_real_model_keeps_to_a_schema(settings):
    ferry = Model(settings).structured(MESSAGES, Ferry, purpose="plan", max_output=64)
    assert ferry == Ferry(name="Petrel", built=1987)


def test_a_real_model_calls_a_tool_and_uses_its_result(settings):
    model, tools = Model(settings), [ToolSpec("search", "Searches the documents.", Query)]
    history = [{"role": "user", "content": "Search the documents: what is the Halvik ferry named?"}]
    choice = model.choose(history, tools, purpose="choose", max_output=64)
    [call] = choice.calls
    assert "ferry" in Query.model_validate_json(call.arguments).query.lower()
    history += [choice.message, *model.results(choice, ["The Halvik ferry is named Petrel."])]
    assert "Petrel" in model.choose(history, tools, purpose="choose", max_output=64).text
