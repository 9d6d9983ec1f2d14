"""The Check page, with no language model."""

from playwright.sync_api import expect

from tests.browser.driver import PHONE
from tests.drafts import comments_in, word_file

FERRY, WRONG = "The Skerrow ferry leaves at six [2].", "The Harbour Bridge opened in 1923 [1]."
TABLE = "| $ millions | 2025 | 2024 |\n|---|---|---|\n| Fares | 150 | 120 |\n| Freight | 9 | 8 |"
SOURCES = {
    "ferry.txt": b"The Skerrow ferry leaves at six. It is blue.",
    "fares.md": TABLE.encode(),
}


def attach(page, box, files):
    for name, data in files.items():
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        with page.expect_response(lambda response: "/upload_file/" in response.url):
            page.locator("input[type=file]").nth(box).set_input_files(file)


def test_a_word_draft_is_checked_reopened_after_a_restart_and_checked_again(visitor, site):
    page = visitor.page
    text = page.get_by_label("Text to check")
    visitor.open("/check")
    text.fill(FERRY)
    page.get_by_label("Source 1", exact=True).fill("The Harbour Bridge opened in 1932. It is tall.")
    attach(page, 1, SOURCES)
    attach(page, 0, {"torn.docx": word_file(FERRY)[:900]})
    visitor.button("Check").click()
    expect(page.get_by_role("alert")).to_contain_text("torn.docx: The file is truncated")
    expect(text).to_have_value(FERRY)

    attach(page, 0, {"memo.docx": word_file(f"{FERRY} {WRONG}", "Fares grew 25% in 2025.")})
    visitor.button("Check").click()
    doubts = page.get_by_role("table", name="In doubt")
    expect(doubts).to_contain_text("opened in 1932")
    expect(page.locator(".sb-claims .sb-grid th[scope=row]")).to_have_text(["Fares"])
    working = page.locator(".sb-claims .sb-sum")
    expect(working).to_contain_text("(150 − 120) ÷ 120 = 25.0%")
    working.get_by_role("button", name="150").click()
    expect(visitor.panel.locator(".sb-pointed")).to_have_text("150")
    visitor.panel.get_by_role("button", name="120").first.click()
    expect(visitor.panel.locator(".sb-pointed")).to_have_text("120")
    page.keyboard.press("Escape")
    page.go_back()
    past = page.get_by_role("navigation", name="Past checks").get_by_role("link")
    expect(past).to_contain_text(["1 of 3 claims in doubt"])

    site.restart()
    visitor.open("/check")
    past.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Word with comments").click()
    [(_, covered, said)] = comments_in(download.value.path().read_bytes())
    assert (covered, "Source 1" in said) == (WRONG, True)
    page.set_viewport_size(PHONE)
    doubts.get_by_role("button", name="Contradicted").click()
    expect(visitor.panel.locator("mark")).to_contain_text(["opened in 1932"])
    page.keyboard.press("Escape")

    page.get_by_text("Edit and check again").click()
    text.fill(WRONG.replace("1923", "1932"))
    visitor.button("Check again").click()
    expect(page.locator(".sb-tally")).to_contain_text("1 of 1 claim supported")
    with visitor.context.expect_page() as opened:
        page.get_by_role("link", name="How often is the check wrong?").click()
    expect(opened.value.locator(".sb-guide table").first).to_be_visible()
    visitor.button("Delete").click()
    visitor.dialog.get_by_role("button", name="Delete", exact=True).click()
    expect(visitor.button("Check")).to_be_visible()
    expect(past).to_have_count(0)
