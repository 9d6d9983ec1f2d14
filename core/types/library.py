"""Collections, documents and the reports of adding them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, Field

from core.tables import Scale, Unit

# Raise it when the readers would read a stored file better, and `reread` is offered for the rest.
READERS_VERSION = 1

Correctable = Literal["title", "organisation", "period"]
CORRECTABLE: tuple[Correctable, ...] = get_args(Correctable)
LONGEST_CORRECTION = 300


class CollectionInfo(BaseModel):
    name: str
    documents: int
    passages: int
    embedded: int = Field(description="Passages that have vectors; the rest match by keyword.")
    embedding_model: str
    chunk_size: int
    chunk_overlap: int
    search_method: str = "fusion"
    rerank_searches: bool = False
    rerank_answers: bool = True
    repair_citations: bool = True
    shared: bool = Field(False, description="Everyone who can sign in may read it.")
    shared_by: str | None = Field(None, description="Its owner, if that is another user.")
    read_by_older_readers: int = Field(0, description="Documents that `reread` may improve.")


class DocumentInfo(BaseModel):
    id: int
    name: str
    passages: int
    title: str = ""
    author: str = ""
    date: str = ""
    organisation: str = ""
    period: str = Field("", description="The time that it reports on, in its own words.")
    url: str | None = None
    media_type: str = ""
    size: int = 0
    has_original: bool = False
    notices: list[str] = []
    added_at: datetime
    corrected: list[Correctable] = Field([], description="The fields that the user has set.")
    read_by_older_readers: bool = Field(False, description="`reread` may improve it.")

    def beyond_title(self) -> list[str]:
        """Its organisation, period and author, but for what is said already."""
        said, more = self.title, []
        for fact in (self.organisation, self.period, self.author):
            if fact.casefold() not in said.casefold():
                said += f" {fact}"
                more.append(fact)
        return more


@dataclass(frozen=True, slots=True)
class WholeRow:
    cells: tuple[str, ...]
    page: int | None
    section: str
    is_section: bool


class WholeTable(BaseModel):
    """A table with all of its rows. `page`, `heading` and `scale` are those of the first."""

    number: int
    page: int | None
    heading: str
    caption: str
    header: tuple[tuple[str | None, ...], ...]
    columns: tuple[str, ...]
    rows: list[WholeRow] = []
    notes: tuple[str, ...]
    scale: Scale | None


class StatedScale(BaseModel):
    """`page` and `heading` are where it is stated, and `pages` those that it governs."""

    statement: str
    unit: Unit | None
    currency: str
    page: int | None
    heading: str
    pages: list[int]


class DocumentAsRead(DocumentInfo):
    text: str
    tables: list[WholeTable]
    scales: list[StatedScale]


class Added(BaseModel):
    name: str
    passages: int
    notices: list[str] = []


class Unchanged(BaseModel):
    name: str


class Skipped(BaseModel):
    name: str
    reason: str


class AddReport(BaseModel):
    added: list[Added] = []
    unchanged: list[Unchanged] = []
    skipped: list[Skipped] = []
    embedding_error: str | None = Field(None, description="Why some passages have no vectors yet.")


class RereadReport(BaseModel):
    reread: list[Added] = []
    skipped: list[Skipped] = Field([], description="Documents that stay as they were, and why.")
    without_original: int = Field(0, description="Documents left out as no file of theirs is kept.")
    embedding_error: str | None = Field(None, description="Why some passages have no vectors yet.")


class Upload(BaseModel):
    """An uploaded file on its way into a collection, or with `reread` a stored one."""

    id: int
    name: str
    size: int
    state: Literal["waiting", "reading", "added", "unchanged", "failed"]
    reason: str = ""
    needs_password: bool = False
    reread: bool = False
    seconds_left: float | None = Field(None, description="An estimate, until it has been read.")


class SyncReport(AddReport):
    removed: list[str] = []
    kept: list[Skipped] = Field([], description="Documents whose file is in doubt, and why.")


class PageImage(BaseModel):
    """A page of a PDF. A box is left, top, width and height, as fractions of the page."""

    number: int
    image: str = Field(description="A data URL.")
    passage: list[tuple[float, float, float, float]] = []
    quotes: list[tuple[float, float, float, float]] = []


class CitedPages(BaseModel):
    pages: list[PageImage]
    notice: str | None = None


class MissingOriginal(BaseModel):
    """Why a cited document's file cannot be opened. `current_id` has its name now."""

    document_id: int
    reason: Literal["replaced", "removed", "unshared", "not_kept"]
    current_id: int | None
