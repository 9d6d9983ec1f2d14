"""A colleague's first visit and last."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from core.app import App
from core.types import Question
from tests import team
from tests.browser.driver import Visitor
from tests.library import stock


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


def submit(visitor, fields, button):
    for label, value in fields.items():
        visitor.page.get_by_role("textbox", name=label).fill(value)
    visitor.button(button).click()


def test_a_user_is_added_changes_the_password_and_is_disabled(visitor, browser, site):
    visitor.open("/settings")
    visitor.page.get_by_role("tab", name="People").click()
    first = {"Password (8": "first password", "Repeat password": "first password"}
    submit(visitor, {"Name to sign in with": "Imogen"} | first, "Add user")
    expect(visitor.page.get_by_text("Added imogen.")).to_be_visible()

    with closing(Visitor(browser, site.url)) as member:
        member.page.goto("/settings")
        submit(member, {"Name": "imogen", "Password": "first password"}, "Sign in")
        expect(member.page.get_by_role("tab")).to_have_text(
            ["Password", "API tokens", "Shared links"]
        )
        new = {"New password": "second password", "Repeat password": "second password"}
        submit(member, {"Current password": "first password"} | new, "Change password")
        expect(member.page.get_by_text("Your password is changed.")).to_be_visible()

        visitor.button("Disable: imogen").click()
        visitor.dialog.get_by_role("button", name="Disable").click()
        # Her page closes untouched, and only the right password is told why.
        expect(member.button("Sign in")).to_be_visible()
        submit(member, {"Name": "imogen", "Password": "second password"}, "Sign in")
        expect(member.page.get_by_role("alert")).to_contain_text("This account is disabled.")
        assert member.outside == []

    with closing(App.open(site.env)) as app:
        token = app.accounts.create_token(app.accounts.user_named("imogen"), "nightly")
        app.people.enable(app.accounts.owner(), "imogen")
        visitor.button("Reset password: imogen").click()
        visitor.dialog.get_by_text("Revoke their API tokens too").click()
        visitor.button("Reset").click()
        expect(visitor.dialog).to_contain_text("API tokens revoked: nightly.")
        expect(visitor.button("Cancel")).to_have_count(0)
        assert app.accounts.user_for_token(token) is None
    visitor.dialog.get_by_test_id("stButton").get_by_role("button", name="Close").click()
    expect(visitor.dialog).to_be_hidden()


@pytest.fixture
def wren(site, writer, tmp_path):
    """A member, with a thread about a collection that the owner shares."""
    with closing(App.open(site.env)) as app:
        owner, member = app.accounts.owner(), team.add_member(app, "wren")
        stock(app, tmp_path, collection="harbour")
        app.people.share_collection(owner, "harbour")
        writer.answer_calls = []
        writer.reply("The bridge opened in 1932 [1].")
        question = Question(text="When did the Aldmoor Bridge open?", collection="owner/harbour")
        app.chat.ask(member, question)
        yield
        app.erasing.user(owner, "wren")
        app.erasing.collection(owner, "harbour")


def test_a_member_is_led_to_a_shared_collection_and_offered_what_works(stranger, wren):
    page = stranger.page
    page.goto("/")
    submit(stranger, {"Name": "wren", "Password": team.PASSWORD}, "Sign in")
    page.get_by_role("list", name="Shared with you").get_by_role("link").click()
    expect(page.get_by_text("Shared by owner.")).to_be_visible()

    page.get_by_role("link", name="Digests").click()
    stranger.button("New digest").click()
    expect(stranger.dialog.get_by_role("combobox", name="Collection")).to_have_value(
        "owner/harbour"
    )
    stranger.button("Cancel").click()

    stranger.threads.get_by_role("link").click()
    expect(stranger.button("Explain deeper")).to_be_visible()
    expect(stranger.button("Save as test case")).to_have_count(0)
    expect(page.get_by_role("button", name="Options")).to_be_in_viewport(ratio=1)
