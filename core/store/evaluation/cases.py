"""Test cases. A `collection_id` of None stands for the shipped fictional library."""

from collections.abc import Sequence

from psycopg.errors import UniqueViolation
from psycopg.types.json import Jsonb

from core.errors import Conflict, NotFound
from core.store.database import Database
from core.types.evaluation import Case, CaseOrigin, SavedCase

_FIELDS = "question, facts, documents, answerable, kind, any_fact, answer, evidence"
_COLUMNS = f"""id, {_FIELDS}, origin,
    (select name from collections c where c.id = collection_id) as collection"""


def _values(case: Case) -> tuple[object, ...]:
    evidence = Jsonb([place.model_dump() for place in case.evidence])
    plain = case.question, case.facts, case.documents, case.answerable, case.kind, case.any_fact
    return *plain, case.answer, evidence


def same_question() -> Conflict:
    return Conflict("There is already a case with this question.")


def listing(db: Database, owner_id: str, collection_id: str | None) -> list[SavedCase]:
    rows = db.rows(
        f"""select {_COLUMNS} from eval_cases
        where owner_id = %s and collection_id is not distinct from %s order by id""",
        *(owner_id, collection_id),
    )
    return [SavedCase(**row) for row in rows]


def owned(db: Database, owner_id: str, case_id: int) -> SavedCase:
    sql = f"select {_COLUMNS} from eval_cases where owner_id = %s and id = %s"
    if row := db.row(sql, owner_id, case_id):
        return SavedCase(**row)
    raise NotFound("There is no such test case.")


def add(
    db: Database,
    owner_id: str,
    collection_id: str | None,
    cases: Sequence[Case],
    origin: CaseOrigin,
    thread_id: str | None = None,
) -> list[SavedCase | None]:
    """Each case as saved, or None if its question was there already."""
    sql = f"""insert into eval_cases (owner_id, collection_id, origin, thread_id, {_FIELDS})
        values (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
        on conflict do nothing returning {_COLUMNS}"""
    shared = owner_id, collection_id, origin, thread_id
    with db.transaction() as connection:
        rows = [connection.execute(sql, [*shared, *_values(case)]).fetchone() for case in cases]
    return [SavedCase(**row) if row else None for row in rows]


def update(db: Database, owner_id: str, case_id: int, case: Case) -> None:
    try:
        db.run(
            f"""update eval_cases set ({_FIELDS}) = (%s, %s, %s, %s, %s, %s, %s, %s)
            where owner_id = %s and id = %s""",
            *(*_values(case), owner_id, case_id),
        )
    except UniqueViolation:
        raise same_question() from None


def remove(db: Database, owner_id: str, case_ids: Sequence[int]) -> None:
    sql = "delete from eval_cases where owner_id = %s and id = any(%s::bigint[])"
    db.run(sql, owner_id, list(case_ids))


def running_job(db: Database, owner_id: str, kind: str) -> str | None:
    sql = "select id::text from jobs where owner_id = %s and kind = %s and running limit 1"
    row = db.row(sql, owner_id, kind)
    return row["id"] if row else None
