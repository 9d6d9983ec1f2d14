"""The owner's Profile page, and the visitor's page inside another site."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PHONE
from tests.servers.base import LoopbackServer, Response

ANSWER = "A <b>little</b> ![](https://tracker.example/pixel.png)"


class Portfolio(LoopbackServer):
    def __init__(self, embedded):
        super().__init__()
        self.embedded = embedded

    def handle(self, request):
        frame = f'<iframe src="{self.embedded}" width="100%" height="700"></iframe>'
        return Response(frame, content_type="text/html")


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


def test_the_owner_publishes_and_answers_what_a_visitor_asked_in_vain(visitor, browser, site):
    owner = visitor.page
    with (
        Portfolio(f"{site.url}/cv") as portfolio,
        closing(browser.new_context(viewport=PHONE)) as context,
    ):
        # To a browser, localhost is another site than 127.0.0.1.
        allowed = f"http://localhost:{portfolio.port}"
        visitor.open("/settings")
        link = owner.get_by_role("link", name="Profile")
        expect(link).to_have_count(0)
        owner.get_by_role("tab", name="Profile").click()
        owner.get_by_text("Show the Profile page").click()
        owner.get_by_label("Sites that may embed it").fill(allowed)
        visitor.button("Save").click()
        link.click()
        visitor.button("Load the fictional sample").click()
        expect(owner.get_by_text("with 8 curated answers")).to_be_visible()
        assert context.request.get(f"{site.url}/cv").status == 401
        owner.get_by_role("tab", name="Publish").click()
        expect(owner.get_by_text("odile@farrowmere.example", exact=True)).to_be_visible()
        visitor.button("Publish").click()
        expect(visitor.button("Stop publishing")).to_be_visible()

        page, asked_for = context.new_page(), []
        page.on("request", lambda request: asked_for.append(request.url))
        page.goto(allowed)
        frame = page.frame_locator("iframe")
        answer = frame.locator(".sb-prose")
        panel = frame.get_by_role("complementary", name="Retrieved information")

        def ask(question):
            frame.get_by_label("Your question").fill(question)
            frame.get_by_label("Your question").press("Enter")

        frame.get_by_role("button", name="What are your skills?").click()
        expect(answer).to_contain_text("Kubernetes")
        expect(panel.locator("details[open]")).to_contain_text("% match · cv.md")
        ask("Do you know Rust?")
        expect(answer).to_contain_text("my profile does not say")
        expect(panel).to_be_hidden()

        visitor.open("/profile")
        owner.get_by_role("tab", name="Unanswered").click()
        visitor.button("Answer").click()
        expect(visitor.dialog.get_by_label("Question")).to_have_value("Do you know Rust?")
        visitor.dialog.get_by_label("Your answer").fill(ANSWER)
        visitor.button("Save").click()
        expect(owner.get_by_text("cannot answer will appear here")).to_be_visible()

        ask("Are you open to remote work from Peru?")
        frame.locator(".sb-answer").get_by_role("button", name="open to remote work?").click()
        expect(frame.get_by_text("My answer to “Are you open to remote work?”")).to_be_visible()

        visitor.open("/profile")
        owner.get_by_role("tab", name="Questions").click()
        skills = owner.get_by_role("listitem").filter(has_text="What are your skills?")
        skills.get_by_role("button", name="Wrong").click()
        expect(skills.filter(has_text="Asked")).to_contain_text("my profile does not say")

        ask("Does she know Rust?")
        expect(answer).to_have_text(ANSWER)
        expect(panel.locator("details")).to_contain_text(["Curated answer"])
        assert context.cookies() == [] and frame.locator("a").count() == 0
        assert all(url.startswith((allowed, site.url)) for url in asked_for)

        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(portfolio.url)

        owner.get_by_role("tab", name="Publish").click()
        visitor.button("Stop publishing").click()
        expect(visitor.button("Publish")).to_be_visible()
        assert context.request.post(f"{site.url}/api/cv/qa", data={"question": "Hi"}).status == 401
