"""A restore that meets a disk which is really full."""

import os
from contextlib import closing

import pytest

from core.app import App
from core.app.backup import back_up, restore
from core.errors import Unavailable
from tests.conftest import CACHE
from tests.faults.site import own_postgres
from tests.faults.test_disk import Disk
from tests.library import found, stock

pytestmark = pytest.mark.live


@pytest.mark.parametrize("megabytes", [2, 80], ids=["no room", "too little room"])
def test_it_names_the_disk_and_works_once_there_is_room(
    stack, app, owner, env, tmp_path, tmp_path_factory, megabytes
):
    stock(app, tmp_path / "files")
    large = app.context.originals.put(owner.id, os.urandom(megabytes * 2**20), "text/plain")
    app.context.db.run("update documents set original_id = %s where name = 'ferry.md'", large)
    back_up(tmp_path / "b", env)
    disk = Disk(stack, tmp_path_factory.mktemp("disk"), 400)
    own_postgres(stack, disk.folder / "home")
    there = {"SOURCEBOOK_HOME": str(disk.folder / "home"), **CACHE}

    def fill(task, done, total):
        if (task, done) == ("Restoring originals", 0):
            disk.fill()
            if megabytes > 2:
                # Room for the file once, but Postgres also writes it to its log.
                os.truncate(disk._ballast, disk._ballast.stat().st_size - megabytes * 2**20)

    with pytest.raises(Unavailable, match=r"Nothing was restored.*disk.* is full"):
        restore(tmp_path / "b", there, fill)
    disk.make_room()
    assert restore(tmp_path / "b", there).documents == 2
    with closing(App.open(there)) as restored:
        assert found(restored, "ferry")[0] == "ferry.md"
