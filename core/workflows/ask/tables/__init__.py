"""Questions that need a whole table: computed over every row, or flagged as having seen few."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from core.documents import Block, older_rows
from core.engine.steps import Working
from core.retrieval.recutting import blocks_of
from core.retrieval.terms import terms as search_terms
from core.store import documents, passages
from core.types import DocumentInfo, Hit, Question, Status
from core.workflows.ask.gather import Gathered
from core.workflows.ask.named_cells import label_of
from core.workflows.ask.tables.compute import compute
from core.workflows.ask.tables.plan import plan_for
from core.workflows.ask.tables.table import Table, tables_in
from core.workflows.ask.tools import Tools

# Wide on purpose: a false alarm costs a notice, and a miss would let a wrong figure stand.
_NEEDS_EVERY_ROW = re.compile(
    r"\b(?:how (?:many|much|often)|number of|count|totals?|sum|add(?:ed)? up|altogether|combined"
    r"|overall|average|avg|mean|median|typical|max(?:imum)?|min(?:imum)?|most|least|best|worst"
    r"|(?!inter|for|requ|harv|sugg|inv|prot|cont|cr|ch|gu|qu)\w{2,}est|top|bottom|first|last"
    r"|all|every|each|any|list|rank|range|share|percent(?:age)?|proportion|fraction"
    r"|(?:more|less|fewer) than|which \w+s (?:are|were|have|had)"
    r"|wie ?viele?|summe|gesamt\w*|insgesamt|durchschnitt\w*|größte\w*|höchste\w*|kleinste\w*"
    r"|combien|somme|moyenne?|l[ea]s? (?:plus|moins)|cu[aá]nt[oa]s?|suma|promedio|media|mayor|menor"
    r"|quant[ieoa]s?|hoeveel)\b|多少|总|合计|合計|平均|最|いくつ|сколько",
    re.IGNORECASE,
)
_PASSAGES_CITED = 3
_FEW_CHOSEN = 20
_SHORTEST_PIECE = 20


class Computed(BaseModel):
    """The result with its working, and passages that hold rows which went into it."""

    text: str
    hits: list[Hit]
    notices: list[str] = []


class Extent(BaseModel):
    """A table's size, and those of its rows that the search found, with how often each occurs."""

    document_id: int
    label: str
    rows: int
    found: dict[str, int]


class Tabled(BaseModel):
    result: Computed | None = None
    tables: list[Extent] = []


def look_at_tables(
    query: str, question: Question, found: Gathered, tools: Tools
) -> Working[Tabled]:
    if question.scope == "web" or not (
        _NEEDS_EVERY_ROW.search(query) or _NEEDS_EVERY_ROW.search(question.text)
    ):
        return Tabled()
    hits = found.hits + found.nearby
    tables, stored = [], {}
    for document in _candidates(query, hits, tools):
        stored[document.id] = passages.of_document(tools.db, document.id)
        tables += tables_in(document, _blocks(document, stored[document.id], tools))
    if not tables:
        return Tabled()
    yield Status(text="Reading whole tables")
    plans = [(table, plan) for table in tables if (plan := plan_for(query, table))]
    if _counted_in_prose(query, found.hits, tables):
        plans = []
    # When the question fits two tables, there is no telling which one was meant.
    if len(plans) == 1 and plans[0][0].is_whole and (outcome := compute(*plans[0])):
        table, (text, rows) = plans[0][0], outcome
        lines = {row.line for row in rows}
        whole = stored[table.document.id]
        cited = [hit for hit in whole if lines.intersection(hit.text.split("\n"))] or whole[:1]
        if cited:
            # One of them may say that rows or values were lost.
            notices = [f"{table.document.name}: {notice}" for notice in table.document.notices]
            result = Computed(text=text, hits=cited[:_PASSAGES_CITED], notices=notices)
            return Tabled(result=result)
    if not plans and _looks_up_a_row(query, found.hits):
        return Tabled()
    extents = [_extent(table, hits) for table in tables]
    fitting = [table for table, _ in plans]
    return Tabled(
        tables=[e for e, t in zip(extents, tables, strict=True) if e.found or t in fitting]
    )


def _blocks(document: DocumentInfo, stored: Sequence[Hit], tools: Tools) -> list[Block]:
    has_tables = any(passage.tables for passage in stored)
    if not (has_tables or documents.without_structure(tools.db, [document.id])):
        return []
    blocks = blocks_of(documents.text(tools.db, document.id), stored)
    return blocks if has_tables else list(older_rows.with_tables(blocks, document.media_type))


def _looks_up_a_row(query: str, hits: Sequence[Hit]) -> bool:
    """A question such as "What were total assets?" needs only the row of that name."""
    asked = set(search_terms(query))
    needing = set(search_terms(" ".join(_NEEDS_EVERY_ROW.findall(query)))) - set(
        search_terms("much many")
    )
    for table in (table for hit in hits for table in hit.tables):
        labels = Counter(row.cells[0] for row in table.rows)
        for row in table.rows:
            label = label_of(row)
            is_named = label and label <= asked and labels[row.cells[0]] == 1 and not row.is_section
            if is_named and needing <= label.union(
                search_terms(" ".join([row.section, *table.columns]))
            ):
                return True
    return False


def _counted_in_prose(query: str, hits: Sequence[Hit], tables: Sequence[Table]) -> bool:
    """A text that says "450 members" knows better than the length of a table of some of them."""
    asked = re.fullmatch(r"how many (\w+)(?: are there| (?:do|does) .* have)?\W*", query.lower())
    rows = {row.line for table in tables for row in table.rows} if asked else set()
    prose = (line.lower() for hit in hits for line in hit.text.split("\n") if line not in rows)
    return bool(asked) and any(re.search(rf"\d (?:\w+ )?{asked and asked[1]}\b", s) for s in prose)


def _candidates(query: str, hits: Sequence[Hit], tools: Tools) -> list[DocumentInfo]:
    """The documents that the search found, that the user chose, or that the question names."""
    found = {hit.document_id for hit in hits if hit.document_id}
    ids = {hit.document_id for hit in hits if hit.document_id and hit.tables}
    ids |= documents.without_structure(tools.db, list(found - ids))
    if tools.documents and len(tools.documents) <= _FEW_CHOSEN:
        ids.update(tools.documents)
    if tools.collection:
        for name in re.findall(r"[\w-]+\.[a-zA-Z]{3,4}\b", query):
            named = documents.names(tools.db, tools.collection.id, name, limit=_FEW_CHOSEN)
            ids.update(key for key in named if tools.documents is None or key in tools.documents)
    return list(documents.by_id(tools.db, sorted(ids)).values())


def _lines(hits: Sequence[Hit], document_id: int) -> Counter[str]:
    texts = (hit.text for hit in hits if hit.document_id == document_id)
    return Counter(line for text in texts for line in text.split("\n"))


def _extent(table: Table, hits: Sequence[Hit]) -> Extent:
    rows, key = Counter(row.line for row in table.rows), table.document.id
    # A row that is longer than a passage comes in pieces, none of which counts as the row.
    found = {
        line: rows[line] for line in _lines(hits, key) if line in rows or _is_piece(line, rows)
    }
    return Extent(document_id=key, label=table.label, rows=len(table.rows), found=found)


def _is_piece(line: str, rows: Iterable[str]) -> bool:
    """A later piece opens with the row's label again, so it is known by its end."""
    return len(line) >= _SHORTEST_PIECE and any(line[-_SHORTEST_PIECE * 3 :] in row for row in rows)


def partly_seen(tables: Sequence[Extent], hits: Sequence[Hit], always: bool = False) -> list[str]:
    """A notice for each table of which `hits` hold only a part."""
    notices = []
    for table in tables:
        lines = _lines(hits, table.document_id)
        seen = sum(min(times, lines[line]) for line, times in table.found.items())
        touched = any(line in table.found or _is_piece(line, table.found) for line in lines)
        if always or (seen < table.rows and (touched or not table.found)):
            notices.append(
                f"This answer saw only {seen:,} of the {table.rows:,} rows of {table.label}, so it "
                "cannot give a count, total, average or extreme for the whole table."
            )
    return list(dict.fromkeys(notices))


def warned(question: str, notices: Sequence[str]) -> str:
    """The question as a model gets it. Names of tables are source text, and stay out of it."""
    if not notices:
        return question
    return (
        f"{question}\n\n(The sources hold only some of a table's rows. Do not count, add up, "
        "average or rank those rows: say that the whole table would be needed.)"
    )
