"""The Research page from question to export, with a stand-in model."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from core.config import ROOT
from tests.browser.driver import PHONE
from tests.library import BRIDGE, FERRY
from tests.researching import columns_of, script, stage_of
from tests.servers.models import Scripted, prompt_of

PLAN = ["When does the Skerrow ferry leave?", "Who owns it?", "When did the Aldmoor Bridge open?"]
FARE = "What does an adult ticket for the ferry cost?"
LEAVES = "The Skerrow ferry leaves the harbour at six every morning."
OPENED = "The Aldmoor Bridge opened in 1932."


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


def cited(prompt, sentence, found_by=None):
    """The sentence with the number that the prompt gives to its source."""
    before, found, _ = prompt.rpartition(found_by or sentence)
    if not found:
        return "The sources do not say."
    return f"{sentence[:-1]} [{re.findall(r'<source[^0-9]*([0-9]+)', before)[-1]}]."


def script_findings(writer, hold):
    """The part on fares is wrong, and waits for `hold`."""

    def finding(request):
        prompt = prompt_of(request)
        if prompt.endswith(FARE):
            wrong = cited(prompt, "An adult ticket for the ferry costs 15 crowns.", "12 crowns")
            return Scripted(wrong, hold=hold)
        return cited(prompt, OPENED if prompt.endswith(PLAN[2]) else LEAVES)

    written = dict.fromkeys(["finding", "other"], finding)
    script(writer, PLAN, **written)


@pytest.fixture
def visitor(visitor, writer, hold):
    writer.answer_calls = []
    script_findings(writer, hold)
    yield visitor
    writer.responder = None
    for thread in visitor.api("GET", "threads").json():
        assert visitor.api("DELETE", f"threads/{thread['id']}").ok
    names = "&".join(f"name={each['name']}" for each in visitor.api("GET", "documents").json())
    assert not names or visitor.api("DELETE", f"documents?{names}").ok


def downloaded(page, link):
    with page.expect_download() as started:
        link.click()
    return started.value.suggested_filename, Path(started.value.path()).read_text("utf-8-sig")


def test_from_a_question_to_an_exported_report(visitor, writer, hold):
    page = visitor.page
    fields = page.get_by_role("textbox", name="Sub-question")
    visitor.open("/research")
    page.get_by_role("radio", name="Documents").click()
    visitor.settle()
    visitor.attach({"ferry.md": FERRY.encode(), "bridge.md": BRIDGE.encode()})
    visitor.send("How do people cross the water?")
    expect(fields).to_have_count(3)
    page.reload()
    expect(fields.last).to_have_value(PLAN[2])
    assert len(writer.answer_calls) == 1
    estimate = page.locator(".sb-estimate")
    for_three = estimate.inner_text()
    page.get_by_role("button", name="Remove sub-question 2").click()
    expect(estimate).not_to_have_text(for_three, use_inner_text=True)
    page.get_by_role("button", name="Add a sub-question").click()
    expect(fields).to_have_count(3)
    fields.last.fill(FARE)
    page.get_by_role("button", name="Start research").click()

    expect(visitor.draft).to_contain_text("opened in 1932")
    page.reload()
    expect(visitor.draft.get_by_role("heading", level=3)).to_contain_text([PLAN[0], PLAN[2], FARE])
    page.get_by_text("Plan and steps · 3 sub-questions").click()
    expect(page.locator(".sb-trail li li").last).to_contain_text(f"your documents for {FARE}")
    hold.set()
    report = visitor.answers.first
    expect(report.locator(".sb-tally")).to_contain_text("3 of 4 claims supported, 1 contradicted")
    assert len({prompt_of(call) for call in writer.answer_calls}) == len(writer.answer_calls)
    expect(page.locator(".sb-cost")).to_contain_text(
        re.compile("Used: .* tokens.*Estimated: about")
    )
    expect(visitor.open_citation(report).locator("mark")).to_have_text([LEAVES])
    page.keyboard.press("Escape")

    visitor.button("Export").click()
    name, text = downloaded(page, page.get_by_role("link", name="Markdown"))
    assert name == "how-do-people-cross-the-water.md"
    assert "15 crowns" in text and "[Contradicted]" in text
    page.keyboard.press("Escape")
    visitor.button("Save as test case").click()
    expect(page.get_by_text("Saved as a test case")).to_be_visible()
    expect(visitor.ask("And when does it leave?")).to_contain_text("at six every morning")

    page.get_by_role("link", name=re.compile("Research$")).click()
    expect(page.get_by_role("navigation", name="Past reports")).to_be_visible()
    visitor.threads.get_by_role("link", name="How do people cross").click()
    expect(visitor.answers).to_have_count(2)
    assert "/research?thread=" in page.url
    visitor.button("Explain deeper").first.click()
    expect(page).to_have_url(re.compile(r"/explain\?thread="))


def test_a_grid_is_made_sorted_and_extended_after_a_restart(visitor, writer, site):
    page, rents = visitor.page, {"east.md": 90, "north.md": "1,200", "south.md": 650}
    files = {name: f"The rent is {rent} crowns.".encode() for name, rent in rents.items()}
    files["north.md"] += b" Pets are allowed in the yard."
    columns = page.get_by_role("textbox", name="Columns")
    rows = visitor.answers.locator("tbody tr")
    visitor.open("/research")
    page.get_by_role("radio", name="Grid").click()
    page.get_by_role("radio", name="Documents").click()
    visitor.settle()
    visitor.attach(
        files | {"locked.pdf": (ROOT / "fixtures/documents/pension-statement.pdf").read_bytes()}
    )
    visitor.send("What do the sheds cost?")
    expect(page.get_by_text("This file needs a password")).to_be_visible()
    visitor.submit_password("egret")
    expect(page.get_by_text("for this PDF is wrong")).to_be_visible()
    visitor.settle()
    writer.reply('{"columns": ["Rent"]}')
    visitor.submit_password("heron-2291")
    expect(columns).to_have_value("Rent")
    expect(page.locator(".st-key-plan")).to_contain_text("It reads 4 documents")

    too_many = "\n".join(f"Point {n}" for n in range(100))
    columns.fill(too_many)
    page.get_by_role("button", name="Start research").click()
    expect(page.get_by_text("The question was not sent")).to_be_visible()
    expect(page.get_by_role("alert").first).to_contain_text("this one has 100")
    expect(columns).to_have_value(too_many)
    columns.fill("Rent")
    columns.blur()
    expect(page.locator(".sb-estimate")).to_contain_text("4 model calls")
    page.get_by_role("button", name="Start research").click()
    expect(rows).to_contain_text(["90 crowns", "Does not say", "1,200 crowns", "650 crowns"])
    visitor.settle()
    for order in (["90", "650", "1,200"], ["1,200", "650", "90"]):
        visitor.button("Rent").click()
        expect(rows).to_contain_text([*order, "Does not say"])
    expect(visitor.open_citation(rows.first).locator("mark")).to_contain_text("1,200 crowns")

    site.restart()
    writer.answer_calls.clear()
    visitor.open(page.url)
    page.get_by_text("Add columns or documents").click()
    columns.fill("Rent\nPets")
    page.get_by_role("button", name="Fill in the grid").click()
    expect(rows.nth(2)).to_contain_text(re.compile("1,200 crowns.*allowed in the yard"))
    expect(visitor.answers).to_have_count(1)
    assert list(map(columns_of, writer.answer_calls)) == [["Pets"]] * 4
    _, table = downloaded(page, page.get_by_role("link", name="Table as CSV"))
    assert '"90 crowns","supported","The rent is 90 crowns."' in table
    visitor.ask("Which of these mention smoking?")
    visitor.button("Make a grid").click()
    expect(columns).to_have_value("smoking")


def test_a_failed_plan_is_taken_back_and_a_run_is_cancelled_on_a_phone(visitor, writer, hold):
    page, question = visitor.page, "What about the Skerrow ferry?"
    page.set_viewport_size(PHONE)
    visitor.open("/research")
    writer.reply("Bad key", status=401)
    visitor.send(question)
    expect(page.get_by_role("alert")).to_contain_text("No plan was made")
    visitor.button("Back").click()
    expect(visitor.question_box).to_have_value(question)
    visitor.question_box.press("Enter")
    expect(page.locator(".sb-estimate")).to_be_visible()
    plan_address = page.url

    writer.responder = lambda _: Scripted("Still looking", hold=hold)
    page.get_by_role("button", name="Start research").click()
    expect(page.locator(".sb-trail")).to_contain_text(f"Searched the web for {PLAN[0]}")
    page.goto(plan_address)
    page.get_by_role("button", name="Cancel").click()
    expect(visitor.answers.get_by_role("alert")).to_contain_text("You stopped this report")
    visitor.button("Try again").click()
    expect(page.get_by_role("textbox", name="Sub-question 2")).to_have_value(PLAN[1])
    assert [stage_of(call) for call in writer.answer_calls].count("plan") == 2

    page.goto("/research?plan=nonsense")
    expect(page.get_by_text("This plan is gone")).to_be_visible()
    page.get_by_role("navigation", name="Past reports").get_by_text(question).click()
    expect(visitor.questions).to_have_text(question)
