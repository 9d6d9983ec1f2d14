import gzip
import json
import os
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from core.config import ROOT
from core.documents import Block, Document
from core.errors import BadInput, NotFound
from core.store.library import uploads
from core.workflows.ingest import intake
from tests.documents.making import zipped
from tests.library import BRIDGE, FERRY, found, stock, write
from tests.servers.web import SiteServer


def names(entries):
    return [entry.name for entry in entries]


def test_a_document_is_known_by_its_origin(app, owner, tmp_path):
    assert names(stock(app, tmp_path, {"sub/ferry.md": FERRY}).added) == ["sub/ferry.md"]
    again = app.library.add(owner, [str(tmp_path / "sub" / ".." / "sub" / "ferry.md")])
    assert (again.added, names(again.unchanged)) == ([], ["sub/ferry.md"])
    assert names(stock(app, tmp_path, {"sub/ferry.md": BRIDGE}).added) == ["sub/ferry.md"]
    assert "Aldmoor" in app.library.text(owner, "sub/ferry.md")
    assert app.library.count(owner) == 1


def test_a_clash_of_names_gets_a_suffix(app, owner, tmp_path):
    folders = [write(tmp_path / f, {"notes.md": f"Notes of {f}."}) for f in "abc"]
    report = app.library.add(owner, folders)
    assert names(report.added) == ["notes.md", "notes (2).md", "notes (3).md"]


def test_bad_files_are_named_and_the_rest_are_added(app, owner, tmp_path):
    write(tmp_path, {"ferry.md": FERRY, "empty.txt": "", ".hidden": "x"})
    (tmp_path / "blob.bin").write_bytes(bytes(range(256)) * 9)
    report = app.library.add(owner, [str(tmp_path), str(tmp_path / "absent.pdf")])
    assert names(report.added) == ["ferry.md"]
    reasons = {skipped.name: skipped.reason for skipped in report.skipped}
    assert set(reasons) == {"blob.bin", "empty.txt", "absent.pdf"}
    assert "empty" in reasons["empty.txt"]
    assert "No such file" in reasons["absent.pdf"]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux file names")
def test_odd_entries_in_a_folder_neither_hang_nor_crash(app, owner, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / os.fsdecode(b"caf\xe9.txt")).write_text("The cafe opens at ten.")
    report = app.library.add(owner, [str(tmp_path)])
    assert (len(report.added), names(report.skipped)) == (1, ["pipe"])


def test_a_file_that_became_unreadable_keeps_its_old_text(app, owner, tmp_path):
    stock(app, tmp_path, {"ferry.md": FERRY})
    assert stock(app, tmp_path, {"ferry.md": ""}).skipped
    assert "12 crowns" in app.library.text(owner, "ferry.md")


def test_records_plain_or_compressed(app, owner, tmp_path):
    record = json.dumps({"_id": "d1", "title": "Kiln", "text": "It is fired on Fridays."})
    (tmp_path / "r.jsonl.gz").write_bytes(gzip.compress(f"{record}\nnot json\n{record}\n".encode()))
    report = app.library.add(owner, [str(tmp_path / "r.jsonl.gz")], records=True)
    assert (names(report.added), names(report.skipped)) == (["d1"], ["line 2", "line 3"])
    assert found(app, "kiln") == ["d1"]
    again = app.library.add(owner, [str(tmp_path / "r.jsonl.gz")], records=True)
    assert names(again.unchanged) == ["d1"]


def test_a_url_is_fetched_anew_each_time(open_app):
    with SiteServer() as site:
        app = open_app(**site.env())
        owner = app.accounts.owner()
        for hour in ("six", "seven"):
            url = site.page("/ferry", "Ferry", f"The ferry leaves at {hour}.")
            assert names(app.library.add(owner, [url]).added) == ["ferry"]
    assert "seven" in app.library.text(owner, "ferry")
    assert app.library.documents(owner)[0].url == url


def test_the_same_folder_added_twice_at_once_is_stored_once(open_app, tmp_path):
    apps, folder = [open_app(), open_app()], write(tmp_path, {"a.md": FERRY, "b.md": BRIDGE})
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda a: a.library.add(a.accounts.owner(), [folder]), apps))
    assert sorted(name for report in reports for name in names(report.added)) == ["a.md", "b.md"]


def test_remove_takes_all_or_none(app, owner, tmp_path):
    stock(app, tmp_path)
    with pytest.raises(NotFound, match="'typo'"):
        app.library.remove(owner, ["ferry.md", "typo"])
    assert app.library.count(owner) == 2
    with pytest.raises(BadInput, match="collection's name"):
        app.library.create_collection(owner, " ")


def test_uploads_replace_or_keep_both(app, owner):
    app.start_worker()

    def upload(text, **how):
        return app.library.wait(owner, app.library.upload(owner, [("n.md", text.encode())], **how))

    assert names(upload(FERRY).added) == names(upload(FERRY).unchanged) == ["n.md"]
    assert names(upload(BRIDGE, replace=True).added) == ["n.md"]
    assert names(upload(FERRY).added) == names(upload(FERRY).unchanged) == ["n (2).md"]
    assert "Aldmoor" in app.library.text(owner, "n.md")
    assert "empty" in upload("").skipped[0].reason
    [kept] = app.library.documents(owner, search="(2)")
    assert app.library.original(owner, kept.id)[2] == FERRY.encode()
    assert names(upload(FERRY, replace=True).added) == names(app.library.documents(owner))
    assert "Skerrow" in app.library.text(owner, "n.md")


def test_the_last_upload_wins_in_whatever_order_they_are_read(app, owner, monkeypatch):
    gates, library = defaultdict(threading.Event), app.library

    def read(data, *_, **__):
        assert gates[data.decode()].wait(60)
        return Document(blocks=[Block(data.decode())])

    def outcome(case, sent, order):
        """`sent` has a letter for each text, in capitals if it replaces."""
        name, texts = f"{case}.txt", [f"{case} {letter.lower()}" for letter in sent]
        events = [gates[text] for text in texts]
        jobs = [
            library.upload(owner, [(name, text.encode())], replace=letter.isupper())
            for letter, text in zip(sent, texts, strict=True)
        ]
        assert library.taken_names(owner, [(name, b"other")]) == [name]
        for place in order:
            events[place].set()
            assert not library.wait(owner, jobs[place]).skipped
            library.clear_uploads(owner)
        stored = names(library.documents(owner, search=case))
        return {each.removeprefix(case): library.text(owner, each)[-1] for each in stored}

    monkeypatch.setattr(intake, "read", read)
    monkeypatch.setattr("core.workflows.ingest.job.embed_pending", lambda *_: None)
    app.start_worker()
    for number, order in enumerate(permutations(range(3))):
        assert outcome(f"all{number}", "ABC", order) == {".txt": "c"}
        assert outcome(f"new{number}", "aBC", order) == {".txt": "c"}
        assert outcome(f"both{number}", "ABc", order) == {".txt": "b", " (2).txt": "c"}


def test_a_retried_older_version_leaves_the_newer_in_place(app, owner):
    app.start_worker()
    locked, library = (ROOT / "fixtures/documents/pension-statement.pdf").read_bytes(), app.library
    newer = (ROOT / "fixtures/documents/ferry-conditions.pdf").read_bytes()
    for data in (locked, newer):
        archive = [("a.zip", zipped({"p.pdf": data}))]
        library.wait(owner, library.upload(owner, archive, replace=True))
    assert library.taken_names(owner, [("a.zip", zipped({"b.md": BRIDGE}))]) == ["a.zip"]
    [older] = [each for each in library.uploads(owner) if each.needs_password]
    report = library.wait(owner, library.retry(owner, older.id, "heron-2291"))
    assert (report.added, names(report.unchanged)) == ([], ["a.zip/p.pdf"])
    [document] = library.documents(owner)
    assert library.original(owner, document.id)[2] == newer


def test_an_unexpected_error_costs_only_its_file(app, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "language_of", lambda text: {False: "en"}["Aldmoor" in text])
    report = stock(app, tmp_path, {"a.md": BRIDGE, "b.md": FERRY})
    assert (names(report.skipped), names(report.added)) == (["a.md"], ["b.md"])


def test_each_file_of_an_archive_is_a_document(app, owner, tmp_path):
    path = tmp_path / "a.zip"
    path.write_bytes(zipped({"d/f.md": FERRY, "in.zip": zipped({"b.md": BRIDGE}), "e.txt": ""}))
    report = app.library.add(owner, [str(path)])
    assert names(report.added) == ["a.zip/d/f.md", "a.zip/in.zip/b.md"]
    assert names(report.skipped) == ["a.zip/e.txt"]
    path.write_bytes(zipped({"d/f.md": FERRY}))
    assert names(app.library.add(owner, [str(path)]).unchanged) == ["a.zip/d/f.md"]
    assert names(app.library.documents(owner)) == ["a.zip/d/f.md"]


def test_an_uploaded_archive_becomes_an_upload_for_each_file(app, owner):
    app.start_worker()
    locked = (ROOT / "fixtures/documents/pension-statement.pdf").read_bytes()
    files = [("a.zip", zipped({"f.md": FERRY, "p.pdf": locked})), ("none.zip", zipped({}))]
    report = app.library.wait(owner, app.library.upload(owner, files))
    assert names(report.added) == ["a.zip/f.md"]
    assert names(report.skipped) == ["none.zip", "a.zip/p.pdf"]
    [waiting] = [upload for upload in app.library.uploads(owner) if upload.needs_password]
    job = app.library.retry(owner, waiting.id, "heron-2291")
    assert names(app.library.wait(owner, job).added) == ["a.zip/p.pdf"]


def test_an_archive_asks_for_its_password_however_many_other_faults_it_has(app, owner):
    app.start_worker()
    data = bytearray(zipped({f"{n}.zip": zipped({}) for n in range(21)} | {"f.md": FERRY}))
    data[data.rindex(b"PK\x01\x02") + 8] |= 1  # The last file's flag for encryption.
    app.library.wait(owner, app.library.upload(owner, [("a.zip", bytes(data))]))
    [upload] = app.library.uploads(owner)
    assert upload.needs_password and upload.reason.endswith("And 2 more.")


def test_a_stopped_upload_leaves_each_file_to_be_tried_again(app, owner, monkeypatch):
    app.start_worker()
    begun, stopped, left = threading.Event(), threading.Event(), threading.Event()
    start_reading = uploads.start_reading

    def late(db, upload_id):
        begun.set()
        stopped.wait(60)
        try:
            start_reading(db, upload_id)
        finally:
            left.set()

    monkeypatch.setattr(uploads, "start_reading", late)
    job = app.library.upload(owner, [("f.md", FERRY.encode())])
    assert begun.wait(60)
    app.chat.stop(owner, job)
    stopped.set()
    assert left.wait(60)
    assert [upload.state for upload in app.library.uploads(owner)] == ["failed"]
    assert names(app.library.wait(owner, app.library.retry_failed(owner)).added) == ["f.md"]


def test_each_awkward_file_is_found_by_its_question(app, owner):
    folder = ROOT / "fixtures/documents"
    cases = list(map(json.loads, (folder / "expected.jsonl").read_bytes().splitlines()))
    paths = [str(folder / case["file"]) for case in cases]
    report = app.library.add(owner, paths, password="heron-2291")
    assert names(report.skipped) == [case["file"] for case in cases if "refused" in case]
    for case in cases:
        if "query" in case:
            best = app.library.search(owner, case["query"])[0]
            assert (best.name, best.page) == (case["file"], case.get("page", best.page))


def test_sync_leaves_an_upload_that_replaced_its_file_and_follows_links(app, owner, tmp_path):
    folder = write(tmp_path / "s", {"k.md": FERRY, "other.md": "The kiln is fired on Fridays."})
    write(tmp_path, {"outside.md": "The dam is old."})
    (tmp_path / "s" / "link.md").symlink_to(tmp_path / "outside.md")
    next(app.library.sync(owner, folder))
    app.start_worker()
    app.library.wait(owner, app.library.upload(owner, [("k.md", BRIDGE.encode())], replace=True))
    for name in ("k.md", "link.md"):
        (tmp_path / "s" / name).unlink()
    assert next(app.library.sync(owner, folder)).removed == ["link.md"]
    assert "Aldmoor" in app.library.text(owner, "k.md")


def test_removing_the_last_document_of_a_file_erases_the_file(app, owner, db, tmp_path):
    stock(app, tmp_path, {"a.md": FERRY, "b.md": FERRY})
    app.library.remove(owner, ["a.md"])
    assert app.library.original(owner, app.library.documents(owner)[0].id)[2] == FERRY.encode()
    app.library.remove(owner, ["b.md"])
    assert db.rows("select id from originals") == []
