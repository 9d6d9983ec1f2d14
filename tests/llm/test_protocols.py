"""Every provider, against a server that speaks its protocol."""

import json
import socket
import ssl
import threading
import traceback

import pytest

from core.errors import ModelFailed
from core.llm import Reply
from tests.llm.conftest import pieces
from tests.servers.model_protocols import Scripted
from tests.servers.models import KEY, PROVIDERS, output_limit_of, prompt_of

pytestmark = pytest.mark.parametrize("provider", PROVIDERS)

MESSAGES = [
    {"role": "system", "content": "Cite your sources."},
    {"role": "user", "content": "When does the ferry leave?"},
]


def failure_of(model):
    with pytest.raises(ModelFailed) as raised:
        model.complete(MESSAGES, purpose="answer")
    assert KEY not in "".join(traceback.format_exception(raised.value))
    assert "litellm" not in str(raised.value)
    return str(raised.value)


def test_streams_a_reply_and_records_the_reported_usage(provider, server, connect, calls, capfd):
    server.reply(chunks=["At six", " – sí", " [1]."], usage=(321, 45))
    model = connect(provider)
    assert pieces(model, MESSAGES) == ["At six", " – sí", " [1]."]
    [request], [call] = server.calls, calls
    assert prompt_of(request) == "Cite your sources.\nWhen does the ferry leave?"
    assert any(KEY in value for value in request.headers.values())
    assert request.json.get("model") == model.name or f"/{model.name}:" in request.path
    assert (call.purpose, call.model, call.failed) == ("answer", model.name, False)
    assert (call.input_tokens, call.output_tokens) == (321, 45)
    assert (call.cost_usd is not None) == (provider in ("openai", "anthropic", "google", "xai"))
    assert capfd.readouterr() == ("", "")


def test_a_call_closes_its_connection_and_loads_no_certificates(
    provider, server, connect, monkeypatch
):
    server.responder = lambda _: "Six."
    model, opened, loads = connect(provider), [], []
    model.complete(MESSAGES, purpose="answer")
    dup = socket.socket.dup

    def noted(original):
        opened.extend([original, copy := dup(original)])
        return copy

    monkeypatch.setattr(socket.socket, "dup", noted)
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *a, **k: loads.append(a))
    for _ in range(3):
        model.complete(MESSAGES, purpose="answer")
    assert ([each.fileno() for each in opened], loads) == ([-1] * 6, [])


def test_sends_a_sampling_parameter_only_when_one_is_set(provider, server, connect):
    server.responder = lambda _: "Six."
    connect(provider).complete(MESSAGES, purpose="answer")
    connect(provider, LLM_TEMPERATURE="0.25").complete(MESSAGES, purpose="answer")
    unset, chosen = (json.dumps(request.json).lower() for request in server.calls)
    assert not [name for name in ("temperature", "top_p", "topp", "top_k", "seed") if name in unset]
    assert '"temperature": 0.25' in chosen


@pytest.mark.parametrize("cut_off", [False, True])
def test_tells_whether_the_reply_was_cut_off(provider, server, connect, cut_off):
    server.reply("At six and", cut_off=cut_off)
    model = connect(provider, LLM_REASONING_EFFORT="none")
    reply = model.complete(MESSAGES, purpose="answer", max_output=777)
    assert reply == Reply("At six and", cut_off)
    assert [output_limit_of(call) for call in server.calls] == [777]


@pytest.mark.parametrize(
    ("status", "said", "shown"),
    [
        (401, f"Incorrect API key provided: {KEY}", "did not accept the API key"),
        (400, "API key not valid. Please pass a valid API key.", "did not accept the API key"),
        (404, "The model `m` does not exist", "has no model named"),
        (
            404,
            "No endpoints match your data policy",
            "It said: No endpoints match your data policy",
        ),
        (402, "Pay first", "out of credit"),
        (429, "insufficient_quota", "out of credit"),
        (400, "This model's maximum context length is 4096 tokens", "LLM_CONTEXT_WINDOW"),
        (400, f"Odd field near {KEY}", "refused the request: Odd field near "),
    ],
)
def test_a_refusal_is_explained_and_not_retried(
    provider, server, connect, calls, capfd, status, said, shown
):
    server.reply(said, status=status)
    assert shown in failure_of(connect(provider))
    assert len(server.calls) == 1
    assert [(call.failed, call.input_tokens) for call in calls] == [(True, 0)]
    assert capfd.readouterr() == ("", "")


def test_retries_after_the_wait_that_the_server_asks_for(provider, server, connect, calls, waits):
    server.reply("Slow down", status=429, headers={"Retry-After": "7"})
    server.reply("Overloaded", status=503)
    server.reply("At six.")
    assert connect(provider).complete(MESSAGES, purpose="answer").text == "At six."
    assert 7.4 < sum(waits) <= 8
    assert [call.failed for call in calls] == [True, True, False]


@pytest.mark.parametrize(
    ("status", "shown", "tries"), [(429, "rate limit", 6), (500, "HTTP 500", 3)]
)
def test_retries_are_bounded(provider, server, connect, status, shown, tries):
    for _ in range(7):
        server.reply("No", status=status)
    assert shown in failure_of(connect(provider))
    assert len(server.calls) == tries


@pytest.mark.parametrize(
    "how", [{"drop_after": 2}, {"unfinished": True}, {"stream_error": "Overloaded"}], ids=str
)
def test_a_broken_stream_fails_and_is_not_paid_for_twice(provider, server, connect, calls, how):
    server.reply("The ferry leaves at", **how)
    assert "broke off" in failure_of(connect(provider))
    assert len(server.calls) == 1
    assert calls[0].failed
    assert calls[0].output_tokens > 0


@pytest.mark.parametrize("hold_after", [0, 2])
def test_a_silent_server_times_out(provider, server, connect, hold_after):
    server.reply("The ferry leaves at", hold=threading.Event(), hold_after=hold_after)
    assert "timed out" in failure_of(connect(provider, LLM_TIMEOUT="0.2"))


def test_a_stopped_server_is_named(provider, server, connect):
    server.__exit__()
    assert f"cannot be reached at 127.0.0.1:{server.port}" in failure_of(connect(provider))


def test_a_listener_s_error_hangs_up_and_is_not_the_model_s(provider, server, connect, calls):
    server.reply("word " * 2000, delay=0.01)
    with pytest.raises(ZeroDivisionError):
        connect(provider).complete(MESSAGES, purpose="answer", on_text=lambda _: 1 / 0)
    assert server.calls[0].hung_up.wait(10)
    assert calls[0].input_tokens > 0


def test_an_empty_reply_is_a_failure(provider, server, connect):
    server.reply("")
    assert "empty" in failure_of(connect(provider))


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_reasoning_can_still_be_told_from_the_answer(provider, server, connect, opening):
    server.reply(chunks=[opening, "Seven?", "</think>", "Six."])
    text = connect(provider).complete(MESSAGES, purpose="answer").text
    assert text == f"{opening}Seven?</think>Six."


def test_keys_and_addresses_in_the_environment_are_not_used(provider, server, connect, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OPENROUTER", "XAI", "OLLAMA"):
        monkeypatch.setenv(f"{name}_API_KEY", "meant-for-another")
        monkeypatch.setenv(f"{name}_API_BASE", f"{server.url}/another")
    server.reply("Six.")
    connect(provider, LLM_API_KEY=None).complete(MESSAGES, purpose="answer")
    assert "another" not in repr(server.requests)


def test_a_refused_temperature_is_named(provider, server, connect):
    server.takes_temperature = False
    assert "Unset LLM_TEMPERATURE" in failure_of(connect(provider, LLM_TEMPERATURE="0.2"))


def test_a_reply_that_thinking_left_no_room_for_gets_more(provider, server, connect, meter, calls):
    server.ollama_window = 16_384
    model = connect(provider)
    first = model.most_output(300)
    server.responder = lambda _: Scripted("Six.", thinking=first + 1)
    assert pieces(model, MESSAGES, max_output=300) == ["Six."]
    limits = [output_limit_of(call) for call in server.calls]
    assert limits == [first, model.most_output(300, second_try=True)]
    assert [most.output_tokens for most in meter.reserved] == limits
    assert calls[0].output_tokens == first


class Stopped(BaseException):
    pass


@pytest.mark.parametrize("how", [{}, {"keep_alive": True}, {"hold_headers": True}], ids=str)
def test_a_call_that_has_shown_nothing_can_be_stopped(provider, server, connect, meter, calls, how):
    def stop_once_asked():
        if server.calls:
            raise Stopped

    meter.ending, release = stop_once_asked, threading.Event()
    server.reply("word " * 2000, hold=release, hold_after=0, **how)
    with pytest.raises(Stopped):
        connect(provider).complete(MESSAGES, purpose="answer")
    release.set()
    assert server.calls[0].hung_up.wait(10)
    assert [(call.failed, call.input_tokens > 0) for call in calls] == [(True, True)]


def test_keep_alives_do_not_outlast_the_deadline(provider, server, connect):
    server.reply("Six.", hold=threading.Event(), hold_after=0, keep_alive=True)
    assert "raise LLM_DEADLINE" in failure_of(connect(provider, LLM_DEADLINE="0.2"))
