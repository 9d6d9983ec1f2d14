"""Threads and their turns. Every query names the owner, so another's thread does not exist.

A redo adds a version of its turn. The one that gives way is set aside, with the turns after it.
"""

import re
import textwrap
from typing import Any

from psycopg.types.json import Jsonb

from core.errors import Conflict, NotFound
from core.store import jobs
from core.store.database import Connection, Database, as_uuid, storable, storable_json
from core.types import Answer, RunningTurn, Scope, Thread, ThreadSummary, Turn, Usage
from core.types.answers import Version
from core.types.limits import Choices, Limits

_SUMMARY = "id, title, scope, collection, updated_at, kind"
_TURN = "id::text, question, answer, created_at"
_TITLE_LENGTH = 60
# Enough of each answer to tell whether it is whole.
_OTHER_VERSIONS = """select coalesce(jsonb_agg(jsonb_build_object(
        'id', v.id, 'question', v.question, 'created_at', v.created_at, 'answer',
        (select jsonb_object_agg(key, value) from jsonb_each(v.answer)
            where key in ('status', 'mode', 'error', 'notices', 'notice_codes', 'usage')),
        'later_turns', (select count(*) - 1 from turns
            where thread_id = v.thread_id and set_aside_with = v.id)
    ) order by v.position), '[]')
    from turns v where v.thread_id = u.thread_id and v.place = u.place and v.id <> u.id"""


def missing(thread_id: str) -> NotFound:
    return NotFound(f"There is no thread with the id '{storable(thread_id)[:80]}'.")


def title_for(question: str) -> str:
    words = " ".join(question.split())
    title = textwrap.shorten(words, _TITLE_LENGTH, placeholder="…")
    if len(words) > _TITLE_LENGTH and len(title) < _TITLE_LENGTH // 2:
        return words[: _TITLE_LENGTH - 1] + "…"
    return title


def is_named(thread: Thread) -> bool:
    """Unless the user has named it, a thread's title is its first question cut short."""
    return bool(thread.turns) and thread.title != title_for(thread.turns[0].question)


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
    """Save an exchange. A redo that may not replace its turn is set aside at once."""
    stored = storable_json(answer.model_dump(mode="json", exclude={"type"}))
    replacing = replaces and gives_way(connection, replaces, answer)
    connection.execute(
        """insert into turns (id, owner_id, thread_id, question, answer, version_of, set_aside_with)
        select %(id)s, %(owner)s, %(thread)s, %(question)s, %(answer)s, place,
            case when place is not null then %(id)s::uuid end
        from (select (select place from turns
            where thread_id = %(thread)s and id = %(old)s)) old""",
        {"id": turn_id, "owner": owner_id, "thread": answer.thread_id}
        | {"question": question, "answer": Jsonb(stored), "old": replaces},
    )
    if replacing:
        _swap(connection, replacing, turn_id, question)
    connection.execute("update threads set updated_at = now() where id = %s", [answer.thread_id])


def gives_way(connection: Connection, turn_id: str, redo: Answer) -> dict[str, Any] | None:
    """The turn that a redo replaces, if any. What is finished gives way only to the finished."""
    standing = _standing(connection, redo.thread_id, turn_id)
    if not (standing and redo.unfinished):
        return standing
    old = Answer(**standing["answer"])
    no_better = old.status == "failed" or (old.unfinished and redo.status != "failed")
    return standing if no_better and standing["is_last"] else None


def _standing(connection: Connection, thread_id: str, turn_id: str) -> dict[str, Any] | None:
    """The version of a turn that the thread shows."""
    return connection.execute(
        """select * from (select id, thread_id, question, answer, position, place,
                position = min(position) over () as is_first,
                position = max(position) over () as is_last
            from turns where thread_id = %s and set_aside_with is null) shown
        where place = (select place from turns where id = %s)""",
        [thread_id, turn_id],
    ).fetchone()


def _swap(connection: Connection, standing: dict[str, Any], turn_id: str, question: str) -> None:
    given = standing | {"new": turn_id, "title": title_for(question)}
    connection.execute(
        """update turns set set_aside_with = case when set_aside_with is null then %(id)s end
        where thread_id = %(thread_id)s
        and (set_aside_with = %(new)s or set_aside_with is null and position >= %(position)s)""",
        given,
    )
    connection.execute(
        """update threads set updated_at = now(),
            title = case when %(is_first)s and title = %(usual)s then %(title)s else title end
        where id = %(thread_id)s""",
        given | {"usual": title_for(standing["question"])},
    )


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
            (select coalesce(jsonb_agg(to_jsonb(u)
                    || jsonb_build_object('versions', ({_OTHER_VERSIONS})) order by position), '[]')
                from turns u where thread_id = t.id and set_aside_with is null) as turns,
            (select to_jsonb(j) from jobs j where thread_id = t.id and running) as job
        from threads t where owner_id = %s and id = %s and kind <> 'draft'""",
        *(owner_id, storable(thread_id)),
    )
    if row is None:
        return None
    job, turns = row.pop("job"), [_turn(**turn) for turn in row.pop("turns")]
    running = job and RunningTurn(
        job_id=job["id"],
        question=job["input"]["text"],
        replaces=job["input"]["replaces"],
        kind=job["kind"],
    )
    return Thread(**row, turns=turns, running=running)


def _turn(versions: list[dict[str, Any]], **row: Any) -> Turn:
    turn = Turn(**row)
    for version in versions:
        answer = Answer(**version["answer"])
        told = {"status": answer.status, "unfinished": answer.unfinished, "usage": answer.usage}
        turn.versions.append(Version(**version, **told))
    return turn


def turns_by_id(db: Database, owner_id: str, turn_ids: list[str]) -> list[Turn]:
    """In their order, whether or not they have been set aside."""
    sql = (
        f"select {_TURN} from turns where owner_id = %s and id = any(%s::uuid[]) order by position"
    )
    return [Turn(**row) for row in db.rows(sql, owner_id, turn_ids)]


def version(db: Database, owner_id: str, thread_id: str, turn_id: str) -> list[Turn]:
    """A turn in any version, and the later turns that go with it."""
    with db.connection() as connection:
        found = _version(connection, owner_id, thread_id, turn_id)
        rows = connection.execute(
            f"""select {_TURN} from turns where thread_id = %(thread_id)s
            and set_aside_with is not distinct from %(set_aside_with)s
            and position >= %(position)s order by position""",
            found,
        )
        return [Turn(**row) for row in rows]


def restore_version(db: Database, owner_id: str, thread_id: str, turn_id: str) -> None:
    with db.transaction() as connection:
        hold(connection, storable(thread_id))
        found = _version(connection, owner_id, thread_id, turn_id)
        if found["set_aside_with"] is None:
            return
        running = "select from jobs where thread_id = %s and running"
        if connection.execute(running, [thread_id]).rowcount:
            raise jobs.still_answering()
        if not (standing := _standing(connection, thread_id, turn_id)):
            raise Conflict("This turn follows an earlier version. Bring that one back first.")
        _swap(connection, standing, found["id"], found["question"])


def delete_version(db: Database, owner_id: str, thread_id: str, turn_id: str) -> None:
    """With the turns that went with it, their own versions, and the events of their jobs."""
    with db.transaction() as connection:
        hold(connection, storable(thread_id))
        found = _version(connection, owner_id, thread_id, turn_id)
        if found["set_aside_with"] != found["id"]:
            raise Conflict("Only a version that another has taken the place of can be deleted.")
        connection.execute(
            """with recursive gone as (
                select id, null::uuid as place from turns where id = %(id)s
                union select u.id, u.place from gone g join turns u on u.thread_id = %(thread_id)s
                    and (u.set_aside_with = g.id and u.id <> g.id or u.place = g.place)),
            ended as (delete from jobs where id in (select id from gone))
            delete from turns where id in (select id from gone)""",
            found,
        )


def _version(connection: Connection, owner_id: str, thread_id: str, turn_id: str) -> dict[str, Any]:
    row = connection.execute(
        """select id, thread_id, question, position, set_aside_with from turns
        where owner_id = %s and thread_id = %s and id = %s""",
        [owner_id, storable(thread_id), as_uuid(turn_id)],
    ).fetchone()
    if row is None:
        raise NotFound("This thread has no such turn.")
    return row


def belongs_to_another(db: Database, owner_id: str, thread_id: str) -> bool:
    sql = "select 1 from threads where id = %s and owner_id <> %s"
    return db.row(sql, thread_id, owner_id) is not None


def recent(
    db: Database, owner_id: str, search: str, limit: int, kind: str | None = None
) -> list[ThreadSummary]:
    """Newest first. Each word of `search` must be in the title, a question or an answer."""
    found = re.findall(r'"([^"]+)"|(\S+)', re.sub("[“”„]", '"', storable(search)))
    words = {phrase or word.strip("\"'.,;:?!()") or word for phrase, word in found}
    rows = db.rows(
        f"""select {_SUMMARY} from threads t where owner_id = %s and kind = coalesce(%s, kind)
        and kind <> 'draft' and (%s or (
            select (select bool_and(strpos(text, lower(word)) > 0) from unnest(%s::text[]) word)
            from (select lower(concat_ws(' ', t.title,
                    string_agg(concat_ws(' ', question, answer ->> 'text'), ' '))) as text
                from turns where thread_id = t.id and set_aside_with is null) said))
        order by updated_at desc limit %s""",
        *(owner_id, kind, not words, list(words), limit),
    )
    return [ThreadSummary(**row) for row in rows]


def rename(db: Database, owner_id: str, thread_id: str, title: str) -> None:
    sql = "update threads set title = %s where owner_id = %s and id = %s and kind <> 'draft'"
    if not db.run(sql, storable(title), owner_id, storable(thread_id)):
        raise missing(thread_id)
