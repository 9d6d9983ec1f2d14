"""Finds where words of deleted things remain, and takes them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from psycopg.types.json import Jsonb

from core.store import explainers
from core.store.database import Connection, Database, storable_json
from core.store.deletion import RUNS_ON_COLLECTION
from core.types import Answer, Source
from core.types.deletion import PlaceKind
from core.types.limits import PURGED

# Given an answer, its question, and what its thread holds of the removed documents.
Rewrite = Callable[[Answer, str, Sequence[Source]], Answer]


@dataclass(frozen=True)
class Holding:
    """`key` is the holder's row. `id` and `title` are what its owner knows it by."""

    of: Literal["document", "thread"]
    name: str
    replaced: bool
    document_id: int | None
    collection_id: str | None
    purged: bool
    kind: PlaceKind
    key: str
    id: str
    title: str
    owner_id: str


_HOLDERS = """
    select 'thread' as kind, t.id as key, t.id, t.title, t.owner_id, u.answer as body, document_ids
    from turns u join threads t on t.id = u.thread_id
    union all select 'explainer', id::text, job_id, title, owner_id, material, document_ids
    from explainers
    union all select 'digest', d.id::text, d.id::text, d.question, d.owner_id, r.answer,
        jsonb_path_query_array(r.answer, '$.sources[*].document_id ? (@ != null)')
    from digest_runs r join digests d on d.id = r.digest_id"""
_OF_DOCUMENTS = f"""
    with held as materialized (
        select h.*, x::bigint as document_id, r.collection_id, r.erased_at, r.purged_at
        from ({_HOLDERS}) h cross join jsonb_array_elements(document_ids) x
        left join removed_documents r on r.document_id = x::bigint
        where ({{}}) and not exists (select from documents where id = x::bigint))
    select distinct 'document' as of, s.name, h.erased_at is null and exists (
            select from documents d
            where d.collection_id = h.collection_id and d.name = s.name) as replaced,
        h.document_id, h.collection_id::text, h.purged_at is not null as purged,
        kind, key, id, title, owner_id::text
    from held h, jsonb_to_recordset(body -> 'sources') s (document_id bigint, name text)
    where s.document_id = h.document_id"""
_OF_THE_REST = """
    select 'document', name, false, null, c.collection_id::text, false,
        'test case', c.id::text, c.id::text, question, c.owner_id::text
    from eval_cases c, unnest(documents) name
    where c.owner_id = %(user)s and c.collection_id is not null and not exists (
        select from documents d where d.collection_id = c.collection_id and d.name = name.name)
    union all select 'document', value, false, null, t.collection_id::text, false,
        'thread', t.id, t.id, t.title, t.owner_id::text
    from threads t, jsonb_array_elements_text(limits -> 'documents')
    where value <> %(purged)s and not exists (
        select from documents d where d.collection_id = t.collection_id and d.name = value)
    and (t.owner_id = %(user)s or t.collection_id in (
        select collection_id from removed_documents where owner_id = %(user)s))
    union all select 'thread', thread_id, false, null, null, false,
        kind, key, id, title, owner_id::text
    from (select 'explainer' as kind, id::text as key, job_id as id, title, owner_id, thread_id
            from explainers
        union all select 'test case', id::text, id::text, question, owner_id, thread_id
            from eval_cases) h
    where owner_id = %(user)s and thread_id is not null and not exists (
        select from threads t where t.id = h.thread_id and t.owner_id = h.owner_id)"""


def within_reach(db: Database, user_id: str) -> list[Holding]:
    """What the user holds of anything deleted, and what anyone holds of the user's documents."""
    of_documents = _OF_DOCUMENTS.format("h.owner_id = %(user)s or r.owner_id = %(user)s")
    with db.connection() as connection:
        rows = connection.execute(
            f"{of_documents} union all {_OF_THE_REST} order by 1, 2, 3, 7, 10, 9",
            {"user": user_id, "purged": PURGED},
        )
        return [Holding(**row) for row in rows]


def saved_after_purge(db: Database) -> list[Holding]:
    """An answer that was being written during a purge is saved after it."""
    recent = "select 1 from removed_documents where purged_at > now() - interval '1 day' limit 1"
    if not db.rows(recent):
        return []
    return [Holding(**row) for row in db.rows(_OF_DOCUMENTS.format("r.purged_at is not null"))]


def note_purged(db: Database, owner_id: str, document_ids: Sequence[int]) -> None:
    db.run(
        """update removed_documents set purged_at = now(), erased_at = coalesce(erased_at, now())
        where owner_id = %s and document_id = any(%s::bigint[])""",
        *(owner_id, list(document_ids)),
    )


def erased_in(db: Database, collection_ids: Sequence[str]) -> list[int]:
    sql = "select document_id from removed_documents where collection_id = any(%s::uuid[])"
    return [row["document_id"] for row in db.rows(sql, list(collection_ids))]


def threads_naming(db: Database, owner_id: str, names: Sequence[str]) -> list[str]:
    """Those that limit a question to, list or open one of the names, if no document has it now."""
    rows = db.rows(
        """select distinct thread_id from turns u where owner_id = %s
        and (answer -> 'documents' || jsonb_path_query_array(answer, '$.table[*].document')
            || jsonb_path_query_array(answer, '$.steps[*].input'))
            ?| array(select unnest(%s::text[])
                except select name from documents where owner_id = %s)""",
        *(owner_id, list(names), owner_id),
    )
    return [row["thread_id"] for row in rows]


def purge_limits(db: Database, thread_id: str, name: str) -> None:
    """The thread stays limited, to nothing in that name's place. Ended jobs that name it go."""
    given = {"id": thread_id, "name": name, "purged": PURGED}
    with db.transaction() as connection:
        connection.execute(
            """update threads set limits = jsonb_set(limits, '{documents}',
                ((limits -> 'documents') - %(name)s::text - %(purged)s::text)
                || to_jsonb(%(purged)s::text))
            where id = %(id)s and limits -> 'documents' ? %(name)s""",
            given,
        )
        connection.execute(
            """delete from jobs where not running
            and input ->> 'thread_id' = %(id)s and input -> 'documents' ? %(name)s""",
            given,
        )


_ANSWERS = {
    "thread": ("turns", "select id, question, answer from turns where thread_id = %s for update"),
    "digest": (
        "digest_runs",
        """select r.id, d.question, r.answer from digest_runs r join digests d on d.id = digest_id
        where d.id = %s for update of r""",
    ),
}


def rewrite_answers(
    db: Database,
    kind: PlaceKind,
    key: str,
    document_ids: set[int],
    names: Sequence[str],
    rewrite: Rewrite,
) -> None:
    """All of a thread's or a digest's, in one transaction. Their jobs' events go with them."""
    table, select = _ANSWERS[kind]
    with db.transaction() as connection:
        rows = connection.execute(select, [key]).fetchall()
        answers = [Answer(**row["answer"]) for row in rows]
        gone = [s for answer in answers for s in answer.sources if s.document_id in document_ids]
        gone += [Source(n=0, name=name, title="", passages=[]) for name in names]
        for row, answer in zip(rows, answers, strict=True):
            if (after := rewrite(answer, row["question"], gone)) != answer:
                stored = Jsonb(storable_json(after.model_dump(mode="json")))
                sql = f"update {table} set answer = %s where id = %s"
                connection.execute(sql, [stored, row["id"]])
                connection.execute("delete from jobs where id = %s and not running", [row["id"]])


def delete_explainer(db: Database, key: str) -> None:
    explainers.delete(db, explainers.by_id(db, key))


def delete_case(db: Database, key: str) -> None:
    with db.transaction() as connection:
        sql = "delete from eval_cases where id = %s returning collection_id, question"
        if case := connection.execute(sql, [key]).fetchone():
            _delete_results(connection, case["collection_id"], case["question"])


def _delete_results(connection: Connection, collection_id: str, question: str) -> None:
    connection.execute(
        f"""delete from eval_results where run_id in ({RUNS_ON_COLLECTION})
        and scored -> 'case' ->> 'question' = %s""",
        [collection_id, question],
    )
