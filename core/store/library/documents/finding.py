"""Looks documents up by origin, name or id, and lists those that a filter lets through."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from core.errors import BadInput, NotFound
from core.store.database import Connection, Database, storable
from core.store.library.collections import READ_BY_OLDER_READERS, Collection
from core.types import DocumentFilter, DocumentInfo
from core.types.library import READERS_VERSION, MissingOriginal

Order = Literal["name", "newest", "size", "date", "author"]
_ORDERS = {
    "name": "lower(name), name",
    "newest": "id desc",
    "size": "size desc, id",
    "date": 'date collate "C" desc, id',
    "author": "author = '', lower(author), id",
}
_INFO = f"""id, name, passages, title, author, date, url, media_type, size, notices, added_at,
    organisation, period, original_id is not null as has_original,
    array(select jsonb_object_keys(as_read)) as corrected,
    {READ_BY_OLDER_READERS} as read_by_older_readers"""
_STORED = f"""id, origin, name, sha256,
    readers_version < {READERS_VERSION} or original_id is null as is_due"""
GONE = "The document was removed or replaced."
_PERIOD = re.compile(r"[0-9]{4}(-[0-9]{2}){0,2}")


@dataclass(frozen=True)
class Stored:
    id: int
    origin: str
    name: str
    sha256: str
    # Its own bytes, added again, would be read: older readers read it, or its original is lost.
    is_due: bool


@dataclass(frozen=True)
class Reading:
    """What it takes to read a document again."""

    origin: str
    name: str
    url: str | None
    media_type: str
    charset: str | None
    original_id: int


def by_origin_in(
    connection: Connection, collection_id: str, origins: list[str]
) -> dict[str, Stored]:
    rows = connection.execute(
        f"""select {_STORED} from documents where collection_id = %s
        and md5(origin) = any(array(select md5(o) from unnest(%s::text[]) o))""",
        [collection_id, origins],
    )
    return {row["origin"]: Stored(**row) for row in rows}


def by_origin(db: Database, collection_id: str, origins: list[str]) -> dict[str, Stored]:
    with db.connection() as connection:
        return by_origin_in(connection, collection_id, origins)


def by_name(db: Database, collection_id: str, names: Sequence[str]) -> dict[str, Stored]:
    rows = db.rows(
        f"""select {_STORED} from documents
        where collection_id = %s and name = any(%s)""",
        *(collection_id, [storable(name) for name in names]),
    )
    return {row["name"]: Stored(**row) for row in rows}


def named(db: Database, collection: Collection, names: Sequence[str]) -> list[Stored]:
    """The documents of these names, all of which must exist."""
    found = by_name(db, collection.id, names)
    if missing := [name for name in names if name not in found]:
        listed = ", ".join(f"'{storable(name)}'" for name in missing)
        raise NotFound(f"The collection '{collection.name}' has no document named {listed}.")
    return list(found.values())


def _matching(
    collection_id: str, search: str, only: DocumentFilter | None
) -> tuple[str, list[str]]:
    """A `where` clause and its values."""
    only = only or DocumentFilter()
    clauses, values = ["collection_id = %s"], [collection_id]
    contained = {
        "name || ' ' || title || ' ' || author || ' ' || organisation || ' ' || period": search,
        "title": only.title,
        "author": only.author,
    }
    for column, part in contained.items():
        if part:
            clauses.append(f"strpos(lower({column}), lower(%s)) > 0")
            values.append(storable(part))
    # Either date may be just a year or a month, so they are compared as far as both go.
    for operator, period in {">=": only.since, "<=": only.until}.items():
        if period:
            clauses.append(
                f"""date ~ '^[0-9]{{4}}'
                and left(date, {len(period)}) collate "C" {operator} left(%s, length(date))"""
            )
            values.append(_checked(period))
    return " and ".join(clauses), values


def _checked(period: str) -> str:
    try:
        if _PERIOD.fullmatch(period) and date.fromisoformat(f"{period}-01-01"[:10]):
            return period
    except ValueError:
        pass
    raise BadInput(f"'{storable(period)[:40]}' is not a date. Write YYYY, YYYY-MM or YYYY-MM-DD.")


def listing(
    db: Database,
    collection_id: str,
    search: str,
    order: Order,
    limit: int | None,
    offset: int,
    only: DocumentFilter | None = None,
) -> list[DocumentInfo]:
    where, values = _matching(collection_id, search, only)
    rows = db.rows(
        f"select {_INFO} from documents where {where} order by {_ORDERS[order]} limit %s offset %s",
        *(*values, limit, offset),
    )
    return [DocumentInfo(**row) for row in rows]


def count(
    db: Database, collection_id: str, search: str = "", only: DocumentFilter | None = None
) -> int:
    where, values = _matching(collection_id, search, only)
    return int(db.rows(f"select count(*) from documents where {where}", *values)[0]["count"])


def names(
    db: Database,
    collection_id: str,
    search: str = "",
    only: DocumentFilter | None = None,
    limit: int | None = None,
) -> dict[int, str]:
    """The names of the matching documents by id, newest first."""
    where, values = _matching(collection_id, search, only)
    sql = f"select id, name from documents where {where} order by id desc limit %s"
    return {row["id"]: row["name"] for row in db.rows(sql, *values, limit)}


def chosen(
    db: Database, collection_id: str, wanted: Sequence[str], only: DocumentFilter | None
) -> list[int] | None:
    """The ids of the documents that are both named and let through; None when nothing narrows."""
    if not wanted:
        return list(names(db, collection_id, "", only)) if only else None
    ids = [document.id for document in by_name(db, collection_id, wanted).values()]
    return sorted(names(db, collection_id, "", only).keys() & ids) if only else ids


def by_id(db: Database, ids: Sequence[int]) -> dict[int, DocumentInfo]:
    rows = db.rows(f"select {_INFO} from documents where id = any(%s::bigint[])", list(ids))
    return {row["id"]: DocumentInfo(**row) for row in rows}


def without_structure(db: Database, ids: Sequence[int]) -> set[int]:
    """Those whose readers kept a table only as text, whether or not they can be read again."""
    sql = "select id from documents where id = any(%s::bigint[]) and readers_version = 0"
    return {row["id"] for row in db.rows(sql, list(ids))}


def info(db: Database, document_id: int) -> DocumentInfo:
    if found := by_id(db, [document_id]):
        return found[document_id]
    raise NotFound(GONE)


def reading_of(db: Database, document_id: int) -> Reading:
    sql = "select origin, name, url, media_type, charset, original_id from documents where id = %s"
    if row := db.row(sql, document_id):
        return Reading(**row)
    raise NotFound(GONE)


def files_under(db: Database, collection_id: str, prefix: str) -> list[Stored]:
    """The documents read from files whose origin starts with `prefix`. Records are not files."""
    rows = db.rows(
        f"""select {_STORED} from documents where collection_id = %s
        and starts_with(origin, %s) and original_id is not null order by id""",
        *(collection_id, prefix),
    )
    return [Stored(**row) for row in rows]


def text(db: Database, document_id: int) -> str:
    row = db.row("select text from documents where id = %s", document_id)
    if row is None:
        raise NotFound("The document was removed.")
    return str(row["text"])


def missing_originals(db: Database, user_id: str, cited: dict[int, str]) -> list[MissingOriginal]:
    """Of the documents that were cited by these ids and names, those the user cannot open."""
    rows = db.rows(
        """with readable as not materialized (
            select d.* from documents d join collections c on c.id = d.collection_id
            where c.owner_id = %s or c.shared)
        select cited.id as document_id, newer.id as current_id, case
            when exists (select from readable where id = cited.id) then 'not_kept'
            when exists (select from documents where id = cited.id) then 'unshared'
            when newer.id is not null then 'replaced' else 'removed' end as reason
        from unnest(%s::bigint[], %s::text[]) cited (id, name)
        left join lateral (select d.id from removed_documents r
            join readable d on d.collection_id = r.collection_id and d.name = cited.name
            where r.document_id = cited.id limit 1) newer on true
        where not exists (select from readable where id = cited.id and original_id is not null)""",
        *(user_id, list(cited), list(cited.values())),
    )
    return [MissingOriginal(**row) for row in rows]


def original_of(db: Database, owner_id: str, document_id: int) -> dict[str, Any]:
    row = db.row(
        """select name, media_type, original_id from documents
        where owner_id = %s and id = %s and original_id is not null""",
        *(owner_id, document_id),
    )
    if row is None:
        raise NotFound(
            "There is no such original file. Its document may have been replaced or removed."
        )
    return row
