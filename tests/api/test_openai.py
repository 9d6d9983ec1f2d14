"""The official client against the real server. The model is scripted; the checker is real."""

import asyncio
import threading

import openai
import pytest

from core.api.openai import kept_alive
from core.app.completions import WITHDRAWN
from tests.library import BRIDGE, FERRY
from tests.servers.models import Scripted, prompt_of
from tests.team import add_member

QUESTION = "When did the Aldmoor Bridge open?"
REPLY = "The Aldmoor Bridge opened in 1932 [1]. Its main span measures 900 metres [1]."


@pytest.fixture(scope="module")
def reader(served_app):
    user = add_member(served_app, "openai-reader")
    return user, served_app.accounts.create_token(user, "tests")


@pytest.fixture(scope="module")
def official(server, reader):
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=reader[1], http_client=http) as client:
        files = [("file", ("bridge.md", BRIDGE)), ("file", ("ferry.md", FERRY))]
        headers = {"Authorization": f"Bearer {reader[1]}"}
        http.post(f"{server.url}/api/ingest", files=files, headers=headers).raise_for_status()
        yield client


@pytest.fixture
def complete(official, api_model):
    api_model.responder = lambda _: REPLY

    def create(content=QUESTION, earlier=(), **more):
        messages = [*earlier, {"role": "user", "content": content}]
        return official.chat.completions.create(
            **{"model": "sourcebook", "messages": messages} | more
        )

    return create


def content_of(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def test_the_one_model_is_listed(official):
    assert [model.id for model in official.models.list()] == ["sourcebook"]
    assert official.models.retrieve("sourcebook").owned_by == "sourcebook"
    with pytest.raises(openai.NotFoundError, match="Use 'sourcebook'"):
        official.models.retrieve("gpt-4o")


def test_a_reply_carries_sources_and_verdicts(complete, served_app, reader):
    reply = complete(temperature=0.2, max_tokens=5, seed=1, user="someone", n=1)
    (choice,) = reply.choices
    assert (choice.message.role, choice.finish_reason) == ("assistant", "stop")
    assert choice.message.content.startswith(REPLY)
    for line in ("1 of 2 claims supported", "“Its main span measures 900", "[1] Aldmoor Bridge"):
        assert line in choice.message.content
    assert reply.sourcebook["sources"][0]["name"] == "bridge.md"
    assert [c["verdict"] == "supported" for c in reply.sourcebook["claims"]] == [True, False]
    assert (reply.usage.prompt_tokens, reply.usage.total_tokens) == (120, 150)
    assert served_app.chat.thread(reader[0], reply.sourcebook["thread_id"]).turns


def test_a_stream_adds_up_to_the_reply_with_its_citations_mended(complete, api_model):
    written = "The Aldmoor Bridge opened in 1932 [7]. Its main span measures 410 metres."
    release = threading.Event()
    api_model.responder = lambda _: Scripted(written, hold=release, hold_after=4)
    stream = complete(stream=True, stream_options={"include_usage": True})
    try:
        chunks = [next(stream), next(stream)]
    finally:
        release.set()
    assert chunks[0].choices[0].delta.role == "assistant"
    assert chunks[1].choices[0].delta.content.startswith("The")
    *chunks, last, counted = [*chunks, *stream]
    assert content_of(chunks).startswith(
        "The Aldmoor Bridge opened in 1932 [1]. Its main span measures 410 metres [1].\n"
    )
    assert content_of(chunks) == complete().choices[0].message.content
    assert last.choices[0].finish_reason == "stop"
    assert last.sourcebook["claims"][0]["cited_as"] == []
    assert (counted.choices, counted.usage.total_tokens) == ([], 150)
    assert len({chunk.id for chunk in [*chunks, last, counted]}) == 1


def test_strict_mode_never_streams_what_it_withholds(complete):
    content = content_of(complete(stream=True, extra_body={"strict": True}))
    assert content.startswith("The Aldmoor Bridge opened in 1932 [1].")
    assert "900" not in content
    assert "withheld 1 of 2" in content


def test_earlier_messages_are_the_conversation(complete, api_model):
    first = complete().choices[0].message.content
    api_model.reply("Who designed the Aldmoor Bridge?")
    api_model.reply("Tova Lindqvist designed the Aldmoor Bridge [1].")
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}
    reply = complete(
        [{"type": "text", "text": "Who designed it?"}, picture],
        earlier=[
            {"role": "system", "content": "Keep to one sentence."},
            {"role": "user", "content": QUESTION},
            {"role": "assistant", "content": first},
        ],
    )
    assert reply.sourcebook["query"] == "Who designed the Aldmoor Bridge?"
    assert "Only the message's text was read" in reply.choices[0].message.content
    rewriting, writing = map(prompt_of, api_model.calls[-2:])
    assert QUESTION in rewriting
    assert "Keep to one sentence." in writing
    assert "900 metres" in writing
    assert "claims supported" not in writing


def test_a_decline_is_an_ordinary_reply(complete):
    reply = complete("How do I bake sourdough bread?")
    assert (reply.choices[0].finish_reason, reply.sourcebook["status"]) == ("stop", "declined")
    assert "Not found in the sources." in reply.choices[0].message.content


def test_refusals_become_the_clients_own_exceptions(complete, official):
    with pytest.raises(openai.AuthenticationError):
        official.with_options(api_key="wrong").models.list()
    for error, message, request in (
        (openai.NotFoundError, "no model named", {"model": "gpt-4o", "stream": True}),
        (openai.NotFoundError, "no collection", {"extra_body": {"collection": "none"}}),
        (openai.BadRequestError, "holds no text", {"content": " "}),
        (openai.BadRequestError, "the limit is", {"content": "why " * 3000}),
        (openai.BadRequestError, "must end with", {"messages": [{"role": "assistant"}]}),
        (openai.BadRequestError, "Web search is off", {"extra_body": {"scope": "web"}}),
        (openai.BadRequestError, "n: ", {"n": 2}),
        (openai.BadRequestError, "response_format", {"response_format": {"type": "json_object"}}),
    ):
        with pytest.raises(error, match=message):
            complete(**request)


def test_a_failed_answer_is_an_error_and_is_not_asked_again(complete, api_model):
    api_model.responder = lambda _: Scripted("Bad key", status=401)
    before = len(api_model.calls)
    with pytest.raises(openai.InternalServerError) as failure:
        complete()
    assert (failure.value.code, len(api_model.calls) - before) == ("model_failed", 1)


def test_a_failure_in_mid_stream_withdraws_the_text(complete, api_model):
    release = threading.Event()
    api_model.responder = lambda _: Scripted(REPLY, hold=release, hold_after=3, drop_after=4)
    chunks = []
    with pytest.raises(openai.APIError) as failure:
        for chunk in complete(stream=True):
            chunks.append(chunk)
            if content_of(chunks):
                release.set()
    assert failure.value.code == "model_failed"
    assert content_of(chunks).startswith("The")
    assert content_of(chunks).endswith(WITHDRAWN)


def test_a_spent_budget_is_a_rate_limit_error(complete, client, reader):
    complete()
    budget = f"/api/budgets/users/{reader[0].name}"
    client.put(budget, json={"tokens": 1}).raise_for_status()
    try:
        with pytest.raises(openai.RateLimitError) as refusal:
            complete(stream=True)
    finally:
        client.delete(budget).raise_for_status()
    assert refusal.value.code == "over_budget"
    assert int(refusal.value.response.headers["retry-after"]) > 0


def test_comments_fill_a_silence():
    async def listen():
        heard = asyncio.Event()

        async def lines():
            await heard.wait()
            yield "data"

        async for line in kept_alive(lines(), seconds=0.001):
            heard.set()
            yield line

    async def collect():
        return [line async for line in listen()]

    assert list(dict.fromkeys(asyncio.run(collect()))) == [": keep-alive\n\n", "data"]
