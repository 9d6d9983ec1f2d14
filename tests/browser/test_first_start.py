"""A server answers while its models download."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from core.config import Settings
from tests.browser.driver import PASSWORD
from tests.library import stock
from tests.servers.hub import HubServer
from tests.servers.sourcebook import Served

MODEL = Settings().embedding_model


@pytest.fixture(scope="module")
def hub():
    with HubServer(MODEL) as server:
        server.refusing = True
        yield server


@pytest.fixture(scope="module")
def site(hub, new_database, tmp_path_factory):
    env = hub.env(tmp_path_factory.mktemp("hub")) | {
        "SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")),
        "DATABASE_URL": new_database(),
        "ACCESS_PASSWORD": PASSWORD,
        "EMBEDDING_MODEL": MODEL,
    }
    # The hub's client reads its variables when it is imported.
    with Served(env, cold=True) as server:
        yield server


def test_a_question_waits_in_view_for_a_model_that_is_on_its_way(visitor, site, hub, tmp_path):
    with closing(App.open(site.env)) as app:
        stock(app, tmp_path)
    page, downloading = visitor.page, f"Downloading the model {MODEL}"
    visitor.open("/")
    expect(page.get_by_role("alert")).to_contain_text(f"{MODEL} could not be loaded")
    hub.refusing = False
    hub.open.clear()
    visitor.button("Try again").click()
    expect(page.get_by_role("progressbar", name=downloading)).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    visitor.send("When did the Aldmoor Bridge open?")
    expect(page.locator(".sb-working", has_text=downloading)).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("You stopped this answer")).to_be_visible()
    visitor.settle()

    visitor.send("Who designed the Aldmoor Bridge?")
    expect(page.locator(".sb-working", has_text=downloading)).to_be_visible()
    hub.open.set()
    expect(visitor.answers.last).to_contain_text("Tova Lindqvist")
    assert hub.downloads.count("onnx/model_quantized.onnx") == 1
    visitor.open("/")
    expect(page.get_by_text(re.compile("local models ready|model is not ready"))).to_have_count(0)
