import json
from base64 import b64encode

import pytest

from tests.drafts import comments_in, word_file

BRIDGE = "The Harbour Bridge opened in 1932. It carries trains, cars and bicycles."
OTTERS = "Sea otters hold hands while they sleep."
REPLY = "The Harbour Bridge opened in 1932 [1]. Penguins nest on its towers [1]."


@pytest.fixture
def ask(client, api_model):
    api_model.responder = lambda _: REPLY
    client.post("/api/ingest", files={"file": ("bridge.txt", BRIDGE)}).raise_for_status()

    def call(**options):
        body = {"question": "When did the Harbour Bridge open?", **options}
        return [json.loads(line) for line in client.post("/api/chat", json=body).iter_lines()]

    return call


def test_check_judges_each_claim_and_mends_citations(client):
    text = "The Harbour Bridge opened in 1932 [1]. The Harbour Bridge opened in 1923 [2]."
    report = client.post("/api/check", json={"text": text, "sources": [OTTERS, BRIDGE]}).json()
    right, wrong = report["claims"]
    assert (right["verdict"], right["citations"], right["cited_as"]) == ("supported", [2], [1])
    assert right["evidence"] in BRIDGE
    assert wrong["verdict"] == "contradicted"


def test_check_refuses_bad_input_by_name(client, stranger):
    assert stranger.post("/api/check", json={"text": "A.", "sources": ["A."]}).status_code == 401
    for cause, text, sources in (
        ("sources", BRIDGE, []),
        ("sources", BRIDGE, BRIDGE),
        ("no text", " ", [BRIDGE]),
        ("Source 2 is empty", BRIDGE, [BRIDGE, " "]),
        # Past the cap of other routes, this reaches the checker's own limit.
        ("5,000,000", BRIDGE, ["word " * 1_000_001]),
    ):
        reply = client.post("/api/check", json={"text": text, "sources": sources})
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (400, True), cause
    headers = {"Content-Type": "application/json"}
    assert client.post("/api/check", content=b" " * 33 * 2**20, headers=headers).status_code == 413
    odd = json.dumps({"text": f"{BRIDGE} \ud800\x00", "sources": [f"{BRIDGE} \ud800\x00"]})
    assert client.post("/api/check", content=odd, headers=headers).status_code == 200


def test_a_review_is_saved_with_the_thread_and_can_be_undone(client, ask):
    thread = f"/api/threads/{ask()[-1]['thread_id']}"
    claims = f"/api/turns/{client.get(thread).json()['turns'][0]['id']}/claims"
    for reviewed in (True, False):
        assert client.patch(f"{claims}/1", json={"reviewed": reviewed}).status_code == 204
        saved = client.get(thread).json()["turns"][0]["answer"]["claims"]
        assert [(claim["verdict"], claim["reviewed"]) for claim in saved] == [
            ("supported", False),
            ("unsupported", reviewed),
        ]
    for status, path in (
        (404, f"{claims}/2"),
        (400, f"{claims}/-1"),
        (404, "/api/turns/x/claims/0"),
    ):
        assert client.patch(path, json={"reviewed": True}).status_code == status, path


def test_strict_mode_never_sends_what_did_not_pass(ask):
    events = ask(strict=True, secondOpinion=False)
    assert events[-1]["withheld"] == 1
    assert "Penguins" not in json.dumps(events)


def test_openapi_describes_the_check(client):
    document = client.get("/api/openapi.json").json()
    assert {"/api/check", "/api/turns/{turn_id}/claims/{index}"} <= set(document["paths"])
    chat = document["components"]["schemas"]["ChatRequest"]["properties"]
    assert {"strict", "secondOpinion"} <= set(chat)


def test_a_saved_check_takes_a_word_draft_and_gives_it_back_with_comments(client):
    wrong = "The Harbour Bridge opened in 1923."
    file = {"name": "memo.docx", "content": b64encode(word_file(wrong)).decode()}
    unsaved = client.post("/api/check", json={"file": file, "sources": [BRIDGE]}).json()
    assert (unsaved["check_id"], client.get("/api/checks").json()) == (None, [])
    saved = client.post("/api/check", json={"file": file, "sources": [BRIDGE], "save": True}).json()
    route = f"/api/checks/{saved['check_id']}"
    assert client.get(route).json()["claims"] == saved["claims"] == unsaved["claims"]
    [(_, covered, said)] = comments_in(client.get(f"{route}/export?format=docx").content)
    assert (covered, said.startswith("Contradicted"), "1932" in said) == (wrong, True, True)
    assert client.get(f"{route}/export?format=table").status_code == 400

    edit = {"check_id": saved["check_id"], "text": wrong.replace("1923", "1932")}
    assert client.post("/api/check", json=edit).json()["claims"][0]["verdict"] == "supported"
    assert [(each["claims"], each["doubts"]) for each in client.get("/api/checks").json()] == [
        (1, 0)
    ]
    assert client.delete(route).status_code == 200
    assert client.post("/api/check", json=edit).status_code == 404
