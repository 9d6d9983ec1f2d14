"""Evaluation runs, and the result of each case."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg.types.json import Json, Jsonb

from core.errors import NotFound
from core.store.database import Connection, Database, as_uuid, storable, storable_json
from core.types.evaluation import CaseRow, Run, RunState, Transcript

_COLUMNS = """record, state, task, done, total, created_at,
    extract(epoch from coalesce(ended_at, now()) - created_at)::float as seconds"""
_LOCK = "hashtextextended('sourcebook evaluation ' || {}, 0)"


def _record(run: Run) -> Json:
    # Not jsonb, which would lose the order of a table's rows.
    return Json(storable_json(run.model_dump(mode="json")))


def _run(row: dict[str, Any]) -> Run:
    return Run.model_validate(row.pop("record") | row)


def create(connection: Connection, owner_id: str, run: Run, *, has_job: bool) -> None:
    connection.execute(
        """insert into eval_runs (id, owner_id, suite, has_job, task, record)
        values (%s, %s, %s, %s, %s, %s)""",
        [run.run_id, owner_id, run.suite, has_job, run.task, _record(run)],
    )


def owned(db: Database, owner_id: str, run_id: str) -> Run:
    key = as_uuid(run_id)
    sql = f"select {_COLUMNS} from eval_runs where owner_id = %s and id = %s"
    if row := db.row(sql, owner_id, key):
        return _run(row)
    raise NotFound("There is no such evaluation run.")


def recent(db: Database, owner_id: str, suite: str | None, limit: int) -> list[Run]:
    rows = db.rows(
        f"""select {_COLUMNS} from eval_runs where owner_id = %s and suite = coalesce(%s, suite)
        order by created_at desc limit %s""",
        *(owner_id, suite, limit),
    )
    return [_run(row) for row in rows]


def advance(db: Database, run_id: str, task: str, done: int, total: int) -> bool:
    """False once the run has ended or was deleted."""
    sql = (
        "update eval_runs set task = %s, done = %s, total = %s where id = %s and state = 'running'"
    )
    return db.run(sql, storable(task), done, total, run_id) > 0


def save(db: Database, run: Run) -> None:
    sql = "update eval_runs set record = %s where id = %s and state = 'running'"
    db.run(sql, _record(run), run.run_id)


def end(connection: Connection, run: Run, state: RunState) -> None:
    """Only the first outcome is saved."""
    connection.execute(
        """update eval_runs set record = %s, state = %s, task = '', ended_at = now()
        where id = %s and state = 'running'""",
        [_record(run), state, run.run_id],
    )


def has_running_job(connection: Connection, run_id: str) -> bool:
    return connection.execute("select from jobs where id = %s and running", [run_id]).rowcount > 0


def delete(db: Database, run_id: str) -> None:
    db.run("delete from eval_runs where id = %s", run_id)


@contextmanager
def held(db: Database, run_id: str) -> Iterator[None]:
    """Shows that a command is still at its run. A dead process's lock ends with it."""
    while True:
        # A sweep holds the lock for a moment to see whether it is free.
        with db.try_lock(f"sourcebook evaluation {run_id}") as mine:
            if mine:
                yield
                return


def abandoned(db: Database) -> list[tuple[str, str]]:
    """The owner and id of each run that neither a command nor a job will go on with."""
    rows = db.rows(
        f"""select owner_id::text, id::text from eval_runs r where case
            when state <> 'running' then false
            when has_job then not exists (select from jobs j where j.id = r.id and j.running)
            else pg_try_advisory_xact_lock({_LOCK.format("id::text")}) end"""
    )
    return [(row["owner_id"], row["id"]) for row in rows]


def add_result(db: Database, run_id: str, result: Transcript) -> None:
    whole = storable_json(result.model_dump(mode="json"))
    scored = {name: whole.pop(name) for name in CaseRow.model_fields}
    db.run(
        """insert into eval_results (run_id, owner_id, variant, number, scored, transcript)
        select id, owner_id, %s, %s, %s, %s from eval_runs
        where id = %s and state = 'running' for share on conflict do nothing""",
        *(result.variant, result.number, Jsonb(scored), Jsonb(whole), run_id),
    )


def rows(db: Database, run_id: str) -> list[CaseRow]:
    sql = "select scored from eval_results where run_id = %s order by number, variant"
    return [CaseRow(**row["scored"]) for row in db.rows(sql, run_id)]


def transcripts(db: Database, run_id: str) -> list[Transcript]:
    found = db.rows(
        """select scored || transcript as whole from eval_results
        where run_id = %s order by number, variant""",
        run_id,
    )
    return [Transcript(**row["whole"]) for row in found]


def transcript(db: Database, run_id: str, number: int, variant: str) -> Transcript:
    row = db.row(
        """select scored || transcript as whole from eval_results
        where run_id = %s and number = %s and variant = %s""",
        *(run_id, number, storable(variant)),
    )
    if row is None:
        raise NotFound("The run has no result for this case and variant.")
    return Transcript(**row["whole"])
