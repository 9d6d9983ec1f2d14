"""A small fictional statement, as passages with their tables and scale."""

from dataclasses import replace

from core.documents import Document, split_passages
from core.documents.document import Outline, Section
from core.engine.citations.ledger import Ledger
from core.engine.walk.quoting import as_text, sentences_of
from core.text.scales import scale_of
from core.types import Answer, Hit

SCALE = scale_of("In millions, except per share data", 2)
ROWS = [
    Section("Ferries"),
    ["Ticket sales", "$3,891", "$3,540"],
    ["Fuel hedges (1)", "(4.6)", "412¹"],
    ["Harbour dues", "77", "77"],
    Section("Per share"),
    ["Diluted <b>earnings</b>", "2.15", "1.90"],
]
NOTES = ["(1) Settled with Quillfeather Bank.", "(2) Includes the Zanzibar route."]


def statement(size=1000, ended="Year"):
    outline = Outline()
    outline.table(
        ROWS,
        ["", f"{ended} 2025", f"{ended} 2024"],
        7,
        header=[["", ended, None], ["", "2025", "2024"]],
        caption="Results of Marlinspike",
        notes=NOTES,
    )
    document = Document(blocks=[replace(block, scale=SCALE) for block in outline.blocks])
    passages = split_passages(document, size, 0)
    return [Hit(**dict(passage), name="results.pdf", document_id=1) for passage in passages]


def quoting(words, question, size=130):
    """The answer that quotes the row with those words."""
    ledger = Ledger()
    [quote] = [q for hit in statement(size) for q in sentences_of(hit) if words in q.text]
    text, claims = as_text([quote], ledger, question)
    return Answer(
        status="answered", mode="extractive", text=text, claims=claims, sources=ledger.sources
    )
