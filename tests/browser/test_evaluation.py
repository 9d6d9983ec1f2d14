"""The Evaluation page, on a small collection."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from tests.library import write

MARKUP = "<img src=//pictures.invalid/a.png> **bold**"
FAILING = f"Who built the Skerrow ferry? {MARKUP}"
DOCUMENTS = {
    "ferry.md": "The Skerrow ferry leaves at six.",
    "bridge.md": "The Harbour Bridge opened in 1932.",
}
CASES = f"""question,facts,documents
When did the Harbour Bridge open?,1932,bridge.md
{FAILING},Alder Yard,ferry.md
""".encode()


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


@pytest.fixture
def collection(site, tmp_path):
    write(tmp_path, DOCUMENTS)
    with closing(App.open(site.env)) as app:
        owner = app.accounts.owner()
        app.library.add(owner, [str(tmp_path)], "isles")
        yield "isles"
        app.library.delete_collection(owner, "isles")


def test_an_evaluation_runs_and_a_failed_case_opens(visitor, collection):
    page = visitor.page
    visitor.open("/evaluation")
    expect(visitor.button("Run the first evaluation")).to_be_visible()

    page.get_by_role("link", name="Test cases").click()
    visitor.choose("Collection", collection)
    expect(page.get_by_role("heading", name="No test cases yet")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    visitor.drop({"cases.csv": CASES})
    visitor.button("Import the file").click()
    page.get_by_role("link", name="Run these").click()
    page.get_by_role("button", name="Retriever").click()
    expect(page.get_by_text("2 cases · 5 settings")).to_be_visible()
    page.get_by_role("button", name="Start the run").click()

    expect(page.get_by_role("list", name="Headline figures")).to_contain_text("50%")
    expect(page.get_by_role("table", name="Retriever")).to_contain_text("Within noise")
    charts = page.get_by_test_id("stVegaLiteChart")
    expect(charts).to_have_count(3)
    cell = charts.last.locator(".mark-rect.role-mark path[aria-label*='Who built']").first
    cell.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(MARKUP)
    cell.click()
    expect(visitor.questions).to_have_text(FAILING)

    page.get_by_role("link", name="Back to the run").click()
    visitor.button("Export").click()
    export = page.get_by_role("link", name="JSON").get_attribute("href")
    page.keyboard.press("Escape")
    assert FAILING in json.dumps(page.request.get(export).json())
    failed = page.get_by_role("list", name="Cases").get_by_role("link")
    expect(failed).to_have_text([FAILING])
    failed.click()
    expect(page.get_by_role("table", name="Expected facts")).to_contain_text("Alder YardNo")
    passages = page.get_by_role("region", name="Passages found")
    expect(passages.locator("details[open]")).to_contain_text("leaves at six")
