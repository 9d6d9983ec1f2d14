import json
import threading
import uuid
from contextlib import ExitStack

import pytest

from tests.servers.models import Scripted
from tests.team import add_member

BRIDGE = b"The Harbour Bridge opened in 1932. It carries trains, cars and bicycles."
QUESTION = {"question": "When did the Harbour Bridge open?"}
REPLY = "The bridge opened in 1932 [1]."


@pytest.fixture(autouse=True)
def _library(client, api_model):
    api_model.responder = lambda _: REPLY
    reply = client.post("/api/ingest", files={"file": ("bridge.txt", BRIDGE)})
    assert reply.json()["skipped"] == []


@pytest.fixture
def release(api_model):
    """The model stops after its first word until this is set."""
    event = threading.Event()
    api_model.responder = lambda _: Scripted(REPLY, hold=event)
    yield event
    event.set()


def events_of(reply):
    return [json.loads(line) for line in reply.iter_lines()]


def start_and_hang_up(client):
    with client.stream("POST", "/api/chat", json=QUESTION) as reply:
        return reply.headers["x-job-id"], json.loads(next(reply.iter_lines()))["thread_id"]


def test_chat_streams_sources_then_tokens_then_the_result(client):
    events = events_of(client.post("/api/chat", json=QUESTION))
    kinds = dict.fromkeys(event["type"] for event in events if event["type"] != "status")
    assert list(kinds) == ["thread", "sources", "token", "claim", "result"]
    result = events[-1]
    assert (result["status"], result["text"]) == ("answered", REPLY)
    assert result["sources"][0]["name"] == "bridge.txt"

    path = f"/api/threads/{result['thread_id']}"
    client.post("/api/chat", json=QUESTION | {"threadId": result["thread_id"]})
    assert len(client.get(path).json()["turns"]) == 2
    assert client.patch(path, json={"title": "Crossings"}).json()["title"] == "Crossings"
    found = client.get("/api/threads", params={"search": "Crossings"}).json()
    assert [thread["id"] for thread in found] == [result["thread_id"]]
    assert client.delete(path).status_code == 200
    assert client.get(path).status_code == 404


def test_a_failed_answer_still_ends_in_a_result(client, api_model):
    api_model.responder = lambda _: Scripted("Bad key", status=401)
    result = events_of(client.post("/api/chat", json=QUESTION))[-1]
    assert (result["type"], result["status"]) == ("result", "failed")
    assert result["error"]


def test_a_client_that_hangs_up_does_not_lose_the_answer(client, release):
    job, thread = start_and_hang_up(client)
    assert client.post("/api/chat", json=QUESTION | {"threadId": thread}).status_code == 409
    release.set()
    assert events_of(client.get(f"/api/jobs/{job}/events"))[-1]["text"] == REPLY
    assert client.get(f"/api/threads/{thread}").json()["turns"][0]["answer"]["text"] == REPLY


def test_fifty_waiting_streams_leave_room_for_other_requests(client, release):
    job, _ = start_and_hang_up(client)
    with ExitStack() as stack:
        path = f"/api/jobs/{job}/events"
        streams = [stack.enter_context(client.stream("GET", path)) for _ in range(50)]
        assert client.post("/api/search", json={"query": "bridge"}).json()["hits"]
        assert client.post(f"/api/jobs/{job}/stop").status_code == 204
        assert {events_of(stream)[-1]["type"] for stream in streams} == {"result"}


def test_another_users_things_are_not_found(client, stranger, served_app):
    token = served_app.accounts.create_token(add_member(served_app, "guest"), "tests")
    stranger.headers["Authorization"] = f"Bearer {token}"
    reply = client.post("/api/chat", json=QUESTION)
    job, thread = reply.headers["x-job-id"], events_of(reply)[0]["thread_id"]
    document = client.get("/api/documents").json()[0]["id"]
    assert stranger.get("/api/threads").json() == []
    for method, path in (
        ("GET", f"/api/threads/{thread}"),
        ("DELETE", f"/api/threads/{thread}"),
        ("GET", f"/api/jobs/{job}/events"),
        ("POST", f"/api/jobs/{job}/stop"),
        ("PATCH", f"/api/turns/{job}/claims/0"),
        ("GET", f"/api/documents/{document}/original"),
    ):
        assert stranger.request(method, path, json={"reviewed": True}).status_code == 404, path


def test_a_document_from_upload_to_removal(client):
    page = b"<!doctype html><html><body><p>Otters hold hands.</p><script>go()</script></body>"
    where = {"collection": "animals"}
    files = [("file", ("ötter.html", page, "text/html")), ("file", ("empty.txt", b""))]
    report = client.post("/api/ingest", files=files, data=where).json()
    assert [each["name"] for each in report["added"]] == ["ötter.html"]
    assert [each["name"] for each in report["skipped"]] == ["empty.txt"]
    found = client.post("/api/search", json={"query": "otters", "k": 1, **where}).json()
    assert found["hits"][0]["name"] == "ötter.html"

    (document,) = client.get("/api/documents", params=where).json()
    original = client.get(f"/api/documents/{document['id']}/original")
    assert original.content == page
    assert original.headers["content-disposition"].startswith("attachment")
    assert original.headers["content-security-policy"].startswith("sandbox;")
    assert original.headers["x-content-type-options"] == "nosniff"

    client.delete("/api/documents", params={"name": "ötter.html", **where}).raise_for_status()
    assert client.get("/api/documents", params=where).json() == []


def test_every_error_has_one_shape(client):
    as_json = {"Content-Type": "application/json"}
    two_megabytes = [b" " * 2**20] * 2
    for status, method, path, request in (
        (404, "GET", "/api/unknown", {}),
        (404, "GET", "/v1/unknown", {}),
        (400, "GET", "/api/threads/%00", {}),
        (404, "GET", f"/api/jobs/{uuid.UUID(int=1)}/events", {}),
        (404, "GET", "/api/documents/999999/original", {}),
        (404, "DELETE", "/api/documents?name=%00", {}),
        (405, "GET", "/api/chat", {}),
        (400, "POST", "/api/chat", {}),
        (400, "POST", "/api/chat", {"content": b"{", "headers": as_json}),
        (400, "POST", "/api/chat", {"content": b"\xff\xfe\xfd", "headers": as_json}),
        (400, "POST", "/api/chat", {"json": {"question": " "}}),
        (400, "POST", "/api/chat", {"json": QUESTION | {"scope": "everywhere"}}),
        (400, "POST", "/api/search", {"json": {"query": "bridge", "k": 0}}),
        (400, "POST", "/api/ingest", {"data": {"file": "not a file"}}),
        (413, "POST", "/api/chat", {"content": b"".join(two_megabytes), "headers": as_json}),
        (413, "POST", "/auth/session", {"content": iter(two_megabytes), "headers": as_json}),
    ):
        reply = client.request(method, path, **request)
        assert reply.status_code == status, (path, reply.text)
        assert set(reply.json()["error"]) == {"code", "message"}


def test_unstorable_text_is_never_a_server_error(client):
    thread = events_of(client.post("/api/chat", json=QUESTION))[0]["thread_id"]
    for odd in ("bridge \x00", "bridge \ud800"):
        for method, path, body in (
            ("POST", "/api/search", {"query": odd}),
            ("POST", "/api/search", {"query": "bridge", "collection": odd}),
            ("POST", "/api/chat", {"question": odd}),
            ("POST", "/api/chat", QUESTION | {"model": odd}),
            ("POST", "/api/chat", QUESTION | {"documents": [odd]}),
            ("POST", "/api/chat", QUESTION | {"web": {"domains": [odd]}}),
            ("PATCH", f"/api/threads/{thread}", {"title": odd}),
            ("POST", "/auth/session", {"ticket": odd}),
        ):
            headers = {"Content-Type": "application/json"}
            reply = client.request(method, path, content=json.dumps(body), headers=headers)
            assert reply.status_code < 500, (path, body)
    for path in ("/api/threads", "/api/documents"):
        assert client.get(path, params={"search": "\x00"}).status_code == 200


def test_a_follow_up_keeps_the_threads_limits_until_they_are_set_empty(client):
    def limited(**given):
        body = {"question": "hello", "threadId": "limited", "scope": "both"} | given
        result = events_of(client.post("/api/chat", json=body))[-1]
        return result["documents"], result["web"]["domains"]

    both = limited(documents=["bridge.txt"], web={"domains": ["a.example"]})
    assert both == limited() == (["bridge.txt"], ["a.example"])
    assert client.get("/api/threads/limited").json()["limits"]["documents"] == ["bridge.txt"]
    assert limited(documents=[]) == ([], ["a.example"])
    assert limited(web={}) == ([], [])
    client.delete("/api/threads/limited")
