"""Read-only links. A row points at what it shows, and goes when that does."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg.errors import ForeignKeyViolation

from core.errors import Conflict, NotFound
from core.store.database import Database, storable

_SELECT = """select s.id::text, s.owner_id::text, s.token, s.thread_id, s.turn_id::text,
        s.explainer_id::text, e.job_id, s.created_at,
        coalesce(e.title, left(u.question, 200), t.title) as title,
        case when e.id is not null then 'explainer' when t.kind = 'check' then 'check'
            when u.id is null then 'thread'
            else coalesce(u.answer ->> 'kind', 'answer') end as kind,
        (s.turn_ids || array_remove(array[s.turn_id], null))::text[] as turn_ids,
        (select count(*) from turns where thread_id = s.thread_id and s.turn_id is null
            and set_aside_with is null and id <> all(s.turn_ids)
            and answer ->> 'status' <> 'failed') as later_turns,
        exists (select from turns where thread_id = s.thread_id and set_aside_with is not null
            and (id = s.turn_id or id = any(s.turn_ids))
            and answer ->> 'status' <> 'failed') as earlier_version
    from shares s left join threads t on t.id = s.thread_id left join turns u on u.id = s.turn_id
    left join explainers e on e.id = s.explainer_id"""
_SHOWN_NOW = "array(select id from turns where thread_id = {} and set_aside_with is null)"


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
    earlier_version: bool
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
            f"""insert into shares (owner_id, token, thread_id, turn_id, explainer_id, turn_ids)
            values (%s, %s, %s, %s, %s, {_SHOWN_NOW.format("%s")})
            on conflict do nothing""",
            *(owner_id, new_token(), *target, None if turn_id else thread_id),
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


def bring_up_to_date(db: Database, share: Share) -> None:
    """A link to one turn moves to the version that its thread shows, if that has no link yet."""
    if share.turn_id is None:
        sql = f"update shares s set turn_ids = {_SHOWN_NOW.format('s.thread_id')} where id = %s"
        db.run(sql, share.id)
    elif share.earlier_version and not db.run(
        """update shares s set turn_id = u.id from turns old, turns u
        where s.id = %s and old.id = s.turn_id and u.thread_id = s.thread_id and u.place = old.place
        and u.set_aside_with is null and u.answer ->> 'status' <> 'failed'
        and not exists (select from shares where turn_id = u.id)""",
        share.id,
    ):
        raise Conflict("The thread shows no other version of this turn that lacks a link.")


def delete(db: Database, share: Share) -> None:
    db.run("delete from shares where id = %s", share.id)


def missing() -> NotFound:
    return NotFound("There is no such link. It may have been revoked.")


def _one(db: Database, condition: str, *values: str | None) -> Share:
    if row := db.row(f"{_SELECT} where {condition}", *values):
        return Share(**row)
    raise missing()
