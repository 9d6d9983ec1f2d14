import pytest

from core.config import parse_settings
from core.errors import ModelFailed
from core.llm import Model
from core.llm.request import count_prompt

pytestmark = pytest.mark.live

MESSAGES = [
    {"role": "system", "content": "Answer in one sentence, from the source alone."},
    {
        "role": "user",
        "content": "Source: The Halvik ferry is named Petrel. It was built in 1987 and carries "
        "240 passengers.\n\nWhat is the Halvik ferry named?",
    },
]


@pytest.mark.parametrize(("provider", "path"), [("ollama", ""), ("openai-compatible", "/v1")])
def test_a_real_model_answers_through_the_adapter(live_model, provider, path):
    address = {"LLM_PROVIDER": provider, "LLM_BASE_URL": live_model["LLM_BASE_URL"] + path}
    settings = parse_settings(live_model | address | {"LLM_TEMPERATURE": "0"})
    calls = []
    model = Model(settings, on_call=calls.append)

    pieces = list(model.stream(MESSAGES, purpose="answer", max_output=64))
    assert len(pieces) > 1
    assert "Petrel" in "".join(pieces)
    assert 40 < calls[0].input_tokens <= count_prompt(MESSAGES)
    assert calls[0].output_tokens >= len(pieces)
    assert model.complete(MESSAGES, purpose="answer", max_output=2).cut_off
    with pytest.raises(ModelFailed, match="no model named “absent”"):
        Model(settings, name="absent").complete(MESSAGES, purpose="answer")


def test_the_window_is_learnt_from_ollama(live_model):
    assert Model(parse_settings(live_model)).window == 8192
