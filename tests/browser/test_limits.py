"""What the picker shows is what is searched, whichever way a question is sent."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from tests.library import BRIDGE, FERRY, stock
from tests.researching import script
from tests.waiting import eventually

LEAVES = "When does the Skerrow ferry leave?"


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


@pytest.fixture
def app(site, tmp_path, writer):
    writer.answer_calls, responder = [], writer.responder
    script(writer, other=lambda _: "It leaves at six [1].")
    with closing(App.open(site.env)) as app:
        files = {"ferry.md": FERRY, "bridge.md": BRIDGE, "old.md": FERRY.replace("six", "ten")}
        stock(app, tmp_path, files, "limited")
        yield app
        app.library.delete_collection(app.accounts.owner(), "limited", purge=True)
    writer.responder = responder


def test_limits_hold_through_every_way_of_asking(visitor, app):
    page, limits = visitor.page, visitor.page.locator(".stMain .sb-limits")

    def shows(*labels):
        for label in labels:
            expect(page.get_by_role("button", name=label)).to_be_visible()
        visitor.settle()

    def turns():
        [thread, *_] = app.chat.threads(app.accounts.owner(), limit=1)
        return app.chat.thread(app.accounts.owner(), thread.id).turns

    def answered_after(act):
        before = {turn.id for turn in turns()}
        act()
        latest = eventually(lambda: [turn for turn in turns() if turn.id not in before])[0]
        expect(page.locator(f".st-key-actions-{latest.id}")).to_be_visible()
        visitor.settle()
        return {source.name for source in latest.answer.sources}

    visitor.open("/")
    visitor.choose("Collection", "limited")
    visitor.settle()
    visitor.send(LEAVES)
    expect(visitor.answers).to_have_count(1)
    assert "old.md" in {source.name for source in turns()[0].answer.sources}

    page.get_by_role("radio", name="Both").click()
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Only these sites").fill("ferry.example")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Filters (1)").click()
    page.get_by_role("button", name="All documents").click()
    visitor.choose("Ask only these documents", "ferry.md")
    expect(page.get_by_role("dialog", name="1 document")).to_be_visible()
    page.reload()
    shows("1 document", "Filters (1)")

    def edit():
        visitor.button("Edit").first.click()
        expect(visitor.dialog).to_contain_text("Limited to ferry.md")
        visitor.dialog.get_by_role("button", name="Send").click()

    for act in (
        visitor.button("Regenerate").click,
        page.locator(".sb-suggestions button").first.click,
        edit,
        lambda: visitor.send(LEAVES),
    ):
        assert answered_after(act) == {"ferry.md", "https://ferry.example/times"}
    expect(limits).to_have_text(["Limited to ferry.md; web pages from ferry.example."] * 2)

    app.library.remove(app.accounts.owner(), ["ferry.md"], "limited")
    visitor.send(LEAVES)
    expect(page.get_by_role("alert")).to_contain_text("ferry.md, which has been removed")
    visitor.button("Search all documents").click()
    shows("All documents")

    visitor.open("/research")
    visitor.choose("Collection", "limited")
    visitor.settle()
    visitor.attach({"pier.txt": b"The pier is 90 metres long."})
    visitor.send("How long is the pier?")
    expect(page.locator(".sb-estimate")).to_be_visible()
    page.reload()
    visitor.button("Back").click()
    shows("1 document")
    page.reload()
    page.get_by_role("button", name="1 document").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("pier.txt")
