"""Threads and their turns. Every query names the owner, so another's thread does not exist."""

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store.database import Connection, Database, storable, storable_json
from core.types import Answer, RunningTurn, Scope, Thread, ThreadSummary, Turn, Usage
from core.types.limits import Choices, Limits

_SUMMARY = "id, title, scope, collection, updated_at, kind"


def missing(thread_id: str) -> NotFound:
    return NotFound(f"There is no thread with the id '{storable(thread_id)[:80]}'.")


def open_thread(
    connection: Connection,
    owner_id: str,
    thread_id: str,
    title: str,
    scope: Scope,
    collection: str,
    kind: str = "chat",
    limits: Limits | None = None,
    collection_id: str | None = None,
) -> None:
    """Make the thread, or note its latest choices. Locks it until the commit."""
    chosen = Choices(scope=scope, collection=collection, limits=limits or Limits())
    choose(connection, owner_id, thread_id, chosen, collection_id)
    connection.execute(
        """update threads set updated_at = now(),
            title = case when kind = 'draft' then %(title)s else title end,
            kind = case when kind = 'research' then kind else %(kind)s end
        where id = %(id)s""",
        {"id": thread_id, "title": title, "kind": kind},
    )


def choose(
    connection: Connection,
    owner_id: str,
    thread_id: str,
    chosen: Choices,
    collection_id: str | None,
) -> None:
    """Before the first question this makes a draft, which only `choices` finds."""
    limits = Jsonb(storable_json(chosen.limits.model_dump(mode="json")))
    changed = connection.execute(
        """insert into threads (id, owner_id, title, kind, scope, collection, collection_id, limits)
        values (%s, %s, 'A question not yet asked', 'draft', %s, %s, %s, %s)
        on conflict (id) do update
        set scope = excluded.scope, collection = excluded.collection, limits = excluded.limits,
            collection_id = coalesce(excluded.collection_id, threads.collection_id)
        where threads.owner_id = excluded.owner_id""",
        [thread_id, owner_id, chosen.scope, chosen.collection, collection_id, limits],
    )
    if not changed.rowcount:
        raise missing(thread_id)


def choices(db: Database, owner_id: str, thread_id: str) -> Choices | None:
    sql = "select scope, collection, limits from threads where owner_id = %s and id = %s"
    row = db.row(sql, owner_id, storable(thread_id))
    return Choices(**row) if row else None


def attach(db: Database, owner_id: str, thread_id: str, job_id: str, names: list[str]) -> None:
    """Put an upload's files in its place among the limits, unless those have changed since."""
    db.run(
        """update threads set limits = limits || jsonb_build_object('attachments', null,
            'documents', ((limits -> 'documents') - %s::text[]) || to_jsonb(%s::text[]))
        where owner_id = %s and id = %s and limits ->> 'attachments' = %s""",
        *(names, names, owner_id, thread_id, job_id),
    )


def forget_old_drafts(db: Database, owner_id: str) -> None:
    db.run(
        """delete from threads
        where owner_id = %s and kind = 'draft' and updated_at < now() - interval '30 days'""",
        owner_id,
    )


def hold(connection: Connection, thread_id: str) -> bool:
    """Lock a thread before its job, in the order that a delete does; False if it is gone."""
    sql = "select from threads where id = %s for no key update"
    return connection.execute(sql, [thread_id]).rowcount > 0


def add_turn(
    connection: Connection,
    owner_id: str,
    turn_id: str,
    question: str,
    answer: Answer,
    replaces: str | None,
) -> None:
    """Save an exchange. A redo that failed replaces only a turn that had failed too."""
    if replaces:
        connection.execute(
            """delete from turns t using turns old
            where old.id = %s and old.thread_id = %s and t.thread_id = old.thread_id and case
                when %s then t.id = old.id and old.answer ->> 'status' = 'failed'
                else t.position >= old.position end""",
            [replaces, answer.thread_id, answer.status == "failed"],
        )
    stored = storable_json(answer.model_dump(mode="json", exclude={"type"}))
    connection.execute(
        "insert into turns (id, owner_id, thread_id, question, answer) values (%s, %s, %s, %s, %s)",
        [turn_id, owner_id, answer.thread_id, question, Jsonb(stored)],
    )
    connection.execute("update threads set updated_at = now() where id = %s", [answer.thread_id])


def set_usage(db: Database, turn_id: str, usage: Usage) -> None:
    sql = "update turns set answer = jsonb_set(answer, '{usage}', %s) where id = %s"
    db.run(sql, Jsonb(usage.model_dump()), turn_id)


def set_reviewed(db: Database, owner_id: str, turn_id: str, claim: int, reviewed: bool) -> None:
    changed = claim >= 0 and db.run(
        """update turns set answer = jsonb_set(answer, array['claims', %s, 'reviewed'], %s)
        where owner_id = %s and id::text = %s and %s < jsonb_array_length(answer -> 'claims')""",
        *(str(claim), Jsonb(reviewed), owner_id, storable(turn_id), claim),
    )
    if not changed:
        raise NotFound("There is no such claim.")


def find(db: Database, owner_id: str, thread_id: str) -> Thread | None:
    # One statement, so that a turn is never seen as both running and saved, or as neither.
    row = db.row(
        f"""select {_SUMMARY}, limits,
            (select coalesce(jsonb_agg(to_jsonb(u) order by position), '[]')
                from turns u where thread_id = t.id) as turns,
            (select to_jsonb(j) from jobs j where thread_id = t.id and running) as job
        from threads t where owner_id = %s and id = %s and kind <> 'draft'""",
        *(owner_id, storable(thread_id)),
    )
    if row is None:
        return None
    job, turns = row.pop("job"), [Turn(**turn) for turn in row.pop("turns")]
    running = job and RunningTurn(
        job_id=job["id"],
        question=job["input"]["text"],
        replaces=job["input"]["replaces"],
        kind=job["kind"],
    )
    return Thread(**row, turns=turns, running=running)


def belongs_to_another(db: Database, owner_id: str, thread_id: str) -> bool:
    sql = "select 1 from threads where id = %s and owner_id <> %s"
    return db.row(sql, thread_id, owner_id) is not None


def recent(
    db: Database, owner_id: str, search: str, limit: int, kind: str | None = None
) -> list[ThreadSummary]:
    """Newest first. `search` looks in titles, questions and answers."""
    words = storable(search).strip()
    rows = db.rows(
        f"""select {_SUMMARY} from threads t where owner_id = %s and kind = coalesce(%s, kind)
        and kind <> 'draft' and (strpos(lower(title), lower(%s)) > 0 or exists (
            select from turns where thread_id = t.id
            and strpos(lower(question || ' ' || (answer ->> 'text')), lower(%s)) > 0))
        order by updated_at desc limit %s""",
        *(owner_id, kind, words, words, limit),
    )
    return [ThreadSummary(**row) for row in rows]


def rename(db: Database, owner_id: str, thread_id: str, title: str) -> None:
    sql = "update threads set title = %s where owner_id = %s and id = %s and kind <> 'draft'"
    if not db.run(sql, storable(title), owner_id, storable(thread_id)):
        raise missing(thread_id)
