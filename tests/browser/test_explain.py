"""The Explain page, on a scripted model that is set up midway."""

import json
import threading
from contextlib import closing

from playwright.sync_api import expect

from core.app import App
from tests.browser.driver import PHONE
from tests.explain.scripted import RICH, Script
from tests.servers.models import Scripted
from tests.waiting import eventually

WRONG = "The planting cost $168,000."


def test_from_no_model_through_a_rejection_to_three_levels(visitor, site, model):
    page = visitor.page
    visitor.open("/explain")
    expect(page.get_by_text("LLM_PROVIDER")).to_be_visible()

    script = model.responder = Script()
    script.add("beginner", WRONG)
    with closing(App.open(site.env)) as app:
        app.setup.save(app.accounts.owner(), model.env())
    text = page.get_by_label("Text to explain")
    eventually(lambda: visitor.open("/explain") or text.count())
    text.fill("Trees seem to help.")
    visitor.button("Explain").click()
    expect(page.get_by_text("Add the full text")).to_be_visible()
    assert not script.asked

    visitor.button("Change the source").click()
    expect(text).to_have_value("Trees seem to help.")
    page.reload()
    expect(text).to_have_value("Trees seem to help.")
    text.fill("")
    text.blur()
    visitor.drop({"shade.md": RICH.encode()})
    expect(page.get_by_text("Estimate: 12 model calls")).to_be_visible()
    visitor.button("Explain").click()
    expect(page.get_by_role("alert")).to_contain_text("No explanation was delivered")
    expect(page.locator(".sb-claims").first.locator("tbody tr")).to_contain_text([WRONG])
    expect(page.get_by_role("tab")).to_have_count(0)

    visitor.button("Change the source").click()
    expect(text).to_be_visible()
    page.reload()
    expect(page.get_by_text("1. shade.md")).to_be_visible()
    expect(page.get_by_text("Estimate: 12 model calls")).to_be_visible()
    page.go_back()

    script.reset()
    release = threading.Event()
    script.replies["review"] = Scripted(json.dumps(script.replies["review"]), hold=release)
    visitor.button("Revise and check again").click()
    expect(page.get_by_text("Reviewing accuracy")).to_be_visible()
    visitor.button("Stop").click()
    expect(visitor.button("Run to the end")).to_be_visible()
    release.set()
    visitor.button("Run to the end").click()
    expect(page.get_by_role("article", name="Beginner")).to_contain_text("Reading grade")
    page.get_by_role("tab", name="Side by side").click()
    expect(page.get_by_role("article")).to_have_count(3)
    page.get_by_text("Shaded stops were about 3 °C cooler.").first.click()
    expect(visitor.panel.locator("mark")).to_contain_text(["3.1 °C cooler on average"])
    page.keyboard.press("Escape")

    page.set_viewport_size(PHONE)
    page.reload()
    visitor.button("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert "Advanced: Shade" in download.value.path().read_text("utf-8")
    visitor.button("All explainers").click()
    rows = page.get_by_role("list", name="Past explainers").get_by_role("listitem")
    expect(rows).to_contain_text(["Approved", "Rejected", "Source rejected"])
    assert script.asked["correct beginner"] == script.asked["judge"] == 1
