import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.errors import BadInput, NotFound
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
