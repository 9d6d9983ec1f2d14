import json
import threading

import pytest

from tests.library import BRIDGE, FERRY
from tests.researching import PLAN, prompts, script
from tests.servers.models import Scripted

ASKED = {"question": "What links the bridge and the ferry?", "collection": "town"}


@pytest.fixture(autouse=True)
def _town(client):
    files = [("file", ("bridge.md", BRIDGE)), ("file", ("ferry.md", FERRY))]
    client.post("/api/ingest", files=files, data={"collection": "town"}).raise_for_status()


def test_a_plan_is_made_edited_and_run(client, api_model):
    script(api_model)
    planned = client.post("/api/plan", json=ASKED).json()
    assert (planned["plan"], planned["estimate"]["calls"]) == (PLAN, 13)
    plans_made = len(prompts(api_model, "plan"))
    reply = client.post("/api/research", json=ASKED | {"plan": PLAN[:2]})
    events = [json.loads(line) for line in reply.iter_lines()]
    kinds = [event["type"] for event in events if event["type"] not in ("status", "claim", "reset")]
    assert list(dict.fromkeys(kinds)) == ["thread", "plan", "step", "sources", "token", "result"]
    result = events[-1]
    anew = events[max(at for at, event in enumerate(events) if event["type"] == "reset") :]
    assert "".join(event["text"] for event in anew if event["type"] == "token") == result["text"]
    assert (result["status"], result["plan"], len(result["steps"])) == ("answered", PLAN[:2], 3)
    assert len(prompts(api_model, "plan")) == plans_made
    listed = client.get("/api/threads", params={"kind": "research"}).json()
    assert listed[0]["id"] == result["thread_id"]
    assert {thread["kind"] for thread in listed} == {"research"}


def test_a_stopped_report_keeps_what_was_written(client, api_model):
    script(api_model, summary=Scripted("{ }", hold=threading.Event(), hold_after=0))
    with client.stream("POST", "/api/research", json=ASKED | {"plan": PLAN}) as reply:
        events = map(json.loads, reply.iter_lines())
        next(event for event in events if event.get("text") == "Writing the summary")
        assert client.post(f"/api/jobs/{reply.headers['x-job-id']}/stop").status_code == 204
        *_, result = events
    assert (result["kind"], result["plan"], len(result["steps"])) == ("report", PLAN, 4)
    assert result["claims"][0]["citations"] == [1]
    assert result["notices"] == ["You stopped this report before it was finished."]


@pytest.mark.parametrize("route", ["/api/plan", "/api/research"])
def test_a_bad_request_is_refused_before_any_job(client, route):
    plans = ({"question": " "}, {"plan": []}, {"plan": "x"}, {"table": True, "scope": "web"})
    for wrong in (*plans, {"columns": []}, {"columns": list(map(str, range(100)))}):
        assert client.post(route, json=ASKED | wrong).json()["error"]["code"] == "bad_input"
    assert client.post(route, json=ASKED | {"collection": "none"}).status_code == 404
