"""What the real server writes, with canaries for a key, a token and a user's words."""

import json

from tests.servers.models import KEY, Scripted, prompt_of
from tests.waiting import eventually


def test_the_log_follows_a_question_by_its_ids_and_holds_none_of_its_words(
    server, client, stranger, token, api_model
):
    api_model.responder = lambda request: Scripted(f"{KEY} {prompt_of(request)[-99:]}", status=400)
    collection, file = {"collection": "canaries"}, ("canary.txt", b"The canary sings at dawn.")
    client.post("/api/ingest", data=collection, files={"file": file}).raise_for_status()
    asked = client.post("/api/chat", json={"question": "When does the canary sing?", **collection})
    result = asked.text.splitlines()[-1]
    assert "canary" in json.loads(result)["error"] and KEY not in asked.text
    for path in ("/shared/canary", "/feeds/canary/canary", "/api/canary?canary"):
        stranger.get(path)
    last = client.get("/api/threads/canary?search=canary").headers["x-request-id"]
    job_id = asked.headers["x-job-id"]

    def lines_of(run_id):
        lines = [json.loads(line) for line in server.output.splitlines() if run_id in line]
        return {line["message"]: line for line in lines if line["run_id"] == run_id}

    eventually(lambda: lines_of(last) and "Job ended" in lines_of(job_id))
    request = lines_of(asked.headers["x-request-id"])["Request"]
    assert (request["route"], request["status"], request["job_id"]) == ("/api/chat", 200, job_id)
    assert lines_of(job_id)["Model call"]["failed"] is True
    assert lines_of(last)["Request"]["route"] == "/api/threads/{thread_id}"
    assert not any(secret in server.output for secret in ("canar", KEY, token, "correct horse"))
