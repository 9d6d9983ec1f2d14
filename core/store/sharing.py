"""Read-only links. A row points at what it shows, and goes when that does."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg.errors import ForeignKeyViolation

from core.errors import NotFound
from core.store.database import Database, storable

_SELECT = """select s.id::text, s.owner_id::text, s.token, s.thread_id, s.turn_id::text,
        s.explainer_id::text, e.job_id, s.created_at,
        coalesce(e.title, left(u.question, 200), t.title) as title,
        case when e.id is not null then 'explainer' when t.kind = 'check' then 'check'
            when u.id is null then 'thread'
            else coalesce(u.answer ->> 'kind', 'answer') end as kind,
        array(select id::text from turns where thread_id = s.thread_id
            and (id = s.turn_id or position <= s.through)) as turn_ids,
        (select count(*) from turns where thread_id = s.thread_id and position > s.through
            and answer ->> 'status' <> 'failed') as later_turns
    from shares s left join threads t on t.id = s.thread_id left join turns u on u.id = s.turn_id
    left join explainers e on e.id = s.explainer_id"""
_LAST_TURN = "(select coalesce(max(position), 0) from turns where thread_id = {})"


@dataclass(frozen=True)
class Share:
    """`explainer_id` is ours and `job_id` the user's. `turn_ids` are the turns that it shows."""

    id: str
    owner_id: str
    token: str
    kind: Literal["thread", "answer", "report", "check", "explainer"]
    title: str
    thread_id: str | None
    turn_id: str | None
    explainer_id: str | None
    job_id: str | None
    turn_ids: list[str]
    later_turns: int
    created_at: datetime


def new_token() -> str:
    return secrets.token_urlsafe(24)


def create(
    db: Database,
    owner_id: str,
    thread_id: str | None = None,
    turn_id: str | None = None,
    explainer_id: str | None = None,
) -> Share:
    """The one link to this thread, turn or explainer. One that exists is left as it is."""
    target = (thread_id, turn_id, explainer_id)
    try:
        db.run(
            f"""insert into shares (owner_id, token, thread_id, turn_id, explainer_id, through)
            values (%s, %s, %s, %s, %s, case when %s then {_LAST_TURN.format("%s")} end)
            on conflict do nothing""",
            *(owner_id, new_token(), *target, bool(thread_id and not turn_id), thread_id),
        )
    except ForeignKeyViolation:
        raise NotFound("What was to be shared has just been deleted.") from None
    same = "(s.thread_id, s.turn_id, s.explainer_id) is not distinct from (%s, %s::uuid, %s::uuid)"
    return _one(db, f"s.owner_id = %s and {same}", owner_id, *target)


def listing(db: Database, owner_id: str) -> list[Share]:
    rows = db.rows(f"{_SELECT} where s.owner_id = %s order by s.created_at desc", owner_id)
    return [Share(**row) for row in rows]


def owned(db: Database, owner_id: str, share_id: str) -> Share:
    return _one(db, "s.owner_id = %s and s.id::text = %s", owner_id, storable(share_id))


def by_token(db: Database, token: str) -> Share:
    enabled = "exists (select from users where id = s.owner_id and not disabled)"
    return _one(db, f"s.token = %s and {enabled}", storable(token))


def take_in_later_turns(db: Database, share: Share) -> None:
    db.run(
        f"""update shares s set through = {_LAST_TURN.format("s.thread_id")}
        where id = %s and through is not null""",
        share.id,
    )


def delete(db: Database, share: Share) -> None:
    db.run("delete from shares where id = %s", share.id)


def missing() -> NotFound:
    return NotFound("There is no such link. It may have been revoked.")


def _one(db: Database, condition: str, *values: str | None) -> Share:
    if row := db.row(f"{_SELECT} where {condition}", *values):
        return Share(**row)
    raise missing()
