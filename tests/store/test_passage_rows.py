from dataclasses import replace

from core.documents import Document, split_passages
from core.documents.document import Outline, Section
from core.retrieval.recutting import recut
from core.store.evaluation import copies
from core.store.library import documents, passages
from core.store.library.documents import NewDocument
from core.types import Passage, Scale

SCALE = Scale("In € millions", "millions", "EUR", 2, "Results")


def accounts():
    outline = Outline()
    outline.prose("The ferry ran all year.", 1)
    outline.table(
        [Section("Income"), ["Fares", "", "4.1"], ["Notes", "A long remark. " * 30, "−0.2"]],
        ["", "Year 2023", "Year 2024"],
        2,
        header=[["", "Year", None], ["", "2023", "2024"]],
        caption="Table 1: \\u0000 Takings",
        notes=["Unaudited."],
    )
    outline.table([["Crew", "9"]], (), 2)
    first, *rows = outline.blocks
    return Document(blocks=[first, *(replace(row, scale=SCALE) for row in rows)])


def plain(hits):
    return [Passage(**{name: getattr(hit, name) for name in Passage.model_fields}) for hit in hits]


def test_tables_and_scales_are_stored_copied_and_cut_anew(app, owner):
    db, collection, document = app.context.db, app.library.find(owner, "default"), accounts()
    cut = split_passages(document, 200, 0)
    facts = "a", "a.pdf", "", None, "", "", "", None, "application/pdf", 1, "en", []
    documents.save(db, collection.id, [NewDocument(*facts, document.text, cut)])
    [stored] = app.library.documents(owner)

    assert plain(passages.of_document(db, stored.id)) == cut
    prose, table, *_ = indexed = passages.after(db, collection.id, 0, 100)
    assert (prose.captions, prose.section, prose.scale) == ((), "", None)
    assert (table.captions, table.section) == (("Table 1: \\u0000 Takings",), "Income")
    assert table.scale == SCALE
    found = passages.hits(db, collection.id, [each.id for each in indexed])
    assert plain(found[each.id] for each in indexed) == cut
    assert len(db.rows("select 1 from passages where tables is null and scale is null")) == 1
    assert next(copies.batches_of(db, collection.id))[0].passages == cut

    copies.cut_anew(db, collection.id, 900, 0, lambda d: recut(d.text, d.passages, 900, 0))
    assert plain(passages.of_document(db, stored.id)) == split_passages(document, 900, 0)
