"""The Usage page, on the server that other modules share."""

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def site(site_with_a_model):
    return site_with_a_model


def test_the_owner_sets_a_budget_sees_it_refuse_and_clears_it(visitor):
    page = visitor.page

    def set_total(tokens):
        visitor.open("/usage")
        visitor.button("Change the budget: All users together").click()
        visitor.dialog.get_by_label("Tokens a day").fill(tokens)
        visitor.dialog.get_by_label("Dollars a day").fill("")
        visitor.button("Save").click()
        expect(visitor.dialog).to_be_hidden()
        return page.get_by_role("row", name="All users together")

    visitor.open("/usage")
    visitor.button("Change the budget: All users together").click()
    visitor.dialog.get_by_label("Dollars a day").fill("−2")
    visitor.button("Save").click()
    expect(visitor.dialog.get_by_role("alert")).to_contain_text("less than 0")
    visitor.dialog.get_by_label("Dollars a day").fill("2,50")
    visitor.button("Save").click()
    expect(page.get_by_role("row", name="All users together")).to_contain_text("of $2.50")

    try:
        expect(set_total("0")).to_contain_text("Used up")
        refused = visitor.context.request.post(
            "/api/chat", data={"question": "When?"}, headers={"Origin": visitor.url}
        )
        assert refused.status == 429
    finally:
        expect(set_total("")).to_contain_text("no limit")
