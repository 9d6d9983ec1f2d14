"""Collections, documents and the reports of adding them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

# Raise it when the readers would read a stored file better, and `reread` is offered for the rest.
READERS_VERSION = 1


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


class Upload(BaseModel):
    """An uploaded file on its way into a collection."""

    id: int
    name: str
    size: int
    state: Literal["waiting", "reading", "added", "unchanged", "failed"]
    reason: str = ""
    needs_password: bool = False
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
