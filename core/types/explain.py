"""An explainer: one source at three reading levels, with the report of its checks."""

from datetime import datetime
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from core.types.answers import Estimate, Usage
from core.types.basics import Verdict
from core.types.evidence import Claim, EvidenceSpan, PassageRef, Source

Level = Literal["beginner", "intermediate", "advanced"]
Anchors = Literal["figures", "quotations"]
Place = Literal["title", "heading", "body", "takeaway", "limitation"]
State = Literal[
    "received",
    "briefing_ready",
    "designed",
    "drafted",
    "qa_a_complete",
    "approved",
    "rejected_input",
    "rejected_qa",
    "error",
]

LEVELS: tuple[Level, ...] = ("beginner", "intermediate", "advanced")
ENDED: tuple[State, ...] = ("approved", "rejected_input", "rejected_qa")
WAVES = ("Briefing", "Design", "Writing", "Review", "Claim check")


class ExplainConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    levels: list[Level] = Field(list(LEVELS), min_length=1)
    audience: str | None = Field(None, max_length=300, description="Who will read it.")
    language: str | None = Field(None, max_length=60, description="Unset: the source's.")
    anchors: Anchors = Field(
        "figures", description="What the briefing must take from the source verbatim, three times."
    )
    auto_run: bool = Field(
        False,
        validation_alias=AliasChoices("autoRun", "auto_run"),
        description="Run to the end without waiting for `advance`.",
    )

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: list[Level]) -> list[Level]:
        return [level for level in LEVELS if level in levels]


class Material(BaseModel):
    """What is to be explained. `focus` holds the questions of the thread that it came from."""

    sources: list[Source]
    title: str = ""
    focus: str = ""
    pasted: str = Field("", description="The pasted source as it was typed.")
    thread_id: str | None = None
    notices: list[str] = []
    unread: list[int] = Field([], description="Web pages whose full text is still to be fetched.")


class Readability(BaseModel):
    grade: float | None = Field(description="Flesch-Kincaid grade; null outside the Latin script.")
    words: int = Field(description="A Chinese, Japanese or Thai character counts as a word.")
    words_per_sentence: float


class Section(BaseModel):
    heading: str
    text: str


class Explanation(BaseModel):
    """One approved level. Its parts are plain text."""

    title: str
    sections: list[Section]
    takeaways: list[str]
    limitations: list[str]
    text: str = Field(description="All but the title, as Markdown.")
    readability: Readability


class CheckedClaim(BaseModel):
    """One sentence or heading of a draft. Only `supported` ones are delivered."""

    level: Level
    number: int = Field(description="Its place in the level's draft, from 1.")
    place: Place
    text: str
    verdict: Literal["supported", "unsupported", "distorted"]
    basis: Literal["evidence", "silence", "label", "left_out"] = Field(
        "evidence",
        description="`silence`: it says what the source does not cover. `label`: it states "
        "nothing. `left_out`: a heading that might state something, and was replaced.",
    )
    reason: str = ""
    evidence: str | None = Field(None, description="The source's own sentences.")
    spans: list[EvidenceSpan] = []
    judge: str = Field("", description="What the judging model said, before code checked it.")
    start: int = Field(0, description="Where it stands in an approved level's `text`.")
    end: int = 0

    @property
    def fails(self) -> bool:
        return self.verdict != "supported" and self.basis != "left_out"

    def as_claim(self) -> Claim:
        """In the terms of the sources panel and the exporter."""
        verdict: Verdict = "contradicted" if self.verdict == "distorted" else self.verdict
        places = dict.fromkeys((span.n, span.index) for span in self.spans)
        return Claim(
            **self.model_dump(include={"text", "evidence", "spans", "start", "end"}),
            citations=list(dict.fromkeys(n for n, _ in places)),
            passages=[PassageRef(n=n, index=index) for n, index in places],
            verdict=verdict,
            note=self.reason or None,
        )


class InputCheck(BaseModel):
    """The briefing's figures or quotations, by whether the source has them verbatim."""

    anchors: Anchors
    confirmed: list[str] = []
    unconfirmed: list[str] = []
    parts: int = Field(0, description="How many parts the source was read in.")


class Review(BaseModel):
    """QA-A's scores, from 1 to 5, for the draft as it was before any correction."""

    accuracy: int
    level_fit: int
    clarity: int
    completeness: int
    problems: list[str]
    corrected: bool


class QaReport(BaseModel):
    passed: bool | None = Field(description="Null until the job has ended.")
    input: InputCheck | None
    reviews: dict[Level, Review]
    claims: list[CheckedClaim]


class Stage(Usage):
    """The calls of one stage, retries included."""

    name: str
    wave: int
    model: str
    seconds: float


class ExplainerSummary(BaseModel):
    job_id: str
    state: State
    title: str
    running: bool
    created_at: datetime


class Explainer(ExplainerSummary):
    """The job, and once it has ended, its artifact."""

    run_id: str | None = Field(description="While it runs: its id under `/api/jobs`.")
    levels: dict[Level, Explanation] | None = Field(description="Null unless approved.")
    qa: QaReport
    what_to_add: list[str] = Field(description="After a rejection: what to add or to do.")
    usage: Usage
    reason: str | None = Field(description="Why it was rejected.")
    quotations_may_do: bool = Field(description="It was turned away only for lack of figures.")
    error: str | None = Field(description="Why the last wave failed. Advancing resumes it.")
    waves_done: int
    config: ExplainConfig
    estimate: Estimate | None = Field(description="What was expected before the run.")
    stages: list[Stage]
    sources: list[Source] = Field(description="Each with the passages that hold evidence.")
    notices: list[str]
    thread_id: str | None
    revises: str | None = Field(description="The rejected job that this one started from.")


def artifact_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | Explainer.model_json_schema(mode="serialization")
