import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from unittest.mock import Mock

import pytest

from core.config import ROOT, parse_settings
from core.errors import BadSettings, ModelFailed
from core.llm import Model, configured_models, total_estimate, total_usage
from core.llm.providers import SERVICES
from core.llm.runtime import load_litellm
from core.types import Estimate, ModelCall, Usage
from tests.llm.conftest import pieces
from tests.servers.model_protocols import Scripted
from tests.servers.models import output_limit_of

QUESTION = [{"role": "user", "content": "When does the ferry leave?"}]


def sent(server, model, messages=QUESTION):
    server.reply("Six.")
    model.complete(messages, purpose="answer")
    return server.calls[-1].json


def test_tiers_fall_back_and_the_default_is_listed_first():
    settings = parse_settings({"LLM_PROVIDER": "xai", "LLM_MODEL": "m", "LLM_MODEL_SMALL": "s"})
    assert configured_models(settings) == ["m", "s"]
    assert [Model(settings, tier).name for tier in ("small", "mid", "strong")] == ["s", "m", "m"]
    assert Model(settings, name="s").name == "s"


def test_no_provider_means_no_model():
    settings = parse_settings({"LLM_MODEL": "m", "OPENAI_API_KEY": "found"})
    assert configured_models(settings) == []
    with pytest.raises(BadSettings, match="LLM_PROVIDER"):
        Model(settings)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "xai"])
def test_the_default_model_is_known_and_answers(provider, server, connect, calls):
    model = connect(provider, LLM_MODEL=None)
    assert model.name == SERVICES[provider].default_model
    assert model.window >= 128_000
    sent(server, model)
    thinking = 8192 if provider in ("anthropic", "google") else 0
    assert output_limit_of(server.calls[0]) == 8192 + thinking
    assert calls[0].cost_usd > 0


@pytest.mark.parametrize(
    ("provider", "name"),
    [("openrouter", "openrouter/auto"), ("openai-compatible", "anthropic/claude-sonnet-4-6")]
    + [(provider, "not-yet-released") for provider in ("openai", "anthropic", "xai", "ollama")]
    + [("openai-compatible", name) for name in ("gpt-4o", "gpt-5.3-codex", "openai/gpt-oss-20b")],
)
def test_any_model_id_is_sent_as_typed_at_an_unknown_price(provider, name, server, connect, calls):
    assert sent(server, connect(provider, LLM_MODEL=name))["model"] == name
    assert calls[0].cost_usd is None


def test_cost_follows_the_catalogue(server, connect, calls):
    sent(server, connect("openai"))
    price = load_litellm().model_cost["gpt-4o-mini"]
    expected = 120 * price["input_cost_per_token"] + 30 * price["output_cost_per_token"]
    assert calls[0].cost_usd == pytest.approx(expected)


def test_openrouter_says_what_it_charged(server, connect, calls):
    server.reply("Six.", cost=0.0042)
    connect("openrouter").complete(QUESTION, purpose="answer")
    assert calls[0].cost_usd == 0.0042


def test_a_total_is_unknown_if_any_billed_call_is():
    priced = ModelCall(purpose="a", model="m", input_tokens=5, output_tokens=1, cost_usd=0.5)
    refused = ModelCall(purpose="a", model="m", failed=True)
    unpriced = priced.model_copy(update={"cost_usd": None})
    assert total_usage([]) == Usage()
    assert total_usage([priced, refused, priced]) == Usage(
        calls=3, input_tokens=10, output_tokens=2, cost_usd=1.0
    )
    assert total_usage([priced, unpriced]).cost_usd is None


def test_an_estimate_is_priced_as_its_calls_would_be(server, connect, calls):
    model = connect("google", LLM_MODEL="gemini-2.5-pro")
    sent(server, model)
    # In one prompt, this many tokens would be billed at a higher rate.
    estimate = model.estimate(5000, 5000 * 120, 5000 * 30)
    assert estimate.cost_usd == pytest.approx(5000 * calls[0].cost_usd)
    assert total_estimate([estimate, Estimate(), estimate]).cost_usd == 2 * estimate.cost_usd
    unknown = connect(LLM_MODEL="gpt-4o").estimate(1, 10, 5)
    assert unknown == Estimate(calls=1, input_tokens=10, output_tokens=5)
    total = total_estimate([estimate, unknown])
    assert (total.calls, total.output_tokens, total.cost_usd) == (5001, 150_005, None)


@pytest.mark.parametrize("name", ["grok-4.3", "not-yet-released"])
def test_reasoning_effort_is_sent_when_given_and_until_refused(server, name):
    settings = parse_settings(server.env("xai") | {"LLM_MODEL": name})
    assert "reasoning_effort" not in sent(server, Model(settings))
    model = Model(settings, reasoning_effort="low")
    assert sent(server, model)["reasoning_effort"] == "low"
    server.reply("This model does not support parameter reasoningEffort.", status=400)
    assert "reasoning_effort" not in sent(server, model) | sent(server, model)
    assert len(server.calls) == 5


@pytest.mark.parametrize(
    ("provider", "name", "little"),
    [
        ("anthropic", "claude-sonnet-5-5", '"effort": "low"'),
        ("google", "gemini-flash-latest", '"thinkingLevel": "low"'),
        ("openrouter", "anthropic/claude-sonnet-5.5", '"reasoning_effort": "low"'),
        ("openai", "gpt-5-mini", '"reasoning_effort": "low"'),
        ("ollama", "qwen3", '"think": false'),
    ],
)
def test_a_model_that_thinks_unasked_is_asked_for_little_on_side_jobs(
    server, connect, provider, name, little
):
    server.thinks, server.responder = True, lambda _: Scripted("Six.", thinking=1500)
    model = connect(provider, LLM_MODEL=name)
    for each in (model.for_side_jobs(), model):
        assert each.complete(QUESTION, purpose="rewrite", max_output=300).text == "Six."
    assert [little in json.dumps(call.json) for call in server.calls] == [True, False]


@pytest.mark.parametrize(
    ("provider", "name", "effort"),
    [
        ("anthropic", "claude-haiku-4-5", "high"),
        ("openai", "gpt-5.4-mini", None),
        ("google", "gemini-2.5-flash-lite", None),
        ("openai-compatible", "any", None),
        ("google", "gemini-flash-latest", "off"),
    ],
)
def test_a_side_job_starts_no_thinking(server, provider, name, effort):
    values = server.env(provider) | {"LLM_MODEL": name, "LLM_REASONING_EFFORT": effort}
    request = json.dumps(sent(server, Model(parse_settings(values), "small")))
    assert "think" not in request and "effort" not in request


def test_the_chosen_effort_gets_its_room_and_skips_models_that_cannot_think(server, connect):
    request = sent(server, connect("anthropic", LLM_MODEL=None, LLM_REASONING_EFFORT="High"))
    assert (request["output_config"], request["max_tokens"]) == ({"effort": "high"}, 8192 + 16_384)
    assert "reasoning_effort" not in sent(server, connect("openai", LLM_REASONING_EFFORT="high"))


def test_more_room_is_given_once_and_never_after_text_was_shown(server, connect):
    model = connect("google", LLM_MODEL=None)
    server.reply("At six and", cut_off=True)
    assert pieces(model, QUESTION) == ["At", " six", " and"]
    server.reply("At six and", cut_off=True)
    server.reply("At six and seven.")
    assert model.complete(QUESTION, purpose="row").text == "At six and seven."
    server.responder = lambda _: Scripted("Six.", thinking=10**6)
    with pytest.raises(ModelFailed, match="lower LLM_REASONING_EFFORT"):
        model.complete(QUESTION, purpose="answer")
    assert len(server.calls) == 1 + 2 + 2


def test_openrouter_is_asked_once_for_windows_and_prices(server, connect):
    model = connect("openrouter", LLM_MODEL="anthropic/claude-sonnet-5.5:nitro")
    assert model.window == 1_000_000
    assert model.estimate(2, 1000, 100).cost_usd == pytest.approx(0.003)
    router = connect("openrouter", LLM_MODEL=None)
    assert (router.window, router.estimate(1, 1000, 100).cost_usd) == (128_000, None)
    assert connect("openrouter", LLM_MODEL="odd/entry").window == 32_768
    assert [request.path for request in server.requests] == ["/api/v1/models"]


def test_an_unknown_model_still_gets_the_whole_output_budget(server, connect):
    assert sent(server, connect())["max_tokens"] == 8192


def test_output_is_clamped_to_what_the_model_can_write(server, connect):
    model = connect("openai", LLM_MODEL="gpt-4-turbo")
    assert sent(server, model)["max_completion_tokens"] == 4096


def test_a_full_prompt_and_its_reply_fit_the_window(server, connect):
    model = connect(LLM_CONTEXT_WINDOW="4096")
    prompt = "7" * model.prompt_budget(8192)
    assert model.count(prompt) == model.prompt_budget(8192) > 2048
    output = sent(server, model, [{"role": "user", "content": prompt}])["max_tokens"]
    assert 1024 <= output <= 4096 - len(prompt)


@pytest.mark.parametrize(
    ("trained", "setting", "window"),
    [(2048, None, 2048), (131_072, None, 16_384), (131_072, "65536", 65_536)],
)
def test_ollama_is_told_the_window(server, connect, trained, setting, window):
    server.ollama_window = trained
    model = connect("ollama", LLM_CONTEXT_WINDOW=setting)
    assert model.window == sent(server, model)["options"]["num_ctx"] == window


def test_a_prompt_that_ollama_would_cut_is_not_sent(server, connect):
    with pytest.raises(ModelFailed, match="too long"):
        connect("ollama").complete([{"role": "user", "content": "word " * 9000}], purpose="answer")
    assert server.calls == []


def test_a_long_retry_after_is_not_waited_for(server, connect, waits):
    server.reply("Quota exceeded for today", status=429, headers={"Retry-After": "3600"})
    with pytest.raises(ModelFailed, match="quota is used up"):
        connect().complete(QUESTION, purpose="answer")
    assert waits == []


def test_retry_after_may_be_a_date(server, connect, waits):
    past = format_datetime(datetime.now(UTC) - timedelta(minutes=1), usegmt=True)
    server.reply("Busy", status=503, headers={"Retry-After": past})
    sent(server, connect())
    assert (sum(waits), len(server.calls)) == (0, 2)


def test_a_stream_that_breaks_before_any_text_is_retried(server, connect):
    server.reply("Lost", drop_after=0)
    server.reply("Six.")
    assert connect().complete(QUESTION, purpose="answer").text == "Six."


def test_text_arrives_before_the_reply_ends(server, connect):
    server.reply("At six.", hold=(rest := threading.Event()))
    model = connect(LLM_TIMEOUT="10")
    assert (
        model.complete(QUESTION, purpose="answer", on_text=lambda _: rest.set()).text == "At six."
    )


@pytest.mark.parametrize(("provider", "timeouts"), [("ollama", [9, 18, 9]), ("xai", [9, 9, 9])])
def test_a_request_may_wait_its_turn_at_a_local_server(
    provider, timeouts, server, connect, monkeypatch
):
    monkeypatch.setattr(load_litellm(), "completion", spy := Mock(wraps=load_litellm().completion))
    model = connect(provider, LLM_TIMEOUT="9")
    server.reply("Six.")
    model.complete(QUESTION, purpose="answer", on_text=lambda _: sent(server, model))
    sent(server, model)
    assert [call.kwargs["timeout"] for call in spy.call_args_list] == timeouts


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google"])
def test_a_filtered_reply_is_not_taken_as_complete(provider, server, connect):
    server.reply("The ferry", filtered=True)
    with pytest.raises(ModelFailed, match="content filter"):
        connect(provider).complete(QUESTION, purpose="answer")


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"LLM_API_KEY": None, "LLM_BASE_URL": None}, "Set LLM_API_KEY or OPENAI_API_KEY"),
        ({"LLM_API_KEY": "abc\u200bdef"}, "Paste it again"),
    ],
)
def test_an_unusable_key_is_reported_without_a_request(server, connect, settings, shown):
    with pytest.raises(ModelFailed, match=shown):
        connect("openai", **settings).complete(QUESTION, purpose="answer")
    assert server.requests == []


def test_a_key_of_any_shape_is_kept_out_of_messages(server, connect):
    server.reply("Cannot use swordfish here", status=400)
    with pytest.raises(ModelFailed, match=r"Cannot use \*\*\* here"):
        connect(LLM_API_KEY="swordfish").complete(QUESTION, purpose="answer")


IMPORT_CHECK = """
import os, sys
import core.llm
assert "litellm" not in sys.modules
attempts = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        attempts.append(arguments)
        raise OSError("no network")
sys.addaudithook(refuse)
core.llm.warm()
assert "litellm" in sys.modules and not attempts, attempts
assert "FROM_DOTENV" not in os.environ
"""


def test_the_import_is_lazy_silent_offline_and_ignores_dotenv(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    environment = {name: value for name, value in os.environ.items() if "LITELLM" not in name}
    done = subprocess.run(
        [sys.executable, "-c", IMPORT_CHECK],
        cwd=tmp_path,
        env=environment | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
