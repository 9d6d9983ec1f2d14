import threading
import zipfile

import pytest

from core.config import ROOT
from core.errors import BadInput, Forbidden, NotFound, Unavailable
from core.store import digests
from core.store.library import collections, passages
from core.workflows.ingest import intake, rereading
from tests.library import BRIDGE, FERRY, ask, found, misread, stock, write
from tests.waiting import eventually

PASSWORD = "heron-2291"


def listed(app):
    return {each.name: each for each in app.library.documents(app.accounts.owner())}


def test_a_document_is_read_again_under_its_id(app, open_app, owner, tmp_path):
    stock(app, tmp_path / "in")
    misread(app)
    before, elsewhere = listed(app), open_app()
    [cited] = ask(app, "When does the Skerrow zeppelin leave?").sources
    assert found(elsewhere, "zeppelin")[0] == "ferry.md"
    assert app.library.info(owner, "default").read_by_older_readers == 2
    write(tmp_path / "in", {"ferry.md": "Changed on disk since."})

    report = app.library.reread(owner, older=True)

    assert ([each.name for each in report.reread], report.skipped) == (list(before), [])
    for name, now in listed(app).items():
        assert (now.id, now.added_at) == (before[name].id, before[name].added_at)
        assert before[name].read_by_older_readers
        assert not now.read_by_older_readers
    for each in (app, elsewhere):
        best = each.library.search(owner, "ferry leaves the harbour")[0]
        assert "The Skerrow ferry leaves" in best.text
        assert best.similarity > 0.3
        collection = each.library.find(owner, "default")
        assert not each.context.cache.indexes(collection).keywords.search(["zeppelin"], 5)
    assert app.library.original(owner, cited.document_id)[2] == FERRY.encode()
    assert app.erasing.leftovers(owner) == []
    newest = max(each.id for each in before.values())
    assert digests.documents_after(app.context.db, collection.id, newest) == []

    # A reading that changes nothing keeps its passages, and so their vectors.
    stored = passages.after(app.context.db, collection.id, 0, 100)
    assert len(app.library.reread(owner).reread) == 2
    assert passages.after(app.context.db, collection.id, 0, 100) == stored
    assert app.library.reread(owner, older=True).reread == []


def test_a_cache_that_is_catching_up_loses_no_passage_to_a_rewriting(app, owner, tmp_path):
    stock(app, tmp_path)
    collection = app.library.find(owner, "default")
    app.context.cache.forget(collection.id)
    app.library.correct(owner, "ferry.md", {"title": "Quillon crossing"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collections, "current", lambda *_: collection)
        app.context.cache.indexes(collection)
    keywords = app.context.cache.indexes(app.library.find(owner, "default")).keywords
    assert len(keywords.search(["quillon"], 9)) == listed(app)["ferry.md"].passages


def test_corrections_are_searched_and_outlive_rereading(app, owner, tmp_path):
    stock(app, tmp_path)
    misread(app)
    app.library.correct(owner, "bridge.md", {"title": " Quillon\nviaduct ", "period": "1932"})
    assert found(app, "Quillon")[0] == "bridge.md"
    with pytest.raises(BadInput, match="title is longer"):
        app.library.correct(owner, "bridge.md", {"title": "x" * 301})

    app.library.reread(owner)
    bridge = listed(app)["bridge.md"]
    assert (bridge.title, bridge.period) == ("Quillon viaduct", "1932")
    assert sorted(bridge.corrected) == ["period", "title"]

    stock(app, tmp_path, {"bridge.md": BRIDGE + "It was painted in May."})
    assert listed(app)["bridge.md"].title == "Quillon viaduct"
    [added] = stock(app, tmp_path, {"bridge.md": "# Tunnel\n\nIt is dark."}).added
    assert "replaces your “Quillon viaduct”" in added.notices[0]
    assert app.library.correct(owner, "bridge.md", {"period": None}).corrected == []


def test_the_same_bytes_are_read_again_once(app, owner, tmp_path):
    stock(app, tmp_path)
    misread(app)
    ids = [each.id for each in listed(app).values()]
    assert len(next(app.library.sync(owner, str(tmp_path))).unchanged) == 2
    assert len(stock(app, tmp_path).added) == 2
    assert len(stock(app, tmp_path).unchanged) == 2
    assert "zeppelin" not in app.library.text(owner, "ferry.md")
    assert [each.id for each in listed(app).values()] == ids


def test_what_cannot_be_read_again_stays(app, owner, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("sea/ferry.md", FERRY)
    locked = str(ROOT / "fixtures/documents/pension-statement.pdf")
    app.library.add(owner, [str(tmp_path / "a.zip"), locked], password=PASSWORD)
    write(tmp_path, {"r.jsonl": '{"_id": "r1", "text": "A record."}'})
    app.library.add(owner, [str(tmp_path / "r.jsonl")], records=True)
    misread(app)

    with monkeypatch.context() as patch:
        patch.setattr(rereading, "embed_pending", fail)
        assert "could not be embedded" in app.library.reread(owner).skipped[0].reason
    assert "zeppelin" in app.library.text(owner, "a.zip/sea/ferry.md")

    report = app.library.reread(owner)
    assert [each.name for each in report.reread] == ["a.zip/sea/ferry.md"]
    assert [each.reason for each in report.skipped] == ["This PDF needs a password."]
    assert report.without_original == 1
    assert "is not kept" in app.library.reread(owner, ["r1"]).skipped[0].reason
    assert len(app.library.reread(owner, older=True, password=PASSWORD).reread) == 1
    with pytest.raises(NotFound, match="no document named 'gone'"):
        app.library.reread(owner, ["r1", "gone"])


def fail(*_):
    raise Unavailable("The embedder is away.")


def test_a_web_page_keeps_its_letters(app, owner):
    db, into = app.context.db, app.library.find(owner, "default")
    content = intake.Content("<p>Tŵr y Ddôl</p>".encode("iso-8859-14"), "text/html", "iso-8859-14")
    page = intake.Input("https://example.org/a", "a", lambda: content, "https://example.org/a")
    intake.Intake(db, app.context.originals, into).add([page], False, lambda *_: None)
    assert len(app.library.reread(owner).reread) == 1
    assert app.library.text(owner, "a") == "Tŵr y Ddôl"

    db.run("update documents set charset = null, readers_version = 0")
    assert "Add its address again" in app.library.reread(owner).skipped[0].reason
    assert app.library.text(owner, "a") == "Tŵr y Ddôl"


def test_a_job_respects_a_stop_a_removal_and_other_users(app, owner, tmp_path, monkeypatch):
    stock(app, tmp_path, {"ferry.md": FERRY, "bridge.md": BRIDGE})
    misread(app)
    app.start_worker()
    release, read = threading.Event(), intake.read
    monkeypatch.setattr(intake, "read", lambda *a, **k: release.wait(30) and read(*a, **k))
    job, begun = app.library.start_reread(owner)
    eventually(lambda: all(each.state == "reading" for each in app.library.uploads(owner)))
    _, second = app.library.start_reread(owner, ["ferry.md"])
    assert "already" in second.skipped[0].reason
    app.library.remove(owner, ["bridge.md"])
    assert app.library.stop_reread(owner) == 1
    release.set()
    assert app.library.finished_reread(owner, job, begun).reread == []
    assert list(listed(app)) == ["ferry.md"]
    assert "zeppelin" in app.library.text(owner, "ferry.md")

    for _ in range(2):
        report = app.library.finished_reread(owner, *app.library.start_reread(owner))
        assert [each.name for each in report.reread] == ["ferry.md"]
    assert [(each.state, each.reread) for each in app.library.uploads(owner)] == [("added", True)]
    assert "zeppelin" not in app.library.text(owner, "ferry.md")

    ada = app.people.add(owner, "ada", "fictional ada password")
    app.people.share_collection(owner, "default")
    with pytest.raises(Forbidden):
        app.library.start_reread(ada, (), f"{owner.name}/default")


def test_a_document_replaced_meanwhile_does_not_come_back(app, owner, tmp_path):
    stock(app, tmp_path)
    into, old = app.library.find(owner, "default"), listed(app)["ferry.md"]
    taking = intake.Intake(app.context.db, app.context.originals, into)
    again = rereading.Rereading(taking, app.settings())
    read = again.read(old.id)
    stock(app, tmp_path, {"ferry.md": "The ferry was sold."})
    assert again.store(old.id, read).reason == "The document was removed or replaced."
    assert app.library.text(owner, "ferry.md") == "The ferry was sold."
