"""Redoing an answer, its versions, and what becomes of its document."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from core.types import Question
from tests.browser.driver import DESKTOP, PHONE
from tests.browser.writer import QUESTION
from tests.library import FERRY, stock


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


@pytest.fixture
def app(site, tmp_path):
    with closing(App.open(site.env)) as app:
        stock(app, tmp_path, {"ferry.md": FERRY, "other.md": "Gulls nest in May."}, "versions")
        yield app
        app.erasing.collection(app.accounts.owner(), "versions")


def test_a_stopped_redo_loses_nothing_and_versions_come_back(visitor, writer, hold, app, tmp_path):
    page, writer.answer_calls = visitor.page, []

    visitor.open("/ask")
    for text in ("It leaves at six [1].", "It returns at nine [1]."):
        writer.reply(text)
        visitor.ask(QUESTION)
    writer.reply("A fragment [1]. It never ends.", hold=hold, hold_after=4)
    visitor.button("Edit").first.click()
    visitor.dialog.get_by_label("Question").fill("When is the first Skerrow ferry?")
    visitor.dialog.get_by_role("button", name="Send").click()
    expect(visitor.draft).to_contain_text("A fragment")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("The earlier answer stays")).to_be_in_viewport()
    expect(visitor.answers).to_contain_text(["at six", "at nine"])

    visitor.button("Next version").click()
    expect(visitor.answers).to_contain_text(["A fragment"])
    page.reload()
    expect(visitor.button("Use this version")).to_be_in_viewport()
    visitor.button("Use this version").click()
    expect(visitor.threads).to_contain_text("When is the first Skerrow ferry?")
    expect(visitor.button("Use this version")).to_have_count(0)
    page.set_viewport_size(PHONE)
    page.reload()
    visitor.button("Previous version").click()
    expect(visitor.answers).to_contain_text(["at six", "at nine"])
    for control in page.locator(".st-key-options :is(button, input)").all():
        expect(control).to_be_in_viewport(ratio=0.9)
    visitor.button("Use this version").click()
    expect(visitor.button("Use this version")).to_have_count(0)
    page.set_viewport_size(DESKTOP)
    visitor.button("Next version").click()
    page.locator(".sb-version").get_by_role("button", name="Delete").click()
    visitor.dialog.get_by_role("button", name="Delete").click()
    expect(visitor.answers).to_contain_text(["at six", "at nine"])
    expect(page.locator(".sb-pager")).to_have_count(0)

    visitor.button("Export").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").first.click()
    assert download.value.suggested_filename.endswith(".md")

    writer.reply("It leaves at six [1].")
    owner = app.accounts.owner()
    asked = Question(
        text=QUESTION, collection="versions", scope="documents", documents=["ferry.md"]
    )
    thread_id = app.chat.ask(owner, asked).thread_id
    stock(app, tmp_path, {"ferry.md": FERRY.replace("six", "seven")}, "versions")
    visitor.open(f"/ask?thread={thread_id}")
    card = visitor.open_citation(visitor.answers.first)
    expect(card).to_contain_text("from an earlier version")
    expect(card.get_by_role("link")).to_have_text(["Open the current version"])
    page.goto("/api/documents/987654/original")
    expect(page.get_by_role("heading")).to_have_text("This link does not work")
