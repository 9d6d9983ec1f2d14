"""What a removal leaves is listed on the Documents page, and can be purged there."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from tests.data.team import LIGHTHOUSE, LIT, SECRET
from tests.library import ask, stock


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


def test_a_removed_document_is_purged_from_its_answer(visitor, site, tmp_path):
    page = visitor.page
    without_a_model = {k: v for k, v in site.env.items() if not k.startswith("LLM_")}
    with closing(App.open(without_a_model)) as app:
        stock(app, tmp_path, {SECRET: LIGHTHOUSE}, "lights")
        assert "Ozymund" in ask(app, LIT, thread_id="lights", collection="lights").text
        visitor.open("/documents?collection=lights")
        visitor.button(f"Remove {SECRET}").click()
        expect(visitor.dialog).to_contain_text("keep the passages they cited")
        visitor.button("Remove").click()
        expect(page.get_by_text(f"In thread “{LIT}”")).to_be_visible()
        visitor.button(f"Purge {SECRET}").click()
        visitor.dialog.get_by_role("button", name="Purge", exact=True).click()
        expect(visitor.button(f"Purge {SECRET}")).to_have_count(0)
        visitor.open("/ask?thread=lights")
        expect(visitor.answers).to_contain_text("This was purged")
        expect(page.locator("body")).not_to_contain_text("Ozymund")
        app.chat.delete(app.accounts.owner(), "lights")
        app.library.delete_collection(app.accounts.owner(), "lights")
