"""Streamed answers, from a loopback model and a loopback search service."""

import pytest
from playwright.sync_api import expect

from tests.browser.writer import FOLLOW_UPS, QUESTION
from tests.servers.models import KEY


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


@pytest.fixture
def tavily(harbour_web):
    return harbour_web


@pytest.fixture
def visitor(visitor, writer):
    writer.answer_calls = []
    visitor.open("/ask")
    return visitor


def test_a_refresh_or_a_click_mid_stream_neither_loses_the_answer_nor_pays_twice(
    visitor, writer, hold
):
    page = visitor.page
    writer.reply(chunks=["It leaves at six [1]. It ", "returns at nine [2]."], hold=hold)
    visitor.send(QUESTION)
    expect(visitor.draft).to_contain_text("It leaves at six")
    expect(page.locator(".sb-tile")).to_have_count(2)

    page.reload()
    expect(visitor.draft).to_contain_text("It leaves at six")
    visitor.send("And back?")
    expect(page.get_by_role("alert")).to_contain_text("The question was not sent")
    expect(visitor.question_box).to_have_value("And back?")
    page.get_by_role("link", name="Documents").click()
    expect(page.get_by_role("heading", name="No documents yet")).to_be_visible()
    visitor.threads.get_by_role("link").first.click()
    expect(visitor.open_citation(visitor.draft)).to_contain_text("The Skerrow ferry leaves")

    hold.set()
    expect(visitor.answers).to_contain_text("returns at nine")
    expect(visitor.questions).to_have_count(1)
    expect(visitor.panel).to_be_visible()
    assert len(writer.answer_calls) == 1


def test_marks_follow_the_stream_and_open_their_evidence(visitor, writer, hold):
    page, first = visitor.page, "The Skerrow ferry leaves at six. Penguins "
    # The check runs behind the stream, and its verdicts go out between tokens.
    chunks = [first, *["really "] * 12, "steer it [1]."]
    writer.reply(chunks=chunks, delay=0.2, hold=hold, hold_after=len(chunks) - 1)
    visitor.send(QUESTION)
    expect(visitor.draft.get_by_role("button", name="Supported")).to_be_visible()
    hold.set()
    tally = visitor.answers.locator(".sb-tally")
    expect(tally).to_contain_text("1 of 2 claims supported · 1 citation mended")
    expect(visitor.button("Copy")).to_be_visible()

    visitor.answers.get_by_text("The Skerrow ferry leaves").click()
    expect(visitor.panel.locator(".sb-finding")).to_contain_text("added")
    expect(visitor.panel.locator("mark")).to_have_text(["The Skerrow ferry leaves at six."])
    mark = visitor.answers.get_by_role("button", name="Could not confirm")
    mark.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(visitor.button("Reviewed · Undo")).to_be_focused()
    page.keyboard.press("Escape")
    expect(mark).to_be_focused()
    page.reload()
    expect(tally).to_contain_text("1 reviewed")
    expect(visitor.button("Copy")).to_be_visible()
    mark.click()
    visitor.button("Reviewed · Undo").click()
    expect(mark).to_have_text("Could not confirm")

    page.get_by_role("button", name="Options").click()
    page.get_by_text("Strict mode").click()
    page.get_by_role("button", name="Strict").click()
    writer.reply(f"{first}steer it [1].")
    strict = visitor.ask(QUESTION)
    expect(strict).to_contain_text("withheld 1 of 2")
    expect(strict).not_to_contain_text("Penguins")


def test_stop_keeps_what_was_written(visitor, writer, hold):
    writer.reply(chunks=["It leaves at six [1]. It ", "never arrives."], hold=hold)
    visitor.send(QUESTION)
    expect(visitor.draft).to_contain_text("It leaves at six")
    visitor.page.get_by_role("button", name="Stop").click()
    expect(visitor.answers).to_contain_text("You stopped this answer")
    hold.set()
    visitor.page.reload()
    expect(visitor.answers).to_contain_text("It leaves at six")
    expect(visitor.answers).not_to_contain_text("never arrives")


def test_text_reads_as_typed_and_fetches_nothing(visitor, writer):
    page = visitor.page
    typed = "A single costs $5 and a return $9, :red[really] <img src=https://images.example/a.png>"
    writer.reply(
        f"{typed} [1]. ![map](https://images.example/map.png) It carries 900 cars [7].", delay=0.03
    )
    question = f"{QUESTION} $5 or $9 ![x](https://images.example/x.png)"
    answer = visitor.ask(question)
    expect(visitor.questions).to_have_text(question)
    expect(answer).to_contain_text("A single costs $5 and a return $9, :red[really]")
    expect(answer.locator("button.sb-chip")).to_have_count(1)
    marked = "".join(answer.locator('[data-claim="1"][data-verdict]').all_text_contents())
    assert marked.strip() == "It carries 900 cars."
    expect(answer.locator(".sb-verdict").last).to_have_text("Could not confirm")
    expect(page.locator(".sb-usage")).to_contain_text("cost unknown")

    page.locator(".sb-tile", has_text="Harbour <b>news</b> :red[today]").click()
    card = visitor.panel.locator("details[open]")
    expect(card).to_contain_text("costs $5, or $9 return")
    expect(card.get_by_role("link")).to_have_attribute("href", "https://www.harbour.example/")
    assert page.locator(".sb img, .katex").count() == 0


def test_a_failure_keeps_the_question_then_retry_follow_up_edit_and_copy(visitor, writer):
    page = visitor.page
    writer.reply("Bad key", status=401)
    expect(visitor.ask(QUESTION).get_by_role("alert")).to_contain_text("key")
    writer.reply("At six [1].")
    visitor.button("Try again").click()
    expect(visitor.answers).to_contain_text(["At six"])

    visitor.button("Copy").click()
    expect(visitor.button("Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "At six [1]." in copied
    assert ".example" in copied

    writer.reply("Also at six [1].")
    expect(page.locator(".sb-suggestions button")).to_have_text(FOLLOW_UPS)
    visitor.button(FOLLOW_UPS[1]).click()
    expect(visitor.answers).to_contain_text(["At six", "Also at six"])
    expect(visitor.answers.last).to_be_in_viewport()
    writer.reply("Second thoughts [1].")
    visitor.button("Regenerate").last.click()
    expect(visitor.answers).to_contain_text(["At six", "Second thoughts"])

    writer.reply("From pier two [1].")
    visitor.button("Edit").first.click()
    expect(visitor.dialog).to_contain_text("replaces this one and the question after it")
    visitor.dialog.get_by_label("Question").fill("Where does the Skerrow ferry leave from?")
    visitor.dialog.get_by_role("button", name="Send").click()
    expect(visitor.answers).to_contain_text(["From pier two"])
    expect(visitor.questions).to_have_text(["Where does the Skerrow ferry leave from?"])


def test_filters_model_and_scope_go_with_the_question(visitor, writer, tavily, site):
    page = visitor.page
    tavily.images = [{"url": f"{site.url}/favicon.png", "description": "The ferry at its pier"}]
    visitor.choose("Model", "strong-model")
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Only these sites").fill("ferry.example")
    visitor.choose("Published", "Past week")
    page.get_by_text("Show images").click()
    page.get_by_role("button", name="Filters (3)").click()

    writer.reply("At six [1].")
    answer = visitor.ask(QUESTION)
    sent = tavily.requests[-1].json
    assert (sent["include_domains"], sent["time_range"]) == (["ferry.example"], "week")
    assert writer.answer_calls[0].json["model"] == "strong-model"
    expect(page.locator(".sb-searches")).to_contain_text(f"Searched Tavily for {QUESTION}")
    expect(answer.get_by_alt_text("The ferry at its pier")).to_be_visible()

    searches = len(tavily.requests)
    page.get_by_role("radio", name="Documents").click()
    expect(page.get_by_role("button", name="Filters")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("radio", name="Documents")).to_be_checked()
    expect(visitor.answers).to_have_count(1)
    expect(visitor.ask("And on Sunday?")).to_contain_text("Not found")
    assert len(tavily.requests) == searches


def test_settings_from_the_environment_are_locked_and_keys_stay_hidden(visitor):
    visitor.page.get_by_role("link", name="Settings").click()
    form = visitor.page.get_by_role("tabpanel", name="Model")
    expect(form.get_by_label("API key", exact=True)).to_be_disabled()
    expect(form).to_contain_text("Locked: LLM_API_KEY is set in the environment.")
    assert KEY not in visitor.page.content()
