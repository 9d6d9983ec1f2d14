"""A disk that is really full: a small file system in memory, mounted in the test's own folder."""

import shutil
import subprocess
from contextlib import suppress

import pytest

from core.errors import Unavailable
from tests.faults.site import Site, own_postgres
from tests.faults.traffic import UPLOADS
from tests.waiting import eventually

pytestmark = pytest.mark.live

_READING = "select from jobs where kind = 'index' and running"


class Disk:
    def __init__(self, stack, folder, megabytes):
        self.folder, self._ballast = folder, folder / "ballast"
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)

    def fill(self):
        with suppress(OSError), self._ballast.open("ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**20))
        assert shutil.disk_usage(self.folder).free < 2**16

    def make_room(self):
        self._ballast.unlink()


def names_the_disk(refusal):
    return refusal["code"] == "unavailable" and "disk" in refusal["message"]


def test_a_full_disk_under_postgres(stack, tmp_path_factory):
    disk = Disk(stack, tmp_path_factory.mktemp("disk"), 300)
    home = disk.folder / "home"
    own_postgres(stack, home)
    site = Site(stack, tmp_path_factory, {"SOURCEBOOK_HOME": str(home)})
    server, traffic = site.serve(), site.traffic

    def fill_in_mid_run():
        site.provider.flowing.clear()
        sent = [traffic.send(kind) for kind in ("ask", "research", "explain")]
        sent.append(traffic.upload(files=30, paragraphs=10))
        eventually(lambda: all(each.acknowledged for each in sent))
        disk.fill()
        site.provider.flowing.set()

    # First the tables cannot grow.
    fill_in_mid_run()
    refused = traffic.upload(padding=2**20).wait().refusal
    assert names_the_disk(refused), refused
    added = server.command("add", str(_large_file(tmp_path_factory)))
    assert added.returncode == 1 and "disk that holds the database is full" in added.stderr
    assert traffic.client.get("/api/threads").is_success
    # Longer than the four attempts that a job gets.
    attempts = "select from jobs where kind = 'index' and attempts > 5"
    eventually(lambda: site.db.rows(attempts) or not site.db.rows(_READING), 300)
    disk.make_room()
    site.assert_nothing_lost()

    # Then its write-ahead log cannot, and Postgres dies.
    fill_in_mid_run()
    with suppress(Unavailable):
        site.db.run("select pg_logical_emit_message(false, '', repeat('x', 100000000), true)")
    eventually(lambda: "disk that holds the database is full" in server.output)
    assert site.health() == 503
    listed = server.command("list")
    assert listed.returncode == 1 and "disk that holds the database is full" in listed.stderr
    disk.make_room()
    site.assert_nothing_lost(from_the_start=True)


def _large_file(folders):
    file = folders.mktemp("files") / "large.txt"
    file.write_text("The ferry leaves at six." + "\n" * 2**20)
    return file


def test_a_full_disk_under_the_indexes_and_temporary_files(stack, tmp_path_factory, database_url):
    disk = Disk(stack, tmp_path_factory.mktemp("disk"), 200)
    site = Site(stack, tmp_path_factory, {"DATABASE_URL": database_url})
    (disk.folder / "tmp").mkdir()
    site.serve(SOURCEBOOK_HOME=str(disk.folder / "home"), TMPDIR=str(disk.folder / "tmp"))
    traffic = site.traffic

    def search(collection):
        return traffic.client.post("/api/search", json={"query": "mill", "collection": collection})

    # With no index yet, and then with one that is behind.
    for has_index in (False, True):
        disk.fill()
        # An upload of over a megabyte passes through a temporary file.
        assert names_the_disk(traffic.upload(padding=2**21).wait().refusal)
        assert traffic.upload(wait=True).wait().acknowledged
        assert names_the_disk(search(UPLOADS).json()["error"])
        assert search("default").is_success == has_index
        result = traffic.ask(may_fail=True).wait().events[-1]
        assert result["status"] == "answered" if has_index else "disk" in result["error"]
        disk.make_room()
        site.assert_nothing_lost()
