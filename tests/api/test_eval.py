from tests.library import BRIDGE


def test_cases_are_imported_and_a_run_is_started_read_and_exported(client, stranger):
    into = {"collection": "evaluated"}
    client.post("/api/ingest", files={"file": ("bridge.md", BRIDGE)}, data=into).raise_for_status()
    assert "no test cases" in client.post("/api/eval", json={"suite": "retrieval"} | into).text
    sheet = "question,facts,documents\nWhen did it open?,1932,bridge.md\nWho?,,\n"
    added = client.post(
        "/api/eval/cases/import", files={"file": ("a.csv", sheet)}, data=into
    ).json()
    assert (added["added"], added["skipped"][0][:6]) == (1, "Line 3")

    run = client.post("/api/eval", json={"suite": "retrieval", "wait": True} | into).json()
    assert (run["state"], run["metrics"]["recall@5"]) == ("done", 1)
    address = f"/api/eval/{run['run_id']}"
    assert client.get(f"{address}/results/1").json()["passages"][0]["name"] == "bridge.md"
    assert "When did it open?" in client.get(f"{address}/export").text
    assert stranger.get(f"{address}/export").status_code == 401
    assert client.post("/api/eval", json={"suite": "nope"}).status_code in (400, 422)
    assert client.delete(address).status_code == 204
    assert client.get(address).status_code == client.get("/api/eval/x").status_code == 404
