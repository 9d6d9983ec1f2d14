"""Questions, their answers, what they cost, and the threads that keep them."""

import re
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from core.types.basics import Depth, Scope
from core.types.evidence import Claim, Source
from core.types.limits import DocumentFilter, Limits, WebFilters
from core.types.notices import Noticed

MOST_SUB_QUESTIONS, MOST_COLUMNS = 10, 20
# Stands for the answer to an earlier sub-question, counted from 1.
EARLIER_ANSWER = re.compile(r"\(answer (\d{1,2})\)", re.IGNORECASE)

# The tool that a table across documents names in its steps.
READ_DOCUMENT = "read_document"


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


class Estimate(BaseModel):
    """What a run is likely to use. `cost_usd` is None when a model's price is unknown."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


class Step(BaseModel):
    """One use of a tool by an agent."""

    number: int
    sub_question: int | None = Field(None, description="Its place in the plan, from 0.")
    tool: str
    input: str = Field("", description="The query, address or document that it was given.")
    results: int = Field(0, description="The passages that it found.")
    error: str | None = None
    repeated: bool = Field(False, description="Made before, so it was not run again.")


class Cell(BaseModel):
    """What one document says on one column of a grid."""

    column: str
    value: str | None = Field(None, description="Null unless its status is `found`.")
    claims: list[int] = Field([], description="Places in the answer's list of claims.")
    status: Literal["found", "not_stated", "not_read", "withheld"] = "not_read"


class Row(BaseModel):
    """One document's line in a grid."""

    document: str
    n: int | None = Field(None, description="The document's number among the sources, if cited.")
    finding: str = Field("", description="Plain text, without citation marks.")
    found: bool | None = Field(
        None, description="Null when it was not read, or the finding is withheld."
    )
    claims: list[int] = Field([], description="Places in the answer's list of claims.")
    cells: list[Cell] = Field([], description="In the order of the columns.")
    version: int | None = Field(None, description="Changes whenever the document's text does.")
    partial: bool = Field(False, description="Only the likeliest passages of it were read.")

    def shown(self, cell: Cell, mode: str) -> str:
        """Only a document that a model has read whole can be said not to say something."""
        silent = "Not in the passages read" if self.partial else "Does not say"
        words = {
            "not_stated": silent if mode == "model" else "Nothing found",
            "withheld": "Withheld: it did not pass the check",
        }
        return cell.value or words.get(cell.status, "Not read")


class Search(BaseModel):
    """A query that was run: over `documents`, or sent to the named web provider."""

    where: str
    query: str
    results: int = 0
    error: str | None = None
    page: int | None = Field(None, description="A page that was read whole. `query` is its file.")


class Image(BaseModel):
    url: str
    description: str = ""


class Exchange(BaseModel):
    """A turn of a conversation that the client keeps, not a thread."""

    question: str
    answer: str = ""


class Question(Limits):
    """What a user asks. An unset scope, collection or limit is the thread's, else the default.

    A limit that is set replaces the thread's, so an empty one lifts it.
    """

    text: str
    thread_id: str | None = None
    scope: Scope | None = None
    collection: str | None = None
    model: str | None = None
    depth: Depth = Field("thorough", description="`quick` is one search and few passages.")
    strict: bool | None = Field(None, description="Withhold claims that do not pass the check.")
    second_opinion: bool | None = Field(None, description="Ask the strong tier about doubts.")
    suggest: bool = Field(False, description="Let the model word the follow-ups: one more call.")
    replaces: str | None = Field(None, description="The turn to redo. It is kept as a version.")
    earlier: list[Exchange] = Field([], description="The conversation, if the thread has no turns.")
    style: str = Field("", description="The asker's wishes for the wording, such as a language.")


class ResearchQuestion(Question):
    plan: list[str] | None = Field(None, description="Sub-questions to use; unset, it plans.")
    table: bool | None = Field(None, description="A grid; unset, the question decides.")
    columns: list[str] | None = Field(None, description="A grid's; unset, they are proposed.")
    reuse: bool = Field(True, description="Keep the cells that the thread's grids have filled.")


class Plan(Noticed):
    """What a research run would do. With `table`, it visits `documents` documents instead."""

    plan: list[str]
    table: bool = False
    documents: int = 0
    columns: list[str] = Field([], description="Those of a grid.")
    estimate: Estimate = Estimate()
    usage: Usage = Field(Usage(), description="What the planning itself used.")


class Answer(Noticed, BaseModel):
    """The outcome of a question. `text` is Markdown from a model, or plain quotations."""

    status: Literal["answered", "declined", "failed"]
    mode: Literal["model", "extractive"]
    thread_id: str = ""
    query: str = ""
    text: str = ""
    sources: list[Source] = []
    claims: list[Claim] = []
    usage: Usage = Usage()
    error: str | None = None
    error_code: str | None = Field(None, description="The failure's code as in errors, if known.")
    model: str | None = None
    documents: list[str] = Field([], description="The documents that the question was limited to.")
    filter: DocumentFilter = Field(DocumentFilter(), description="What narrowed the documents.")
    web: WebFilters = Field(WebFilters(), description="What narrowed the web.")
    searches: list[Search] = []
    suggestions: list[str] = []
    images: list[Image] = []
    seconds: float = 0.0
    withheld: int = Field(0, description="Claims that strict mode left out.")
    computed: bool = Field(False, description="Worked out over a whole table, not quoted.")
    closest: bool = Field(False, description="Declined, but its sources are on the subject.")
    kind: Literal["answer", "report", "check"] = Field(
        "answer", description="A report is Research's, and a check's text is the user's draft."
    )
    plan: list[str] = []
    steps: list[Step] = []
    table: list[Row] | None = Field(None, description="A report's rows, one for each document.")
    estimate: Estimate | None = Field(None, description="What was expected before the run.")

    @property
    def is_table(self) -> bool:
        """One that was stopped early has no rows, only the steps that read its documents."""
        return self.table is not None or any(step.tool == READ_DOCUMENT for step in self.steps)

    @property
    def columns(self) -> list[str]:
        return [cell.column for row in (self.table or [])[:1] for cell in row.cells]

    @property
    def unfinished(self) -> str | None:
        """Why it is not whole, if it is not."""
        if self.status == "failed":
            return self.error or "Something went wrong."
        broken = ("stopped", "cut_off", "incomplete")
        return next((notice for notice in self.notices if notice.code in broken), None)

    def limited_to(self) -> str:
        """A sentence, or nothing if the question had no limits."""
        limits = Limits(documents=self.documents, filter=self.filter, web=self.web)
        web_only = self.searches and all(each.where != "documents" for each in self.searches)
        return limits.within("web" if web_only else "both").sentence()


class CheckReport(Noticed):
    """`text` is the checked text with its citations mended; claims' offsets point into it."""

    claims: list[Claim]
    text: str
    sources: list[Source]
    usage: Usage = Usage()
    check_id: str | None = Field(None, description="Null unless it was saved.")


class Version(BaseModel):
    """Another answer in a turn's place: one that it replaced, or a redo that did not replace it."""

    id: str
    question: str
    created_at: datetime
    status: Literal["answered", "declined", "failed"]
    unfinished: str | None = Field(description="Why it is not whole. Null if it is.")
    later_turns: int = Field(description="The turns that followed it, and come back with it.")
    usage: Usage


class Turn(BaseModel):
    id: str
    question: str
    answer: Answer
    created_at: datetime
    versions: list[Version] = Field([], description="In a thread: its others, oldest first.")


class ThreadSummary(BaseModel):
    id: str
    title: str
    scope: Scope
    collection: str
    updated_at: datetime
    kind: Literal["chat", "research", "check"] = Field(
        "chat", description="Whether it holds a report, or is a saved check."
    )


class RunningTurn(BaseModel):
    """A question whose answer is still being written. Its job's id becomes the turn's."""

    job_id: str
    question: str
    replaces: str | None = None
    kind: str = Field("ask", description="The job's kind: `ask`, `research` or `check`.")


class Thread(ThreadSummary):
    turns: list[Turn]
    limits: Limits = Field(Limits(), description="What a follow-up keeps unless it names others.")
    running: RunningTurn | None = None
