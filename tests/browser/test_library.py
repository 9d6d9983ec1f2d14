"""A folder from the drop to a highlighted page, on the Documents and Ask pages."""

import shutil
from contextlib import closing

from playwright.sync_api import expect

from core.app import App
from core.config import ROOT
from tests.library import FERRY, misread, stock, write


def drop_folder(page, folder):
    zone = page.get_by_test_id("stFileUploaderDropzone")
    expect(page.get_by_role("button", name="Choose a folder")).to_be_visible()
    zone.hover()  # Waits until the layout has come to rest.
    box = zone.bounding_box()
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})
        if step == "dragEnter":
            expect(zone).to_contain_text("Drag and drop files here")


def test_folders_chosen_documents_and_a_cited_page(visitor, tmp_path):
    page, dropped, picked = visitor.page, tmp_path / "dropped", tmp_path / "picked"
    write(dropped, {"sea/ferry.md": FERRY, ".git/config": "x", "a.txt": "", "b.txt": ""})
    picked.mkdir()
    shutil.copy(ROOT / "fixtures/documents/ferry-conditions.pdf", picked)
    visitor.open("/documents")
    drop_folder(page, dropped)
    expect(visitor.button("dropped/sea/ferry.md")).to_be_visible()
    expect(page.locator(".sb-uploads li")).to_have_count(3)
    visitor.button("Retry all").click()
    visitor.settle()
    expect(page.get_by_text("Uploads · 2 not added")).to_be_visible()

    with page.expect_file_chooser() as chooser:
        visitor.button("Choose a folder").click()
    chooser.value.set_files(picked)
    expect(visitor.button("picked/ferry-conditions.pdf")).to_be_visible()
    page.get_by_role("button", name="Embedding").click()
    visitor.choose("Model", "Multilingual (50 languages)")
    expect(visitor.button("Change the model")).to_be_enabled()
    visitor.open("/documents")

    page.get_by_label("Select picked/ferry-conditions.pdf").check()
    visitor.button("Ask these").click()
    expect(page.get_by_role("button", name="1 document")).to_be_visible()
    answer = visitor.ask("What is the fare for a tandem bicycle on the Skerrow ferry?")
    expect(page.locator(".sb-tile")).to_have_count(1)
    expect(page.get_by_role("button", name="1 document")).to_be_visible()
    card = visitor.open_citation(answer)
    expect(card.get_by_role("img", name="Page 1")).to_be_visible()
    expect(card.locator(".sb-quoted").first).to_be_visible()
    visitor.button("Enlarge the page").click()
    expect(visitor.dialog.locator(".sb-quoted").first).to_be_in_viewport()


def test_an_older_document_is_corrected_and_read_again(visitor, site, tmp_path):
    with closing(App.open(site.env)) as app:
        stock(app, tmp_path, {"ferry.md": FERRY}, "older")
        misread(app)
    page = visitor.page
    visitor.open("/documents?collection=older")
    expect(page.get_by_text("1 document here was read by older readers")).to_be_visible()
    visitor.button("Correct the title, organisation or period of ferry.md").click()
    visitor.dialog.get_by_role("textbox", name="Title").fill("<b>Crossings</b>")
    visitor.button("Save").click()
    expect(visitor.dialog).to_have_count(0)
    visitor.button("Read again").click()
    expect(page.locator(".sb-uploads li")).to_contain_text("Done")
    expect(page.get_by_text("older readers")).to_have_count(0)
    expect(page.get_by_text("<b>Crossings</b>")).to_be_visible()
    visitor.button("ferry.md").click()
    expect(visitor.dialog).to_contain_text("The Skerrow ferry leaves")


def test_a_new_version_that_is_attached_to_a_question_asks_first(visitor):
    page = visitor.page
    visitor.open("/ask")
    visitor.attach({"pier.txt": b"The pier is 90 metres long."})
    expect(visitor.ask("How long is the pier?")).to_contain_text("90 metres")
    for choice in ("Cancel", "Replace"):
        visitor.attach({"pier.txt": b"The pier is 120 metres long."})
        visitor.send("How long is the pier now?")
        expect(page.get_by_text("This name is taken")).to_be_visible()
        visitor.settle()
        visitor.button(choice).click()
        expect(visitor.button(choice)).to_be_hidden()
        if choice == "Cancel":
            expect(visitor.question_box).to_have_value("How long is the pier now?")
    expect(visitor.answers.nth(1)).to_contain_text("120 metres")
    listed = visitor.api("GET", "documents?search=pier").json()
    assert [each["name"] for each in listed] == ["pier.txt"]
