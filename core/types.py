"""The evidence, answer and event types that the whole system speaks.

Answers are stored and sent as JSON, so fields may be added (with a default) but never renamed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

Scope = Literal["documents", "web", "both"]
Recency = Literal["day", "week", "month", "year"]
Tier = Literal["small", "mid", "strong"]
Verdict = Literal["supported", "unsupported", "contradicted", "unchecked"]

# Called with what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

DEFAULT_COLLECTION = "default"


def no_progress(_task: str, _done: int, _total: int) -> None:
    """The progress callback for callers that show none."""


@dataclass(frozen=True)
class User:
    id: str
    name: str
    is_owner: bool


class Passage(BaseModel):
    text: str
    page: int | None = None
    heading: str = Field("", description="The path of headings above it, joined by ' > '.")


class Hit(Passage):
    """A passage that a search found, with the document or web page that holds it."""

    name: str
    title: str = ""
    url: str | None = None
    document_id: int | None = None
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
    reviewed: bool = Field(False, description="The user has looked into it.")


class ModelCall(BaseModel):
    """One request to a language model. `cost_usd` is None when the price is unknown."""

    purpose: str
    model: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    seconds: float = 0.0
    failed: bool = False


class Usage(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


class Search(BaseModel):
    """A query that was run: over `documents`, or sent to the named web provider."""

    where: str
    query: str
    results: int = 0
    error: str | None = None


class Image(BaseModel):
    url: str
    description: str = ""


class WebFilters(BaseModel):
    domains: list[str] = []
    exclude_domains: list[str] = []
    recency: Recency | None = None
    images: bool = False


class DocumentFilter(BaseModel):
    """Narrows a collection by what its documents say of themselves. Blank parts match all."""

    title: str = Field("", description="Part of the title, in any case.")
    author: str = Field("", description="Part of the author's name, in any case.")
    since: str = Field("", description="The first date: YYYY, YYYY-MM or YYYY-MM-DD.")
    until: str = Field("", description="The last date, in the same forms.")

    def __bool__(self) -> bool:
        return any((self.title, self.author, self.since, self.until))


class Question(BaseModel):
    """What a user asks. An unset scope or collection is the thread's, else the default."""

    text: str
    thread_id: str | None = None
    scope: Scope | None = None
    collection: str | None = None
    documents: list[str] = Field([], description="Names of the only documents to search.")
    filter: DocumentFilter = DocumentFilter()
    attachments: str | None = Field(None, description="An upload job, whose files are asked about.")
    model: str | None = None
    web: WebFilters = WebFilters()
    strict: bool | None = Field(None, description="Withhold claims that do not pass the check.")
    second_opinion: bool | None = Field(None, description="Ask the strong tier about doubts.")
    suggest: bool = Field(False, description="Let the model word the follow-ups: one more call.")
    replaces: str | None = Field(None, description="The turn to redo; later turns go with it.")


class Answer(BaseModel):
    """The outcome of a question. `text` is Markdown from a model, or plain quotations."""

    status: Literal["answered", "declined", "failed"]
    mode: Literal["model", "extractive"]
    thread_id: str = ""
    query: str = ""
    text: str = ""
    sources: list[Source] = []
    claims: list[Claim] = []
    notices: list[str] = []
    usage: Usage = Usage()
    error: str | None = None
    model: str | None = None
    documents: list[str] = Field([], description="The documents that the question was limited to.")
    searches: list[Search] = []
    suggestions: list[str] = []
    images: list[Image] = []
    seconds: float = 0.0
    withheld: int = Field(0, description="Claims that strict mode left out.")
    computed: bool = Field(False, description="Worked out over a whole table, not quoted.")


class CheckReport(BaseModel):
    """`text` is the checked text with its citations mended; claims' offsets point into it."""

    claims: list[Claim]
    text: str
    sources: list[Source]
    notices: list[str] = []
    usage: Usage = Usage()


class Turn(BaseModel):
    id: str
    question: str
    answer: Answer
    created_at: datetime


class ThreadSummary(BaseModel):
    id: str
    title: str
    scope: Scope
    collection: str
    updated_at: datetime


class RunningTurn(BaseModel):
    """A question whose answer is still being written. Its job's id becomes the turn's."""

    job_id: str
    question: str
    replaces: str | None = None


class Thread(ThreadSummary):
    turns: list[Turn]
    running: RunningTurn | None = None


class ThreadStarted(BaseModel):
    type: Literal["thread"] = "thread"
    thread_id: str


class Status(BaseModel):
    """What the job is doing now, for a status line."""

    type: Literal["status"] = "status"
    text: str


class SourcesFound(BaseModel):
    type: Literal["sources"] = "sources"
    sources: list[Source]
    searches: list[Search] = []


class Token(BaseModel):
    type: Literal["token"] = "token"
    text: str


class Reset(BaseModel):
    """The tokens so far are void: they were reasoning, or the job resumed after a crash."""

    type: Literal["reset"] = "reset"


class ClaimChecked(BaseModel):
    """A verdict on the claim that starts at `claim.start` in the tokens so far."""

    type: Literal["claim"] = "claim"
    claim: Claim


class Finished(Answer):
    type: Literal["result"] = "result"


Event = ThreadStarted | Status | SourcesFound | Token | Reset | ClaimChecked | Finished
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class Draft(BaseModel):
    """A job's events so far, folded into what a page shows."""

    status: str = ""
    text: str = ""
    sources: list[Source] = []
    searches: list[Search] = []
    claims: list[Claim] = []
    result: Answer | None = None

    def apply(self, event: Event) -> None:
        match event:
            case Status():
                self.status = event.text
            case SourcesFound():
                self.sources, self.searches = event.sources, event.searches
            case Token():
                self.text += event.text
            case Reset():
                self.text, self.claims = "", []
            case ClaimChecked():
                others = [claim for claim in self.claims if claim.start != event.claim.start]
                self.claims = sorted([*others, event.claim], key=lambda claim: claim.start)
            case Finished():
                self.result = event


class CollectionInfo(BaseModel):
    name: str
    documents: int
    passages: int
    embedded: int = Field(description="Passages that have vectors; the rest match by keyword.")
    embedding_model: str
    chunk_size: int
    chunk_overlap: int


class DocumentInfo(BaseModel):
    id: int
    name: str
    passages: int
    title: str = ""
    author: str = ""
    date: str = ""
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
