"""Explainers, and the stages that they have paid for."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from core.errors import NotFound
from core.store.database import Connection, Database, storable, storable_json
from core.types import Estimate
from core.types.explain import ExplainConfig, ExplainerSummary, Material, State

_RUNNING = "exists (select from jobs j where j.id = e.run_id and j.running)"
_COLUMNS = f"""id::text, owner_id::text, job_id, title, config, estimate, revises, state, error,
    run_id::text, created_at, {_RUNNING} as running"""


@dataclass(frozen=True)
class Stored:
    """`id` is ours, and names the model calls; `job_id` is the user's.

    `state` is that after the last finished wave, and `run_id` names the last job that ran it.
    """

    id: str
    owner_id: str
    job_id: str
    title: str
    config: dict[str, Any]
    estimate: dict[str, Any] | None
    revises: str | None
    state: State
    error: str | None
    run_id: str | None
    created_at: datetime
    running: bool


def _json(value: BaseModel | None) -> Jsonb | None:
    return Jsonb(storable_json(value.model_dump())) if value else None


def create(
    db: Database,
    owner_id: str,
    job_id: str,
    config: ExplainConfig,
    material: Material,
    dossier: BaseModel,
    estimate: Estimate | None,
    revises: str | None = None,
) -> bool:
    """False, changing nothing, if the owner has a job of this id."""
    return bool(
        db.run(
            """insert into explainers
            (id, owner_id, job_id, title, config, material, dossier, estimate, revises)
            values (%s, %s, %s, %s, %s, %s, %s, %s, %s)
            on conflict (owner_id, job_id) do nothing""",
            *(uuid.uuid4(), owner_id, job_id, storable(material.title)),
            *(_json(config), _json(material), _json(dossier), _json(estimate), revises),
        )
    )


def find(db: Database, owner_id: str, job_id: str) -> Stored | None:
    sql = f"select {_COLUMNS} from explainers e where owner_id = %s and job_id = %s"
    row = db.row(sql, owner_id, storable(job_id))
    return Stored(**row) if row else None


def owned(db: Database, owner_id: str, job_id: str) -> Stored:
    if found := find(db, owner_id, job_id):
        return found
    raise NotFound(f"There is no explainer job with the id '{storable(job_id)[:80]}'.")


def by_id(db: Database, explainer_id: str) -> Stored:
    return Stored(**_row(db, _COLUMNS, explainer_id))


def contents(db: Database, explainer_id: str) -> tuple[Stored, Material, dict[str, Any]]:
    """With its material and dossier, all as of one moment."""
    row = _row(db, f"{_COLUMNS}, material, dossier", explainer_id)
    material, dossier = Material(**row.pop("material")), row.pop("dossier")
    return Stored(**row), material, dossier


def _row(db: Database, columns: str, explainer_id: str) -> dict[str, Any]:
    if row := db.row(f"select {columns} from explainers e where id = %s", explainer_id):
        return row
    raise NotFound("The explainer job was deleted.")


def recent(db: Database, owner_id: str, limit: int) -> list[ExplainerSummary]:
    rows = db.rows(
        f"""select job_id, title, created_at, {_RUNNING} as running,
            case when error is null then state else 'error' end as state
        from explainers e where owner_id = %s order by created_at desc limit %s""",
        *(owner_id, limit),
    )
    return [ExplainerSummary(**row) for row in rows]


def delete(db: Database, explainer: Stored) -> None:
    with db.transaction() as connection:
        sql = "delete from explainers where id = %s returning run_id"
        if row := connection.execute(sql, [explainer.id]).fetchone():
            connection.execute("delete from jobs where id = %s", [row["run_id"]])


def set_material(db: Database, explainer_id: str, material: Material) -> None:
    db.run("update explainers set material = %s where id = %s", _json(material), explainer_id)


def begin_run(db: Database, seen: Stored, create_job: Callable[[Connection], str]) -> str | None:
    """The new job's id; None if the explainer is running, or has moved on since it was `seen`."""
    with db.transaction() as connection:
        # The test is a statement of its own, so that it sees the job of whoever held the row.
        lock(connection, seen.id)
        idle = f"select from explainers e where id = %s and state = %s and not {_RUNNING}"
        if not connection.execute(idle, [seen.id, seen.state]).rowcount:
            return None
        run_id = create_job(connection)
        connection.execute(
            "update explainers set run_id = %s, error = null where id = %s",
            [run_id, seen.id],
        )
        return run_id


def end_wave(connection: Connection, seen: Stored, state: State, dossier: BaseModel) -> None:
    if connection.execute(
        "update explainers set state = %s, dossier = %s where id = %s and state = %s",
        [state, _json(dossier), seen.id, seen.state],
    ).rowcount:
        connection.execute("delete from explainer_stages where explainer_id = %s", [seen.id])


def fail_wave(connection: Connection, run_id: str, reason: str) -> None:
    """The reason is kept here, as a job is forgotten a day after its end."""
    sql = "update explainers set error = %s where run_id = %s"
    connection.execute(sql, [storable(reason), run_id])


def lock(connection: Connection, explainer_id: str) -> None:
    """Lock an explainer before its job."""
    connection.execute("select from explainers where id = %s for no key update", [explainer_id])


def stage(db: Database, explainer_id: str, name: str) -> dict[str, Any] | None:
    sql = "select result from explainer_stages where explainer_id = %s and name = %s"
    row = db.row(sql, explainer_id, name)
    return row["result"] if row else None


def save_stage(db: Database, explainer_id: str, name: str, result: BaseModel) -> None:
    db.run(
        """insert into explainer_stages (explainer_id, owner_id, name, result)
        select id, owner_id, %s, %s from explainers where id = %s on conflict do nothing""",
        *(name, _json(result), explainer_id),
    )
