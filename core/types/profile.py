"""Profile Q&A: what a visitor gets back, and what the owner loads and edits."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from core.errors import SourcebookError
from core.types.library import AddReport

LONGEST_QUESTION = 500
TOO_LONG = f"The question is too long: it may have {LONGEST_QUESTION} characters."
CURATED = "Curated answer"
UNKNOWN = "I don't have that information: my profile does not say."
NO_PROFILE = "I don't have that information: no profile has been loaded yet."

Strategy = Literal["golden-match", "template", "ollama", "reactor"]
Layer = Literal["rate-limit", "repeats", "blocklist", "off-topic", "daily-address", "daily-total"]


class TooManyRequests(SourcebookError):
    code = "too_many_requests"


class Detail(BaseModel):
    """A passage that the answer rests on."""

    text: str
    section: str
    similarity: float = Field(ge=0, le=1)
    source: str | None = None


class Defense(BaseModel):
    blocked: bool = True
    reason: str
    layer: Layer


class ProfileReply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    answer: str
    details: list[Detail] = []
    strategy: Strategy
    ollama_error: str | None = None
    version: str | None = Field(None, description="The persona packet's hash, on the agent path.")
    is_golden: bool | None = None
    defense: Defense | None = None
    curated_question: str | None = Field(None, description="What a curated answer answers.")
    suggestions: list[str] | None = Field(None, description="Related questions that have answers.")
    unanswered: list[str] | None = Field(None, description="Of several questions, those unknown.")
    cached: bool = Field(False, exclude=True)

    @property
    def is_unknown(self) -> bool:
        return self.answer in (UNKNOWN, NO_PROFILE)

    def payload(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Pair(BaseModel):
    """A curated question and its answer. `source` is the file that it came from, if any."""

    question: str
    answer: str
    source: str = ""
    id: int = 0


class ProfileText(BaseModel):
    """A CV or note as it was read: Markdown that the owner can edit."""

    id: int
    name: str
    text: str


class Unanswered(BaseModel):
    id: int
    question: str
    times: int
    asked_at: datetime


class Asked(Unanswered):
    """`answer` is the latest reply, or None if the profile did not say."""

    answer: str | None


class Exposed(BaseModel):
    """An e-mail address, phone number or street address, and the texts or pairs that hold it."""

    kind: str
    text: str
    places: list[str]


class LoadReport(AddReport):
    """`pairs` counts the curated pairs in the files that were read."""

    pairs: int = 0
    removed: list[str] = Field([], description="Files that an earlier load brought.")
    cvs: list[str] = Field([], description="If there are several. Only the first is answered from.")


class Welcome(BaseModel):
    """All that the visitor page shows before a question."""

    name: str
    headline: str
    suggestions: list[str]
    is_sample: bool


class Overview(Welcome):
    texts: list[ProfileText]
    pairs: list[Pair]
    topics: list[str] = Field(description="The kinds of fact that were recognised.")
    published: bool
    cvs: list[ProfileText] = Field(description="Only the first is answered from.")
    exposed: list[Exposed]
    withheld: list[str] = Field(description="Stored lines that hold other people's details.")
