"""The export route and the command, on one saved thread."""

import json
from dataclasses import replace

import pytest

from core.cli import run
from core.errors import NotFound
from core.store import threads
from tests.reports import report, table_report

QUESTION = 'Größe der "Brücke" 桥?'
THREAD = "exported"
TURNS = [f"00000000-0000-4000-8000-00000000000{n}" for n in (1, 2)]
ROUTE = f"/api/threads/{THREAD}/export"


@pytest.fixture(scope="module", autouse=True)
def _saved_thread(served_app):
    owner = served_app.accounts.owner()
    turns = zip(TURNS, (QUESTION, "Which mention fares?"), (report(), table_report()), strict=True)
    for turn_id, question, answer in turns:
        answer.thread_id = THREAD
        with served_app.context.db.transaction() as connection:
            threads.open_thread(connection, owner.id, THREAD, QUESTION, "documents", "default")
            threads.add_turn(connection, owner.id, turn_id, question, answer, None)
    yield
    served_app.chat.delete(owner, THREAD)


def test_a_thread_or_one_turn_comes_as_an_attachment(client):
    whole = client.get(ROUTE, params={"format": "html"})
    assert whole.headers["content-disposition"] == (
        'attachment; filename="groe-der-brucke.html"; '
        "filename*=UTF-8''gr%C3%B6%C3%9Fe-der-br%C3%BCcke-%E6%A1%A5.html"
    )
    assert "Penguins" in whole.text and "Which mention fares?" in whole.text
    second = client.get(ROUTE, params={"turn": TURNS[1]})
    assert second.text.startswith("# Which mention fares?") and "Penguins" not in second.text
    assert client.get(ROUTE, params={"format": "pdf"}).content.startswith(b"%PDF")


def test_what_cannot_be_exported_is_refused(client, stranger, served_app):
    assert stranger.get(ROUTE).status_code == 401
    assert client.get("/api/threads/unknown/export").status_code == 404
    assert client.get(ROUTE, params={"turn": "unknown"}).status_code == 404
    wrong = client.get(ROUTE, params={"format": "exe"})
    assert wrong.status_code == 400 and "md, html, pdf" in wrong.json()["error"]["message"]
    other = replace(served_app.accounts.owner(), id=TURNS[0], is_owner=False)
    with pytest.raises(NotFound):
        served_app.exports.thread(other, THREAD, "md")


def test_the_command_overwrites_only_a_file_that_it_was_given(
    server, tmp_path, monkeypatch, capsys
):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "größe-der-brücke-桥.bib").write_text("mine")
    (tmp_path / "report.docx").write_text("old")

    assert run(["export", THREAD, "--format", "bibtex", "--json"]) == 0
    saved = tmp_path / "größe-der-brücke-桥-2.bib"
    assert json.loads(capsys.readouterr().out)["file"] == str(saved)
    assert saved.read_text("utf-8").startswith("@misc{")
    assert run(["export", THREAD, "--format", "table", "--out", "-"]) == 0
    assert '"bridge.pdf","yes"' in capsys.readouterr().out
    assert run(["export", THREAD, "--out", "report.docx"]) == 0
    assert (tmp_path / "report.docx").read_bytes().startswith(b"PK")
    assert run(["export", THREAD, "--format", "exe"]) == 2
    assert run(["export", "unknown"]) == 1
