"""Test cases, the runs that score them, and what the runs found."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from core.types.answers import Answer, Estimate, Usage
from core.types.basics import Depth
from core.types.evidence import Hit

SuiteName = Literal["retrieval", "answers", "research", "claims", "explainer", "profile"]
AblationName = Literal["chunks", "retriever", "reranker", "embedding", "agent", "repair", "depth"]
SearchMethod = Literal["rank-bm25", "bm25", "vectors", "rrf", "fusion"]
CaseOrigin = Literal["user", "imported", "chat", "model-written"]
RunState = Literal["running", "done", "stopped", "failed"]

BASELINE = "baseline"
# They are chosen with each question, so no collection can be given them.
PER_QUESTION: set[AblationName] = {"agent", "depth"}


class Evidence(BaseModel):
    document: str
    page: int | None = Field(None, ge=1, description="Its place in the file, from 1.")
    text: str = Field("", description="The document's words. They count only without a page.")


class Case(BaseModel):
    question: str
    facts: list[str] = Field([], description="Short strings, as the documents word them.")
    documents: list[str] = Field([], description="Names of the documents that the answer needs.")
    answerable: bool = True
    kind: str = Field("", description="A free label, such as `two-step`.")
    any_fact: bool = Field(False, description="The facts are wordings of one: any will do.")
    answer: str = Field("", description="A right answer in any words, for the judge to go by.")
    evidence: list[Evidence] = Field([], description="Where it stands. All of it is needed.")

    @property
    def can_be_looked_for(self) -> bool:
        """Whether a search can be scored on it. A reference answer alone needs a judge."""
        return self.answerable and bool(self.facts or self.documents)

    def as_written(self) -> dict[str, Any]:
        """Without `answer` and `evidence` if it has none, so that its set keeps its hash."""
        unused = {name for name in ("answer", "evidence") if not getattr(self, name)}
        return self.model_dump(include=Case.model_fields.keys() - unused)


class SavedCase(Case):
    id: int
    collection: str | None = Field(None, description="Null for the shipped fictional library.")
    origin: CaseOrigin


class CasesAdded(BaseModel):
    added: int = 0
    skipped: list[str] = Field([], description="What was left out, and why.")
    notices: list[str] = Field([], description="How a file was read: ignored columns, say.")
    usage: Usage = Usage()


class Drafting(BaseModel):
    running: bool
    status: str = ""
    error: str | None = None
    usage: Usage = Usage()


class RunRequest(BaseModel):
    """With neither `data` nor `collection`, the suite's shipped set is used."""

    suite: SuiteName
    collection: str | None = Field(None, description="Use this collection and its cases.")
    data: str | None = Field(None, description="A path on the server. For the owner only.")
    ablations: list[AblationName] = []
    cross: bool = Field(False, description="Try every combination, not one change at a time.")
    embedding_models: list[str] = Field([], max_length=8, description="To compare with its own.")
    size: int | None = Field(None, ge=1, description="Use a sample of this many cases.")
    use_model: bool = Field(True, description="Off: run as if no language model were set.")
    judge: bool = Field(True, description="Let the strong tier grade answers, at one call each.")
    refit: bool = Field(False, description="For `claims`: fit the check to this data.")
    model_judges: bool = Field(
        False, description="For `claims`: the strong tier has the last word."
    )


class Tuning(BaseModel):
    """The settings that an ablation varies."""

    model_config = ConfigDict(frozen=True)

    chunk_size: int
    chunk_overlap: int
    embedding_model: str
    search: SearchMethod = "fusion"
    rerank: bool = Field(False, description="Of searches in `retrieval`, otherwise of answers.")
    agent: bool = Field(False, description="Research's searches instead of Ask's.")
    repair: bool = True
    depth: Depth = "thorough"


class Metric(BaseModel):
    name: str
    label: str
    meaning: str = ""
    unit: Literal["share", "score", "seconds", "usd", "count"] = "share"
    higher_is_better: bool = True


class Figure(BaseModel):
    """A mean over cases with its 95% bootstrap interval. `value` is null if none was scored."""

    value: float | None
    low: float | None = None
    high: float | None = None
    cases: int = 0
    unscored: int = 0
    circular: bool = Field(False, description="What grades the answers also shaped them.")


class Difference(BaseModel):
    """The mean change over the cases that both sides scored, with its 95% interval."""

    value: float
    low: float
    high: float
    cases: int
    within_noise: bool


class Variant(BaseModel):
    key: str
    label: str
    tuning: Tuning | None = Field(None, description="Null in suites that search no collection.")
    passages: int | None = Field(None, description="How many its library was cut into.")
    figures: dict[str, Figure] = {}
    differences: dict[str, Difference] = Field({}, description="From the baseline.")


class Ablation(BaseModel):
    """One table. Its variants include the baseline."""

    name: str
    title: str
    rows: dict[str, str] = Field(description="Variants' keys, in order, with their labels here.")
    metric: str = Field("", description="What picks its winner; mostly the run's headline.")
    best: str | None = Field(None, description="The key of the variant that is best by it.")
    clear: bool = Field(False, description="The best beats the baseline by more than noise.")
    finding: str = ""


class CalibrationBin(BaseModel):
    low: float
    high: float
    claims: int
    score: float = Field(description="The mean score of its claims.")
    supported: float = Field(description="The share of them that are labelled supported.")


class Run(BaseModel):
    """Figures are filled in when it ends, also if it is stopped or fails part of the way."""

    run_id: str
    suite: SuiteName
    state: RunState = "running"
    metrics: dict[str, float] = Field({}, description="The baseline's scored figures.")
    request: RunRequest
    dataset: str = Field("", description="What it ran on, in words.")
    data_hash: str = Field("", description="Equal for runs on the same documents and cases.")
    models: dict[str, str] = Field({}, description="By role, such as `writer` or `checker`.")
    settings: dict[str, Any] = Field({}, description="Other settings that bear on the figures.")
    cases: int = 0
    headline: str = Field("", description="The metric that picks the winners.")
    about: list[Metric] = Field([], description="The suite's metrics, in the order to show them.")
    variants: list[Variant] = Field([], description="The baseline comes first.")
    ablations: list[Ablation] = []
    recommended: Tuning | None = Field(None, description="The clear winners together, if any.")
    calibration: list[CalibrationBin] = []
    task: str = Field("", description="What it is doing; `done` and `total` count that task.")
    done: int = 0
    total: int = 0
    estimate: Estimate = Estimate()
    usage: Usage = Field(Usage(), description="Every model call, the judge's included.")
    notices: list[str] = []
    error: str | None = None
    created_at: datetime
    seconds: float = 0.0


class Forecast(BaseModel):
    """What a run would do."""

    dataset: str
    cases: int
    variants: int
    estimate: Estimate
    notices: list[str] = []


class CaseRow(BaseModel):
    """One case under one variant. A score is absent if it does not apply, null if unscored."""

    number: int = Field(0, description="Its place in the run, from 1.")
    variant: str = BASELINE
    case: Case
    passed: bool | None = Field(None, description="Null when there was nothing to get right.")
    scores: dict[str, float | None] = {}
    circular: list[str] = []
    error: str | None = None


class Retrieved(Hit):
    expected: bool = Field(False, description="It is from one of the case's documents.")
    facts: list[str] = Field([], description="The case's facts that it holds.")


class FactVerdict(BaseModel):
    fact: str
    retrieved: bool = Field(description="It is in the top five passages.")
    stated: bool | None = Field(None, description="The answer has its words.")
    judged: bool | None = Field(None, description="The judge finds it in the answer.")


class Transcript(CaseRow):
    passages: list[Retrieved] = Field([], description="The leading ones, best first.")
    answer: Answer | None = None
    facts: list[FactVerdict] = []
    reached: list[bool] = Field([], description="For each of the case's evidence.")
    judged_claims: list[bool] | None = Field(None, description="For each of the answer's claims.")
    notes: list[str] = []
    details: dict[str, Any] = Field({}, description="Whatever else its suite keeps.")


class ChangedCase(BaseModel):
    question: str
    before_number: int
    after_number: int
    before: float
    after: float


class Comparison(BaseModel):
    """Two runs' baselines. Differences are after minus before, on the cases that both have."""

    before: Run
    after: Run
    shared_cases: int
    differences: dict[str, Difference]
    changed: list[ChangedCase] = Field(description="By the headline metric, largest fall first.")
    notices: list[str] = Field([], description="What differs: data, models and settings.")


class SuiteInfo(BaseModel):
    name: SuiteName
    title: str
    summary: str
    ablations: dict[AblationName, str] = Field({}, description="Those it can run, with titles.")
    takes_collection: bool = False
    needs_model: bool = False
