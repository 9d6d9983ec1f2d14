"""The covers are fictional, and their right readings model-labelled."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import ROOT
from core.documents import Document, formats, read
from core.documents.document import Outline
from core.documents.identity import identify
from core.types.library import CORRECTABLE

BODY = "The work went on through the winter, and the harbour stayed open to all boats. " * 4


def identified(cover, title="", author="", media_type=formats.PDF):
    """Lines are parted by " / ". One that starts with # is a heading, and | parts cells."""
    outline = Outline()
    for line in [*cover.split(" / "), BODY]:
        if line.startswith("#"):
            outline.heading(line.lstrip("#"), len(line) - len(line.lstrip("#")), 1)
        elif "|" in line:
            outline.table([line.split("|")], (), 1)
        else:
            outline.prose(line, 1)
    title = title or outline.first_heading()
    document = Document(title, author, media_type=media_type, blocks=outline.blocks)
    identify(document, "scan_0042.pdf")
    return document


COVERS = [json.loads(line) for line in (ROOT / "fixtures/covers.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", COVERS, ids=lambda case: case["title"][:30])
@pytest.mark.parametrize("left_over", ["", "0000764478-23-000006"])
def test_a_cover_says_what_the_document_is(case, left_over):
    document = identified(" / ".join(case["cover"]), left_over)
    assert case == case | {name: getattr(document, name) for name in CORRECTABLE}


@pytest.mark.parametrize(
    "title",
    [
        *("Table of Contents", "Microsoft Word - tides v3", "tides_final.indd", "scan_0042"),
        *("PowerPoint Presentation", "Slide 1", "[Document title]", "Blue corporate letterhead"),
        "Tide tables 2023",
    ],
)
def test_a_title_that_the_document_does_not_bear_out_gives_way(title):
    assert identified("#Tide tables 2024 / As in 2023, it is cold.", title).title == (
        "Tide tables 2024"
    )


def test_a_title_that_is_borne_out_or_chosen_by_hand_stays():
    assert identified("#Boats / Few sail. / #Gates", "Harbour work").title == "Harbour work"
    assert identified("#Tide tables", "Tide tables for Skerrow").title == "Tide tables for Skerrow"
    assert identified("#Boats", "Guide", media_type=formats.HTML).title == "Guide"
    assert identified("#Boats", "Untitled Document", media_type=formats.HTML).title == "Boats"
    page = identified("#Form 990 / Hollin Ltd", "How we file", media_type=formats.HTML)
    assert page.title == "How we file"
    assert identified("#潮汐表", "港の潮汐表").title == "港の潮汐表"


def test_authors():
    people = ["Roe, Ines", "Tova van der Lind; A. Fenn", "Alpwerk GmbH", "王小明", "3M Company"]
    others = [
        *("Microsoft Office User", "python-docx", "openpyxl", "Admin", "iroe", "DESKTOP-7\\ines"),
        *("Quill Online, a division of Quill Solutions", "Prism - prism.io", "Acme PDF Maker"),
    ]
    assert [a for a in people + others if identified("#Tides", author=a).author] == people


def test_every_format_is_identified():
    text = b"Hollin Timber Ltd\n\nBalance sheet\n\nAs at 31 March 2024\n\nIt balances."
    document = read(text, "a.txt")
    assert (document.organisation, document.period) == ("Hollin Timber Ltd", "31 March 2024")


PIECES = ["Ltd", "The ", "A ", "Bank ", "of ", ", ", "FORM 4", "(Name of issuer)", " / ", "#", "|"]
PIECES += ["For the year ended ", "1 May ", "2024", "Q1 ", "Annual report", " reports results", "("]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_an_organisation_is_never_made_up(cover):
    document = identified(cover)
    assert document.organisation.casefold() in document.text.casefold()


def test_repetitive_covers_take_no_time():
    began = time.process_time()
    for piece in [*PIECES, "1", "and ", "Co ", "Draft ", "news", "A&"]:
        line = piece.replace("/", "") * 300
        identified(f"#{line[:200]}x / {line}x / " * 15, line[:400] + "x", line)
    assert time.process_time() - began < 3
