"""Signing in, documents, threads and settings, on a server that starts with nothing set up."""

import re
import time
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from core.app import App
from core.config import ROOT
from core.jobs.context import _SETTINGS_SECONDS
from tests.browser.driver import PHONE
from tests.servers.models import KEY, ModelServer

FERRY = (
    b"# Skerrow ferry\n\nThe Skerrow ferry leaves at six. A single ticket costs $5 or $9 by night."
)
FOUND_KEY = "sk-found-in-the-environment"


@pytest.fixture(scope="module")
def ollama():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def more_env(ollama):
    return {"ANTHROPIC_API_KEY": FOUND_KEY, "LOCAL_MODEL_URLS": ollama.url}


@pytest.fixture(scope="module")
def served_app(site):
    """The server's data, reached from this process."""
    with closing(App.open(site.env)) as app:
        yield app


@pytest.fixture(autouse=True)
def _nothing_left_over(served_app):
    yield
    owner = served_app.accounts.owner()
    served_app.context.forget_settings()
    if served_app.settings().llm_provider:
        served_app.setup.save(owner, {"LLM_PROVIDER": ""})
        # The server sees another process's save only once its own copy has aged.
        time.sleep(_SETTINGS_SECONDS)
    for thread in served_app.chat.threads(owner):
        served_app.chat.delete(owner, thread.id)
    for collection in served_app.library.collections(owner):
        served_app.library.delete_collection(owner, collection.name)


def test_a_deep_link_asks_for_the_password_and_then_opens(stranger):
    page = stranger.page
    page.goto("/documents?collection=default")
    stranger.submit_password("not the password")
    expect(page.get_by_role("alert")).to_have_text("Wrong name or password.")
    expect(page.get_by_role("heading", name="Documents")).to_have_count(0)

    stranger.sign_in("/documents?collection=default")
    expect(page.get_by_role("heading", name="No documents yet")).to_be_visible()
    assert page.url.endswith("/documents?collection=default")
    assert "sourcebook_" not in page.evaluate("document.cookie")


def test_signing_out_ends_the_session_in_a_second_tab(stranger):
    visitor = stranger
    visitor.sign_in()
    second = visitor.context.new_page()
    # Left to itself the tab would close first, and the server's refusal would go untested.
    second.route("**/auth/session", lambda route: route.abort())
    second.goto("/documents")
    second.get_by_role("button", name="New collection").click()
    second.get_by_role("dialog").get_by_label("Name").fill("late")

    visitor.button("Sign out").click()
    expect(visitor.button("Sign in")).to_be_visible()

    second.get_by_role("button", name="Create", exact=True).click()
    expect(second.get_by_role("button", name="Sign in")).to_be_visible()
    visitor.sign_in("/documents?collection=late")
    expect(visitor.page.get_by_role("combobox", name="Collection")).to_have_value("default")


def test_upload_ask_cite_refresh_restart(visitor, site):
    page = visitor.page
    visitor.open("/documents")
    visitor.upload({"ferry.md": FERRY})
    page.get_by_role("link", name="Ask").click()
    expect(page).to_have_url(re.compile(r"/ask\?thread=.+"))
    address = page.url

    answer = visitor.ask("When does the Skerrow ferry leave?")
    expect(answer).to_contain_text("Quoted from the sources")
    expect(answer).to_contain_text("leaves at six")
    card = visitor.open_citation(answer)
    expect(card).to_contain_text("ferry.md")
    expect(card.locator("mark").first).to_have_text("The Skerrow ferry leaves at six.")
    original = card.get_by_role("link", name="Open the original").get_attribute("href")
    assert page.request.get(original).body() == FERRY

    expect(visitor.ask("Who composed the Goldberg Variations?")).to_contain_text("Not found")
    expect(visitor.ask("Who owns the Skerrow ferry?")).to_contain_text("Closest passages")
    page.reload()
    expect(visitor.answers).to_have_count(3)
    assert page.url == address

    # The first visit after a restart is the one that Streamlit would not send through Home.py.
    page.goto("about:blank")
    site.restart(kill=True)
    cookies = visitor.context.cookies()
    visitor.context.clear_cookies()
    page.goto(address)
    expect(visitor.button("Sign in")).to_be_visible()
    assert "Skerrow" not in page.content()
    visitor.context.add_cookies(cookies)
    page.reload()
    expect(visitor.answers.first).to_contain_text("leaves at six")


def test_the_sample_on_a_phone_by_keyboard(visitor):
    page = visitor.page
    page.set_viewport_size(PHONE)
    visitor.open("/")
    page.get_by_role("button", name="Load the sample library").click()
    visitor.button("Why was turbine T3 out of service?").press("Enter")
    expect(visitor.answers).to_contain_text("seawater")

    chip = visitor.answers.locator("button.sb-chip").first
    chip.press("Enter")
    expect(visitor.panel.locator("details[open] summary")).to_be_focused()
    expect(visitor.panel.locator("mark").first).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(visitor.panel).to_have_count(0)
    expect(chip).to_be_focused()
    assert page.locator(".stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_threads_are_searched_renamed_and_deleted(visitor):
    page, title = visitor.page, "$5 or $9 :red[x] ![a](https://images.example/a.png) <b>"
    visitor.open("/ask")
    visitor.ask("hello")
    page.get_by_role("link", name="Ask").click()
    expect(visitor.questions).to_have_count(0)
    visitor.ask("thanks")
    expect(visitor.threads.get_by_role("link")).to_have_text(["thanks", "hello"])
    page.go_back()
    expect(visitor.questions).to_have_text("hello")
    visitor.threads.get_by_role("link", name="thanks").click()
    expect(visitor.questions).to_have_text("thanks")

    visitor.button("Rename thanks").press("Enter")
    visitor.dialog.get_by_label("Title").fill(title)
    visitor.button("Rename").click()
    expect(visitor.threads.get_by_role("link", name=title)).to_be_visible()
    page.get_by_label("Search threads").fill("$9")
    expect(visitor.threads.get_by_role("link")).to_have_text([title])

    visitor.button(f"Delete {title}").press("Enter")
    expect(visitor.dialog).to_contain_text(title)
    visitor.button("Delete").click()
    expect(page.get_by_text("No thread matches.")).to_be_visible()
    expect(visitor.questions).to_have_count(0)


def test_an_attached_file_is_read_before_the_question_and_a_bad_one_keeps_it(visitor):
    question = "When does the Skerrow ferry leave?"
    visitor.open("/ask")
    visitor.attach({"firmware.bin": bytes(range(256))})
    visitor.send(question)
    expect(visitor.page.get_by_role("alert")).to_contain_text("firmware.bin")
    expect(visitor.questions).to_have_text([question])

    visitor.attach({"ferry.md": FERRY})
    expect(visitor.ask(question)).to_contain_text("leaves at six")


def test_a_taken_name_is_kept_beside_or_replaced(visitor):
    page = visitor.page
    visitor.open("/documents")
    visitor.upload({"ferry.md": FERRY, "bus.txt": b"The bus leaves at noon."})
    visitor.drop({"ferry.md": b"The ferry now leaves at seven."})
    visitor.button("Keep both").click()
    expect(page.get_by_role("heading", name="3 documents")).to_be_visible()

    # A document is listed a moment before its upload counts as finished.
    expect(page.locator(".sb-uploads .sb-state")).to_contain_text(["Added"] * 3)
    visitor.settle()
    visitor.button("Clear finished").click()
    expect(page.locator(".sb-uploads")).to_have_count(0)
    visitor.drop({"bus.txt": b"The bus now leaves at one."})
    visitor.button("Replace").click()
    expect(page.locator(".sb-uploads")).to_contain_text("Added")
    visitor.settle()
    visitor.button("bus.txt").click()
    expect(visitor.dialog).to_contain_text("The bus now leaves at one.")
    expect(page.locator(".sb-list input")).to_have_count(3)


def test_a_locked_file_asks_for_its_password(visitor):
    name = "pension-statement.pdf"
    visitor.open("/documents")
    visitor.drop({name: (ROOT / "fixtures" / "documents" / name).read_bytes()})
    visitor.button("Enter password").click()
    visitor.submit_password("heron-2291")
    expect(visitor.button(name)).to_be_visible()


def test_a_collection_is_made_paged_searched_and_emptied(visitor):
    page, rows = visitor.page, visitor.page.locator(".sb-list input")
    visitor.open("/documents")
    page.get_by_role("button", name="New collection").click()
    visitor.dialog.get_by_label("Name").fill("notes")
    visitor.button("Create").click()
    expect(page.get_by_role("combobox", name="Collection")).to_have_value("notes")
    visitor.settle()

    visitor.drop({f"note-{n:02}.txt": f"This is note number {n}.".encode() for n in range(27)})
    expect(page.get_by_role("heading", name="27 documents")).to_be_visible()
    expect(rows).to_have_count(25)
    page.get_by_role("button", name="Page 2").click()
    expect(rows).to_have_count(2)

    page.get_by_label("Search documents").fill("note-1")
    expect(rows).to_have_count(10)
    page.get_by_label("Select all on this page").check()
    visitor.button("Remove selected").click()
    visitor.button("Remove").click()
    expect(page.get_by_text("No document matches")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="17 documents")).to_be_visible()


def test_a_model_is_tested_and_saved_without_a_restart(visitor):
    page = visitor.page
    visitor.open("/documents")
    visitor.upload({"ferry.md": FERRY})
    with ModelServer() as model:
        model.reply("Bad key", status=401)
        model.responder = lambda _request: "It sails at six [1]."
        visitor.open("/settings")
        visitor.choose("Provider", "OpenAI-compatible server")
        expect(page.locator('[class*="st-key-LLM_MODEL-0-openai"]')).to_be_visible()
        visitor.settle()
        form = page.get_by_role("tabpanel", name="Model")
        form.get_by_role("textbox", name="Model", exact=True).fill("test-model")
        form.get_by_label("Base URL").fill(model.env()["LLM_BASE_URL"])
        form.get_by_label("API key", exact=True).fill(KEY)
        visitor.button("Test").click()
        expect(form.get_by_role("alert")).to_contain_text("key")
        visitor.button("Test").click()
        expect(form.get_by_role("status")).to_contain_text("answered")
        visitor.button("Save").click()
        expect(form.get_by_role("status")).to_contain_text("Saved")
        expect(form.get_by_label("API key", exact=True)).to_have_value("")
        assert KEY not in page.content()

        form.get_by_label("Base URL").fill(f"{model.url}/another/v1")
        visitor.button("Save").click()
        expect(form.get_by_role("alert")).to_contain_text("“API key” is for another address")
        visitor.choose("Provider", "xAI")
        expect(page.locator('[class*="st-key-LLM_MODEL-1-xai"]')).to_be_visible()
        visitor.settle()
        expect(form.get_by_label("Base URL")).to_have_value("")
        visitor.button("Save").click()
        expect(form.get_by_role("alert")).to_contain_text("“API key” is needed with xai")

        visitor.open("/ask")
        expect(visitor.ask("When does the Skerrow ferry leave?")).to_contain_text("It sails at six")
        assert model.calls[-1].headers["authorization"] == f"Bearer {KEY}"


def test_a_token_is_shown_once_and_can_be_revoked(visitor, site):
    page = visitor.page
    visitor.open("/settings")
    page.get_by_role("tab", name="API tokens").click()
    page.get_by_label("Token name").fill("laptop")
    visitor.button("Create token").click()
    token = page.locator(".sb-secret").inner_text()

    def status():
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.get(f"{site.url}/api/threads", headers=headers, trust_env=False).status_code

    assert status() == 200
    visitor.button("Revoke").click()
    visitor.dialog.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No tokens yet.")).to_be_visible()
    assert token not in page.content()
    assert status() == 401


def test_a_found_key_is_used_only_after_a_click(visitor):
    visitor.open("/")
    connections = visitor.page.locator(".sb-connections")
    expect(connections).to_contain_text("No language model")
    visitor.button("Use this key").click()
    # While the page reruns, the stale list stands beside the new one.
    expect(connections.filter(has_text="(anthropic)")).to_be_visible()
    assert FOUND_KEY not in visitor.page.content()


def test_a_local_model_is_looked_for_only_after_a_click(visitor, ollama):
    page = visitor.page
    visitor.open("/")
    assert ollama.requests == []
    visitor.button("Look for local models").click()
    expect(page.get_by_role("alert")).to_contain_text("has no chat model")
    ollama.installed = {"llama3.2": "llm", "qwen3": "llm"}
    visitor.button("Look for local models").click()
    visitor.choose("Local model", "qwen3 (Ollama)")
    visitor.button("Use this model").click()
    expect(page.locator(".sb-connections").filter(has_text="qwen3 (ollama)")).to_be_visible()
    expect(visitor.button("Look for local models")).to_have_count(0)


def test_a_figure_is_asked_for_and_opened_at_its_cell(visitor, served_app):
    statement = ROOT / "fixtures/misreads/bakery-cash-flows.pdf"
    served_app.library.add(served_app.accounts.owner(), [str(statement)])
    visitor.open("/ask")
    answer = visitor.ask("What were purchases of ovens in 2024?")
    expect(answer.locator("td mark")).to_have_text("(1,640)")
    expect(answer).to_contain_text("in thousands (stated on page 1)")

    card = visitor.open_citation(answer)
    expect(card.get_by_role("columnheader", name="2024")).to_be_visible()
    expect(card.locator(".sb-quoted")).to_have_count(1)
    expect(card.locator("mark")).to_have_text("(1,640)")
    expect(card.locator("mark")).to_be_in_viewport()
