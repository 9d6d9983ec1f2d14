import json
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from tests.explain.scripted import RICH, Script
from tests.servers.models import Scripted
from tests.waiting import eventually

JOBS = "/api/explainer/jobs"


@pytest.fixture
def script(api_model, monkeypatch):
    monkeypatch.setattr(api_model, "responder", Script())
    return api_model.responder


def test_a_job_waits_and_each_advance_runs_one_wave(client, script):
    body = {"sourceMaterial": RICH, "jobId": "by hand", "config": {"levels": ["beginner"]}}
    job, route = client.post(JOBS, json=body).json(), f"{JOBS}/by hand"
    assert (job["state"], job["levels"], job["estimate"]["calls"]) == ("received", None, 6)
    again = body | {"sourceMaterial": "Other.", "config": {"autoRun": True}}
    assert client.post(JOBS, json=again).json() == job and not script.asked
    assert client.get(f"{route}/export").status_code == 409

    release = threading.Event()
    script.replies["briefing"] = Scripted(json.dumps(script.replies["briefing"]), hold=release)
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(client.post, f"{route}/advance") for _ in range(2)]
        eventually(lambda: script.asked and client.get(route).json()["running"])
        release.set()
    assert [each.result().json()["state"] for each in both] == ["briefing_ready"] * 2
    assert script.asked == {"briefing": 1, "self_check": 1}
    late = client.post(f"{route}/advance", json={"expectedState": "received"}).json()
    assert (late["state"], late["running"]) == ("briefing_ready", False)

    jobs = [client.post(f"{route}/advance").json() for _ in range(5)]
    states = ["designed", "drafted", "qa_a_complete", "approved", "approved"]
    assert [each["state"] for each in jobs] == states
    assert not any("put trees" in json.dumps(each) for each in jobs[:3])
    assert jobs[-1] == client.get(route).json() and jobs[-1]["usage"]["calls"] == 6
    jsonschema.validate(jobs[-1], client.get("/api/explainer/schema").json())
    assert "put trees" in client.get(f"{route}/export").text
    assert client.delete(route).status_code == 204
    assert client.get(route).status_code == 404


def test_auto_run_ends_a_job_and_a_rejected_one_can_be_revised(client, script):
    def ended(job):
        route = f"{JOBS}/{job['job_id']}"
        return eventually(lambda: not (now := client.get(route).json())["running"] and now)

    script.add("beginner", "The planting cost $168,000.")
    config = {"levels": ["beginner"], "autoRun": True}
    job = ended(client.post(JOBS, json={"sourceMaterial": RICH, "config": config}).json())
    assert (job["state"], job["levels"]) == ("rejected_qa", None)

    script.reset()
    revised = ended(client.post(f"{JOBS}/{job['job_id']}/revise", json={"autoRun": True}).json())
    assert (revised["state"], revised["revises"]) == ("approved", job["job_id"])
    assert [each["state"] for each in client.get(JOBS).json()[:2]] == ["approved", "rejected_qa"]


def test_bad_requests_are_refused_by_name(client, stranger):
    assert stranger.post(JOBS, json={"sourceMaterial": RICH}).status_code == 401
    assert client.post(f"{JOBS}/none/advance").status_code == 404
    for status, cause, body in (
        (400, "either", {}),
        (400, "either", {"sourceMaterial": RICH, "threadId": "t"}),
        (400, "no text", {"sourceMaterial": " "}),
        (400, "1,000,000", {"sourceMaterial": "word " * 300_000}),
        (400, "config.levels", {"sourceMaterial": RICH, "config": {"levels": ["expert"]}}),
        (400, "config.tone", {"sourceMaterial": RICH, "config": {"tone": "warm"}}),
        (404, "no thread", {"threadId": "none"}),
    ):
        reply = client.post(JOBS, json=body)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (status, True)
