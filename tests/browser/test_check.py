"""The Check page, with no language model."""

from playwright.sync_api import expect

from tests.browser.driver import PHONE

TEXT = "The Skerrow ferry leaves at six [2]. The Harbour Bridge opened in 1923 [2]."


def test_a_pasted_text_is_checked_and_the_result_outlives_a_reload(visitor):
    page = visitor.page
    visitor.open("/check")
    page.get_by_label("Text to check").fill(TEXT)
    visitor.button("Check").click()
    expect(page.get_by_role("alert")).to_contain_text("sources to check against")

    page.get_by_label("Source 1", exact=True).fill("The Skerrow ferry leaves at six. It is blue.")
    with page.expect_response(lambda response: "/upload_file/" in response.url):
        visitor.drop({"bridge.txt": b"The Harbour Bridge opened in 1932. It carries trains."})
    visitor.button("Check").click()
    rows = page.locator(".sb-claims tbody tr")
    expect(rows).to_contain_text(["Citation changed from [2] to [1]", "Contradicted"])

    page.set_viewport_size(PHONE)
    page.reload()
    expect(page.get_by_label("Text to check")).to_have_value(TEXT)
    rows.last.get_by_role("button", name="Contradicted").click()
    expect(visitor.panel.locator("details[open]")).to_contain_text("bridge.txt")
    expect(visitor.panel.locator("mark")).to_contain_text(["opened in 1932"])
    page.keyboard.press("Escape")

    with visitor.context.expect_page() as opened:
        page.get_by_role("link", name="How often is the check wrong?").click()
    expect(opened.value.locator(".sb-guide table").first).to_be_visible()


def test_an_operand_of_a_sum_opens_its_cell(visitor):
    page = visitor.page
    table = (
        "| $ millions | 2025 | 2024 |\n|---|---|---|\n| Fares | 150 | 120 |\n| Freight | 9 | 8 |"
    )
    visitor.open("/check")
    page.get_by_label("Text to check").fill("Fares grew 25% in 2025.")
    page.get_by_label("Source 1", exact=True).fill(table)
    visitor.button("Check").click()
    working = page.locator(".sb-claims .sb-sum")
    expect(working).to_contain_text("(150 − 120) ÷ 120 = 25.0%")
    working.get_by_role("button", name="150").click()
    expect(visitor.panel.locator(".sb-pointed")).to_have_text("150")
    visitor.panel.get_by_role("button", name="120").first.click()
    expect(visitor.panel.locator(".sb-pointed")).to_have_text("120")
