"""A colleague's first visit and last."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Visitor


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
