"""Passages, the sources that hold them, and the claims that cite them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

from pydantic import BaseModel, Field

from core.tables import Scale, Table, TableRow
from core.types.basics import CheckedBy, Verdict


class Stretch(NamedTuple):
    """Characters of a passage: one table row, or the text between rows."""

    start: int
    end: int
    table: Table | None = None
    row: TableRow | None = None


class Passage(BaseModel):
    text: str
    page: int | None = None
    heading: str = Field("", description="The path of headings above it, joined by ' > '.")
    tables: tuple[Table, ...] = Field((), description="The tables whose rows are in `text`.")
    scale: Scale | None = Field(None, description="The stated scale that governs its figures.")

    def stretches(self) -> Iterator[Stretch]:
        at = 0
        for table in self.tables:
            for row in table.rows:
                if row.start > at:
                    yield Stretch(at, row.start - 1)
                yield Stretch(row.start, end := table.end(row), table, row)
                at = end + 1
        if at < len(self.text):
            yield Stretch(at, len(self.text))

    def widened(self, start: int, end: int) -> tuple[int, int]:
        """The span, grown to take in the whole of any table row that it touches."""
        for table in self.tables:
            for row in table.rows:
                if row.start < end and start < table.end(row):
                    start, end = min(start, row.start), max(end, table.end(row))
        return start, end

    def cut(self, start: int, end: int) -> Self:
        """An excerpt. A row that it holds only a part of is left as text."""
        tables = []
        for table in self.tables:
            within = (row for row in table.rows if start <= row.start and table.end(row) <= end)
            if rows := tuple(replace(row, start=row.start - start) for row in within):
                tables.append(replace(table, rows=rows))
        return self.model_copy(update={"text": self.text[start:end], "tables": tuple(tables)})

    @property
    def captions(self) -> tuple[str, ...]:
        return tuple(table.caption for table in self.tables)

    @property
    def section(self) -> str:
        """What its first table row stands under."""
        return next((row.section for table in self.tables for row in table.rows), "")


class Hit(Passage):
    """A passage that a search found, with the document or web page that holds it."""

    name: str
    title: str = ""
    url: str | None = None
    document_id: int | None = None
    place: int | None = Field(None, description="Orders the passages of a document or page.")
    score: float = 0.0
    similarity: float | None = Field(None, description="Its cosine with the query, if embedded.")


class Source(BaseModel):
    """One document or web page under the number that the ledger gave it."""

    n: int
    name: str
    title: str
    url: str | None = None
    document_id: int | None = None
    passages: list[Passage]
    author: str = ""
    date: str = ""
    organisation: str = ""
    period: str = ""
    media_type: str = ""


class PassageRef(BaseModel):
    n: int
    index: int


class EvidenceSpan(PassageRef):
    """Characters of a passage's text."""

    start: int
    end: int


class Claim(BaseModel):
    """`supported` means that a source says so, not that it is true."""

    text: str
    citations: list[int] = []
    passages: list[PassageRef] = []
    verdict: Verdict = "unchecked"
    score: float | None = None
    evidence: str | None = None
    note: str | None = Field(None, description="Why the claim has its verdict, in plain words.")
    start: int = Field(0, description="Where the sentence begins in the answer's text.")
    end: int = Field(0, description="Where it ends, citation markers included.")
    spans: list[EvidenceSpan] = Field([], description="Where the evidence stands.")
    uncertain: bool = Field(False, description="The score is close to the threshold.")
    cited_as: list[int] | None = Field(None, description="The writer's citations, if mended.")
    second_opinion: str | None = Field(None, description="The model whose verdict this is.")
    checked_by: CheckedBy | None = Field(None, description="Who decided. Null when unchecked.")
    working: str | None = Field(None, description="A computed figure's sum, with its operands.")
    operands: list[EvidenceSpan] = Field([], description="Where the sum's operands stand.")
    refuted: bool = Field(False, description="Code found a figure wrong, so no model can pass it.")
    reviewed: bool = Field(False, description="The user has looked into it.")
