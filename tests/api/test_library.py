import json

from core.config import ROOT

PDF = ROOT / "fixtures/documents/trout-hatchery.pdf"
IN = {"collection": "managed"}


def test_chosen_documents_filters_and_the_cited_page(client, stranger, api_model):
    files = [("file", (PDF.name, PDF.read_bytes())), ("file", ("a/trout.txt", b"Trout swim."))]
    assert len(client.post("/api/ingest", files=files, data=IN).json()["added"]) == 2
    text, pdf = client.get("/api/documents", params=IN).json()
    assert text["name"] == "a/trout.txt"
    assert client.get("/api/documents", params=IN | {"author": "nobody"}).json() == []
    assert client.get("/api/documents", params=IN | {"until": "May"}).status_code == 400

    search = IN | {"query": "trout", "documents": [PDF.name]}
    hits = client.post("/api/search", json=search).json()["hits"]
    assert {hit["name"] for hit in hits} == {PDF.name}
    nobody = {"filter": {"author": "nobody"}}
    assert client.post("/api/search", json=search | nobody).json()["hits"] == []
    question = IN | {"question": "What do trout do?", "documents": [text["name"]]}
    assert client.post("/api/chat", json=question | nobody).status_code == 404
    api_model.reply("They swim [1].")
    result = json.loads(client.post("/api/chat", json=question).text.splitlines()[-1])
    assert [source["name"] for source in result["sources"]] == [text["name"]]

    route = f"/api/documents/{pdf['id']}/page"
    cited = {"page": hits[0]["page"], "passage": hits[0]["text"]}
    assert client.post(route, json=cited).json()["pages"][0]["passage"]
    assert stranger.post(route, json=cited).status_code == 401
    assert client.post(f"/api/documents/{text['id']}/page", json=cited).status_code == 400
    client.delete("/api/documents", params=IN | {"name": PDF.name})
    assert "removed" in client.post(route, json=cited).json()["error"]["message"]


def test_correcting_and_reading_again(client):
    where = {"collection": "reread"}
    client.post("/api/ingest", files={"file": ("a.md", b"# Tides\n\nLow at six.")}, data=where)
    named = where | {"name": "a.md"}
    client.patch("/api/documents", json=named | {"title": "Ebb", "period": "May"})
    report = client.post("/api/reread", json=where).json()
    assert [each["name"] for each in report["reread"]] == ["a.md"]
    [hit] = client.post("/api/search", json=where | {"query": "ebb"}).json()["hits"]
    assert hit["title"] == "Ebb"
    document = client.patch("/api/documents", json=named | {"title": None}).json()
    assert (document["title"], document["corrected"]) == ("Tides", ["period"])
    assert client.post("/api/reread", json=where | {"documents": ["b.md"]}).status_code == 404
