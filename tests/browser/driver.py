"""Chromium, and the steps that a person takes on Sourcebook's pages."""

import re
import shutil
from pathlib import Path

from playwright.sync_api import APIResponse, Browser, Locator, Page, Playwright, Request, expect

PASSWORD = "correct horse battery"
QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    # With no graphics card, imitating one costs more than drawing without.
    "--disable-gpu",
    "--disable-software-rasterizer",
    # Nothing leaves the machine. Playwright's routes could see to that, but turn the cache off.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 800}
PATIENCE_MS = 45_000

expect.set_options(timeout=PATIENCE_MS)


def launch(playwright: Playwright) -> Browser:
    """The system's Chromium if there is one, else Playwright's own."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)


class Visitor:
    """One person's browser. A request to anywhere but `url` is kept in `outside`."""

    def __init__(self, browser: Browser, url: str, **options) -> None:
        self.url = url
        self.outside: list[str] = []
        options = {"viewport": DESKTOP, "reduced_motion": "reduce", **options}
        self.context = browser.new_context(base_url=url, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("request", self._note)
        self.page: Page = self.context.new_page()

    def _note(self, request: Request) -> None:
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.outside.append(request.url)

    def start_afresh(self) -> None:
        """Keep only the cache of files, which makes a page's load three times as quick."""
        used, self.page = self.context.pages, self.context.new_page()
        for page in used:
            page.close()
        self.context.unroute_all()
        self.context.set_offline(False)
        self.context.clear_cookies()
        devtools = self.context.new_cdp_session(self.page)
        stored = {"origin": self.url, "storageTypes": "local_storage,indexeddb"}
        devtools.send("Storage.clearDataForOrigin", stored)
        devtools.detach()
        self.outside = []

    def close(self) -> None:
        self.context.close()

    def api(self, method: str, route: str) -> APIResponse:
        headers = {"Origin": self.url}
        return self.context.request.fetch(f"/api/{route}", method=method, headers=headers)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    @property
    def dialog(self) -> Locator:
        return self.page.get_by_role("dialog")

    @property
    def panel(self) -> Locator:
        return self.page.get_by_role("complementary", name="Sources")

    @property
    def threads(self) -> Locator:
        return self.page.get_by_role("navigation", name="Threads")

    @property
    def questions(self) -> Locator:
        return self.page.locator(".sb-question")

    @property
    def answers(self) -> Locator:
        """The finished answers; the one being written is `draft`."""
        return self.page.locator(".sb-answer")

    @property
    def draft(self) -> Locator:
        return self.page.locator(".sb-draft")

    @property
    def question_box(self) -> Locator:
        return self.page.get_by_test_id("stChatInputTextArea")

    def settle(self) -> None:
        """Wait until the page's script has run to its end."""
        expect(self.page.locator('.stApp[data-test-script-state="notRunning"]')).to_be_attached()

    def submit_password(self, password: str) -> None:
        field = self.page.get_by_label("Password", exact=True)
        field.fill(password)
        field.press("Enter")

    def sign_in(self, path: str = "/", password: str = PASSWORD) -> None:
        self.page.goto(path)
        self.submit_password(password)
        self._wait_for_page()

    def open(self, path: str) -> None:
        self.page.goto(path)
        self._wait_for_page()

    def _wait_for_page(self) -> None:
        expect(self.page.locator("[data-sign-out]")).to_be_attached()
        self.settle()

    def choose(self, label: str, option: str) -> None:
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def drop(self, files: dict[str, bytes]) -> None:
        """Hand files to the page's upload box, or to the question box's paper clip."""
        self.page.locator("input[type=file]").set_input_files(
            [
                {"name": name, "mimeType": "application/octet-stream", "buffer": data}
                for name, data in files.items()
            ]
        )

    def upload(self, files: dict[str, bytes]) -> None:
        """On the Documents page: add files, and wait until each is listed."""
        self.drop(files)
        for name in files:
            expect(self.button(name)).to_be_visible()

    def attach(self, files: dict[str, bytes]) -> None:
        """On the Ask page: clip files to the next question."""
        with self.page.expect_response(re.compile("/upload_file/")):
            self.drop(files)
        expect(self.page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()

    def send(self, question: str) -> None:
        self.question_box.fill(question)
        self.question_box.press("Enter")

    def ask(self, question: str, timeout_ms: float = PATIENCE_MS) -> Locator:
        """Send a question, and return its answer once it is finished."""
        answer = self.answers.nth(self.answers.count())
        self.send(question)
        expect(answer).to_be_visible(timeout=timeout_ms)
        self.settle()
        return answer

    def open_citation(self, answer: Locator, position: int = 0) -> Locator:
        """Click a chip, and return the card that it opens."""
        answer.locator("button.sb-chip").nth(position).click()
        return self.panel.locator("details[open]")

    def screenshot(self, path: Path | str) -> None:
        self.page.screenshot(path=path, animations="disabled")
