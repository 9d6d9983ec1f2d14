"""Sharing an answer and following a digest, as a person does."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from tests.browser.driver import PHONE, Visitor
from tests.digests.test_news import QUESTION, WINTER, report
from tests.library import ask, stock


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


@pytest.fixture
def served_app(site, writer):
    writer.answer_calls = []
    with closing(App.open(site.env)) as app:
        yield app
        app.erasing.collection(app.accounts.owner(), "skerrow")


def test_a_stranger_reads_a_link_until_it_is_revoked(
    visitor, browser, served_app, writer, tmp_path
):
    stock(served_app, tmp_path, collection="skerrow")
    writer.reply("The bridge opened in 1932 [1].")
    answer = ask(served_app, "When did the Aldmoor Bridge open?", collection="skerrow")
    visitor.open(f"/ask?thread={answer.thread_id}")
    visitor.button("Share").click()
    visitor.button("Create link").click()
    address = visitor.dialog.locator("code").inner_text()

    with closing(Visitor(browser, visitor.url, viewport=PHONE)) as reader:
        reader.page.goto(address)
        reader.page.get_by_role("link", name="[1]").first.click()
        expect(reader.page.locator("blockquote:has(:target)")).to_contain_text("Tova Lindqvist")
        assert reader.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        visitor.button("Revoke link").click()
        expect(visitor.button("Create link")).to_be_visible()
        assert reader.page.reload().status == 404 and reader.outside == []
    served_app.chat.delete(served_app.accounts.owner(), answer.thread_id)


def test_a_digest_is_made_run_and_deleted(visitor, served_app, writer, tmp_path):
    stock(served_app, tmp_path, {"winter.md": WINTER}, "skerrow")
    writer.reply(report((1, "From November a ticket costs 15 crowns.")))
    page = visitor.page
    visitor.open("/digests")
    visitor.button("New digest").click()
    visitor.dialog.get_by_label("Question").fill(QUESTION)
    visitor.choose("Search", "Documents")
    visitor.settle()
    visitor.choose("Collection", "skerrow")
    visitor.settle()
    visitor.button("Create").click()
    runs = page.locator(".sb-run")
    expect(runs).to_contain_text(["New: 1 claim and 1 source"])
    expect(visitor.open_citation(runs.first)).to_contain_text("15 crowns")
    page.keyboard.press("Escape")
    visitor.button("Run now").click()
    expect(runs).to_contain_text(["Nothing new", "15 crowns"])
    owner, digests = served_app.accounts.owner(), served_app.digests
    for schedule in ("weekly fri 17:37", "0 6 1,15 * *"):
        digests.change(
            owner, digests.listing(owner)[0].id, schedule=schedule, time_zone="Asia/Tokyo"
        )
        before = digests.listing(owner)
        page.reload()
        visitor.button("Schedule").click()
        visitor.button("Save").click()
        expect(visitor.dialog).to_have_count(0)
        assert digests.listing(owner) == before
    visitor.button("Delete").click()
    visitor.dialog.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No digests yet")).to_be_visible()
