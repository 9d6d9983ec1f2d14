"""Waiting as a provider asks, and keeping to a quota once it is known."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.config import parse_settings
from core.errors import ModelFailed
from core.llm.embeddings import embed
from tests.servers.embeddings import EmbeddingServer
from tests.servers.model_protocols import Quota

QUESTION = [{"role": "user", "content": "When does the ferry leave?"}]


@pytest.fixture
def short_minute(monkeypatch):
    monkeypatch.setattr("core.llm.attempts.time", time)
    monkeypatch.setattr("core.llm.attempts.MINUTE", 0.6)
    return 0.5


@pytest.mark.parametrize(
    ("provider", "said", "seconds"),
    [
        ("google", "You exceeded your current quota.\nPlease retry in 41.2s.", 42),
        ("openai", "Rate limit reached on tokens per min. Please try again in 1m3.5s.", 64),
        ("openai", "Rate limit reached. Please try again in 820ms.", 1),
    ],
)
def test_a_wait_in_the_body_is_kept_in_view(server, connect, meter, waits, provider, said, seconds):
    server.reply(said, status=429)
    server.reply("Six.")
    model = connect(provider)
    assert model.complete(QUESTION, purpose="answer").text == "Six."
    assert seconds - 1 < sum(waits) < seconds
    waiting, *countdown, going_on = meter.statuses
    assert f"rate limit was reached. Waiting {seconds} second" in waiting
    assert (len(countdown), going_on) == (seconds // 10, "Going on after the wait")


def test_a_wait_can_be_stopped(server, connect, meter, waits):
    def stop_when_waiting():
        if waits:
            raise KeyboardInterrupt

    meter.ending = stop_when_waiting
    server.reply("Please retry in 50s.", status=429)
    with pytest.raises(KeyboardInterrupt):
        connect("google").complete(QUESTION, purpose="answer")
    assert (len(server.calls), len(waits)) == (1, 1)


def test_the_day_s_quota_is_not_waited_for(server, connect, waits):
    server.quota = Quota(0, seconds=20, period="Day")
    with pytest.raises(ModelFailed, match=r"quota is used up.*tomorrow.*You exceeded"):
        connect("google").complete(QUESTION, purpose="answer")
    assert (len(server.calls), waits) == (1, [])


def test_no_wait_is_begun_that_would_pass_the_deadline(server, connect, waits):
    server.reply("Please retry in 50s.", status=429)
    with pytest.raises(ModelFailed, match="rate limit"):
        connect("google", LLM_DEADLINE="30").complete(QUESTION, purpose="answer")
    assert waits == []


def test_parallel_calls_keep_to_a_quota_once_it_is_known(server, connect, short_minute):
    server.quota, server.responder = Quota(2, short_minute), lambda _: "Six."
    model = connect("google")
    with ThreadPoolExecutor(3) as pool:
        replies = pool.map(lambda _: model.complete(QUESTION, purpose="answer").text, range(10))
    assert list(replies) == ["Six."] * 10
    assert server.quota.refusals <= 3


def test_each_text_that_google_embeds_counts(meter, short_minute):
    with EmbeddingServer() as server:
        server.quota = Quota(5, short_minute)
        settings = parse_settings({"EMBEDDING_BASE_URL": server.url, "EMBEDDING_API_KEY": "key"})
        for _ in range(4):
            assert len(embed(settings, "gemini/gemini-embedding-001", "abc", False, meter)) == 3
    assert server.quota.refusals <= 1
    assert any("Waiting" in status for status in meter.statuses)
