import uuid
from contextlib import ExitStack, closing

import pytest

from core.app import App
from tests.conftest import CACHE
from tests.library import BRIDGE, FERRY, stock

LEASES = {
    "north.md": "# North shed\n\nThe rent is 400 crowns a month. Pets are allowed in the yard.",
    "south|[2].md": "# South shed\n\nThe rent is 650 crowns a month. Smoking is forbidden.",
    "picnic.md": "# Picnic\n\nThe picnic is held beside the lake in June.",
}


@pytest.fixture(scope="package")
def stocked(new_database, tmp_path_factory):
    env = {"SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")), **CACHE}
    env["DATABASE_URL"] = new_database()
    guide = "# Town guide\n\nThe Aldmoor Bridge opened in 1934."
    with closing(App.open(env)) as app:
        for name, files in {
            "default": {"ferry.md": FERRY, "bridge.md": BRIDGE},
            "rivals": {"bridge.md": BRIDGE, "guide.md": guide},
            "leases": LEASES,
        }.items():
            stock(app, tmp_path_factory.mktemp(uuid.uuid4().hex), files, name)
    return env


@pytest.fixture
def library(stocked):
    """Opens the shared library with more settings."""
    with ExitStack() as opened:
        yield lambda **more: opened.enter_context(closing(App.open(stocked | more)))
