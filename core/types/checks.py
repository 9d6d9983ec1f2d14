"""Checks of a user's own draft, and those that are saved."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from core.types.answers import CheckReport, Question
from core.types.evidence import Source

MOST_CLAIMS = 300
MOST_SOURCES = 100
LONGEST_TEXT = 100_000
LONGEST_SOURCES = 5_000_000
LARGEST_DRAFT_MB = 20


class Attached(NamedTuple):
    name: str
    data: bytes


@dataclass
class CheckRequest:
    """With `check_id` it runs a saved check again, and whatever is None stays as it was.

    Sources are numbered in the order `pasted`, kept files, `files`, then the library's documents.
    An empty `collection` leaves the library out.
    """

    draft: str | Attached | None = None
    pasted: list[str] | None = None
    files: list[Attached] = field(default_factory=list)
    # The names of the files to go on using, of those that the check has.
    kept_files: list[str] | None = None
    collection: str | None = None
    documents: list[str] | None = None
    password: str | None = field(default=None, repr=False)
    second_opinion: bool | None = None
    check_id: str | None = None


@dataclass(frozen=True)
class Manuscript:
    """A draft as Markdown. `name` is empty if it was typed; `word` is the file, if a DOCX."""

    text: str
    name: str = ""
    word: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class CheckInput:
    """A source that comes with a check. One that is pasted has no name."""

    name: str
    source: Source | None = None
    id: int = 0
    original_id: int | None = None


class CheckQuestion(Question):
    """`text` is the check's title."""

    draft: str


class CheckSetup(BaseModel):
    """What a saved check's latest run was given."""

    draft: str = ""
    draft_name: str = Field("", description="The uploaded draft's name; empty if it was typed.")
    pasted: list[str] = Field([], exclude=True)
    files: list[str] = Field([], description="The names of its source files.")
    collection: str | None = None
    documents: list[str] = []


class CheckSummary(BaseModel):
    check_id: str
    title: str
    updated_at: datetime
    claims: int = Field(description="In its latest finished run; 0 if there is none.")
    doubts: int = Field(description="Those of them that are not supported.")
    running: bool


class SavedCheck(CheckReport):
    """Its latest finished run. With none yet, it has no claims."""

    title: str
    turn_id: str | None = Field(description="Names the run, as for marking a claim as reviewed.")
    checked_at: datetime | None
    job_id: str | None = Field(description="The job of a run that is under way.")
    error: str | None = Field(description="Why the latest run did not finish, if it did not.")
    setup: CheckSetup
