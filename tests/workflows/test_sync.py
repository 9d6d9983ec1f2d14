import errno
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.library import BRIDGE, FERRY, found, write


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "notes", {"ferry.md": FERRY, "keep.txt": "Keep me.", "old/bridge.md": BRIDGE})
    return tmp_path / "notes"


@pytest.fixture
def sync(app, owner, folder):
    def once(**options):
        [report] = app.library.sync(owner, str(folder), **options)
        return report

    assert len(once().added) == 3
    return once


def test_additions_changes_and_deletions_and_nothing_from_elsewhere(app, owner, folder, sync):
    app.library.add(owner, [write(folder.with_name("notes-2"), {"other.txt": "Elsewhere."})])
    records = folder / "records.jsonl"
    records.write_text('{"_id": "r1", "text": "A record."}')
    app.library.add(owner, [str(records)], records=True)
    records.unlink()
    (folder / "ferry.md").unlink()
    write(folder, {"keep.txt": "Puffins nest here.", "new.txt": "New."})
    report = sync()
    assert sorted(each.name for each in report.added) == ["keep.txt", "new.txt"]
    assert report.removed == ["ferry.md"]
    assert "ferry.md" not in found(app, "Skerrow ferry")
    assert {"other.txt", "r1", "old/bridge.md"} < set(app.library.names(owner))


def test_a_missing_or_empty_folder_deletes_nothing(app, owner, folder, sync):
    shutil.rmtree(folder)
    assert "missing" in sync(prune=True).skipped[0].reason
    write(folder, {".DS_Store": "x"})
    assert "empty" in sync(prune=True).skipped[0].reason
    assert app.library.count(owner) == 3


def test_a_subfolder_in_doubt_is_kept_until_pruned(folder, sync, monkeypatch):
    (folder / "old/bridge.md").unlink()
    assert "empty" in sync().kept[0].reason
    listing = Path.iterdir

    def refusing(path):
        if path.name == "old":
            raise PermissionError(errno.EACCES, "Permission denied")
        return listing(path)

    # Permissions would not stop a test that runs as root.
    with monkeypatch.context() as patch:
        patch.setattr(Path, "iterdir", refusing)
        assert "unreadable" in sync(prune=True).kept[0].reason
    (folder / "old").rmdir()
    assert "missing" in sync().kept[0].reason
    assert sync(prune=True).removed == ["old/bridge.md"]


def test_a_renamed_subfolder_leaves_no_copies(app, owner, folder, sync):
    (folder / "old").rename(folder / "new")
    assert sync().removed == ["old/bridge.md"]
    assert "new/bridge.md" in app.library.names(owner)


def test_a_file_that_fails_to_read_keeps_its_document(app, owner, folder, sync):
    (folder / "ferry.md").write_bytes(b"")
    report = sync()
    assert ([each.name for each in report.skipped], report.removed) == (["ferry.md"], [])
    assert "Skerrow" in app.library.text(owner, "ferry.md")


def test_the_members_of_an_archive_are_followed(app, owner, folder, sync):
    def pack(**members):
        with zipfile.ZipFile(folder / "box.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(f"{name}.txt", text)

    pack(a="Alder.", b="Birch.", c="Cedar.")
    assert len(sync().added) == 3
    pack(a="Alder.", b="")
    [gone] = sync().removed
    assert gone.endswith("c.txt")
    (folder / "box.zip").write_bytes(b"PK\x03\x04 cut off")
    assert sync().removed == []
    assert app.library.count(owner) == 5
    (folder / "box.zip").unlink()
    assert len(sync().removed) == 2


def test_watching_reads_only_what_changed(app, owner, folder):
    (folder / "empty.txt").touch()
    passes = app.library.sync(owner, str(folder), every=0)
    assert len(next(passes).skipped) == 1
    quiet = next(passes)
    assert (quiet.added, quiet.skipped, quiet.removed) == ([], [], [])
    write(folder, {"empty.txt": "Filled at last."})
    (folder / "keep.txt").unlink()
    report = next(passes)
    assert ([each.name for each in report.added], report.removed) == (["empty.txt"], ["keep.txt"])
