"""Deleting and purging over HTTP."""

from tests.data.team import LIGHTHOUSE, LIT, SECRET


def test_a_deletion_says_what_stays_and_a_purge_takes_it(client, served_app, api_model):
    where = {"collection": "lights"}
    client.post("/api/ingest", files={"file": (SECRET, LIGHTHOUSE)}, data=where).raise_for_status()
    api_model.reply("It was first lit in 1871 by Ozymund Threpwhistle [1].")
    body = {"question": LIT, "threadId": "lights"} | where
    assert "Ozymund" in client.post("/api/chat", json=body).text

    reply = client.delete("/api/documents", params={"name": SECRET} | where).json()
    [left] = reply["stays"]
    assert reply["removed"] == [SECRET]
    assert left["places"] == [{"kind": "thread", "id": "lights", "title": LIT}]
    assert left in client.get("/api/leftovers").json()
    assert client.post("/api/purge", json={}).status_code == 400
    assert client.post("/api/purge", json={"documents": [SECRET, "a\0"]}).status_code == 404
    assert client.post("/api/purge", json={"documents": [SECRET]}).json()["purged"] == [left]
    assert "Ozymund" not in client.get("/api/threads/lights").text
    assert client.delete("/api/threads/lights?purge=true").json()["deleted"] == "lights"
    served_app.library.delete_collection(served_app.accounts.owner(), "lights")
