"""Evaluation runs and their test cases."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Form, Path, Query, Response, UploadFile
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.api.documenting import NDJSON, download_reply
from core.api.exports import attachment
from core.evals.evaluation import Evaluation
from core.types.evaluation import (
    BASELINE,
    Case,
    CaseRow,
    CasesAdded,
    Comparison,
    Forecast,
    Run,
    RunRequest,
    SavedCase,
    SuiteName,
    Transcript,
)

router = APIRouter(prefix="/eval", tags=["evaluation"])

_POLL_SECONDS = 0.3
Number = Annotated[int, Path(ge=1, lt=2**31)]
Library = Annotated[str | None, Query(description="Unset: the shipped fictional library.")]


class EvalRequest(Body, RunRequest):
    wait: bool = Field(False, description="Reply when the run has ended.")

    def asked(self) -> RunRequest:
        return RunRequest(**self.model_dump(exclude={"wait"}))


class CaseRequest(Body, Case):
    pass


class Applying(Body):
    collection: str
    variant: str | None = Field(None, description="Unset: the settings that won beyond noise.")


class Applied(Body):
    changes: list[str]


@router.post("")
async def start_run(body: EvalRequest, app: Sourcebook, user: Caller) -> Run:
    """Start a run as a job. Read it again until its `state` is no longer `running`."""
    run = await wait_for(lambda: Evaluation(app).start(user, body.asked()))
    run_id = run.run_id
    while body.wait and run.state == "running":
        await anyio.sleep(_POLL_SECONDS)
        run = await wait_for(lambda: Evaluation(app).get(user, run_id))
    return run


@router.get("")
def list_runs(
    app: Sourcebook,
    user: Caller,
    suite: SuiteName | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> list[Run]:
    return Evaluation(app).history(user, suite, limit)


@router.post("/estimate")
def estimate_run(body: EvalRequest, app: Sourcebook, user: Caller) -> Forecast:
    """What a run would do and cost. It calls no model."""
    return Evaluation(app).estimate(user, body.asked())


@router.get("/cases")
def list_cases(app: Sourcebook, user: Caller, collection: Library = None) -> list[SavedCase]:
    return Evaluation(app).cases.list(user, collection)


@router.post("/cases", status_code=201)
def add_case(
    body: CaseRequest, app: Sourcebook, user: Caller, collection: Library = None
) -> SavedCase:
    return Evaluation(app).cases.add(user, body, collection)


@router.post("/cases/import")
def import_cases(
    file: UploadFile,
    app: Sourcebook,
    user: Caller,
    collection: Annotated[str | None, Form()] = None,
) -> CasesAdded:
    """A spreadsheet, CSV or JSON Lines. A bad line is reported, and does not stop the rest."""
    name = file.filename or "upload"
    return Evaluation(app).cases.import_file(user, name, file.file.read(), collection)


@router.get("/cases/export", response_class=Response, responses=download_reply(["csv"], NDJSON))
def export_cases(
    app: Sourcebook, user: Caller, collection: Library = None, format: str = "csv"
) -> Response:
    """As `csv` or `jsonl`."""
    return attachment(Evaluation(app).cases.export(user, collection, format))


@router.put("/cases/{case_id}")
def update_case(case_id: Number, body: CaseRequest, app: Sourcebook, user: Caller) -> SavedCase:
    return Evaluation(app).cases.update(user, case_id, body)


@router.delete("/cases/{case_id}", status_code=204)
def delete_case(case_id: Number, app: Sourcebook, user: Caller) -> None:
    Evaluation(app).cases.remove(user, [case_id])


@router.get("/{run_id}")
def get_run(run_id: str, app: Sourcebook, user: Caller) -> Run:
    return Evaluation(app).get(user, run_id)


@router.delete("/{run_id}", status_code=204)
def delete_run(run_id: str, app: Sourcebook, user: Caller) -> None:
    Evaluation(app).delete(user, run_id)


@router.post("/{run_id}/stop")
def stop_run(run_id: str, app: Sourcebook, user: Caller) -> Run:
    """The cases that are finished are kept and summed up."""
    Evaluation(app).stop(user, run_id)
    return Evaluation(app).get(user, run_id)


@router.get("/{run_id}/results")
def list_results(run_id: str, app: Sourcebook, user: Caller) -> list[CaseRow]:
    return Evaluation(app).rows(user, run_id)


@router.get("/{run_id}/results/{number}")
def get_transcript(
    run_id: str, number: Number, app: Sourcebook, user: Caller, variant: str = BASELINE
) -> Transcript:
    return Evaluation(app).transcript(user, run_id, number, variant)


@router.get("/{run_id}/compare/{later_id}")
def compare_runs(run_id: str, later_id: str, app: Sourcebook, user: Caller) -> Comparison:
    return Evaluation(app).compare(user, run_id, later_id)


@router.post("/{run_id}/apply")
async def apply_settings(run_id: str, body: Applying, app: Sourcebook, user: Caller) -> Applied:
    """Change how a collection is cut, embedded and searched. Vectors follow in the background."""
    changes = await wait_for(
        lambda: Evaluation(app).apply(user, run_id, body.collection, body.variant)
    )
    return Applied(changes=changes)


@router.get(
    "/{run_id}/export",
    response_class=Response,
    responses=download_reply(["csv"], "application/json"),
)
def export_run(run_id: str, app: Sourcebook, user: Caller, format: str = "csv") -> Response:
    """Each case's scores as `csv`, or the run with every transcript as `json`."""
    return attachment(Evaluation(app).export(user, run_id, format))
