"""Adds, replaces, rewrites and removes documents, each with all of its passages or not at all.

A rewritten one keeps its id, so that old answers still open it and digests know it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count as counting
from pathlib import PurePosixPath
from typing import Any

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store.database import Connection, Database, storable, storable_json
from core.store.library import collections, passage_rows
from core.store.library.collections import Collection
from core.store.library.documents.finding import GONE, by_origin_in
from core.store.library.passages import keeping_vectors
from core.types import Added, Passage, Unchanged
from core.types.library import CORRECTABLE, READERS_VERSION, Correctable

_READ_AGAIN = "It was here already, and has been read again."


@dataclass(frozen=True)
class NewDocument:
    origin: str
    name: str
    sha256: str
    original_id: int | None
    title: str
    author: str
    date: str
    url: str | None
    media_type: str
    size: int
    language: str
    notices: list[str]
    text: str
    passages: list[Passage]
    organisation: str = ""
    period: str = ""
    charset: str | None = None
    readers_version: int = READERS_VERSION
    # The origin of the document to replace, where that is not its own.
    displaces: str | None = None
    # Its name is kept for a file that is still being read.
    yields_name: bool = False
    # What the readers found, for each field that holds the user's correction.
    as_read: dict[Correctable, str] = field(default_factory=dict)


def save(db: Database, collection_id: str, batch: Sequence[NewDocument]) -> list[Added | Unchanged]:
    """Add documents of distinct origins, each replacing an older one from its origin."""
    with collections.changing(db, collection_id) as (connection, collection):
        older = by_origin_in(
            connection, collection_id, [new.displaces or new.origin for new in batch]
        )
        free = _FreeNames(connection, collection_id, [new.name for new in batch])
        corrections = corrections_of(connection, [old.id for old in older.values()])
        outcomes: list[Added | Unchanged] = []
        fresh, replaced = [], []
        for new in batch:
            old = older.get(new.displaces or new.origin)
            if old and old.sha256 == new.sha256:
                if old.is_due and new.original_id:
                    again = rewrite(connection, collection, old.id, new)
                    again.notices = [_READ_AGAIN, *again.notices]
                    outcomes.append(again)
                else:
                    outcomes.append(Unchanged(name=old.name))
                continue
            new, lapsed = _corrected(new, corrections.get(old.id, {}) if old else {})
            name = old.name if old else free.take(new.name, new.yields_name)
            replaced += [old.id] if old else []
            fresh.append((name, new))
            notices = new.notices + lapsed
            outcomes.append(Added(name=name, passages=len(new.passages), notices=notices))
        with keeping_vectors(connection, collection, replaced):
            delete(connection, collection, replaced, erased=False)
            _insert(connection, collection, fresh)
    return outcomes


def _corrected(
    new: NewDocument, corrections: dict[Correctable, tuple[str, str]]
) -> tuple[NewDocument, list[str]]:
    """A correction passes to a new version that was misread alike: next year's report is not."""
    lapsed = []
    for name, (read, shown) in corrections.items():
        if getattr(new, name) == read:
            changes: dict[str, Any] = {name: shown, "as_read": new.as_read | {name: read}}
            new = replace(new, **changes)
        else:
            lapsed.append(f"This version states another {name}, which replaces your “{shown}”.")
    return new, lapsed


class _FreeNames:
    def __init__(self, connection: Connection, collection_id: str, wanted: list[str]) -> None:
        self._connection, self._collection_id = connection, collection_id
        self._taken = self._in_use(wanted)

    def take(self, name: str, is_taken: bool) -> str:
        """`name`, or `name (2)` and so on, with the extension kept last."""
        if is_taken or name in self._taken:
            suffix = PurePosixPath(name).suffix
            others = (f"{name.removesuffix(suffix)} ({n}){suffix}" for n in counting(2))
            name = next(o for o in others if o not in self._taken and not self._in_use([o]))
        self._taken.add(name)
        return name

    def _in_use(self, names: list[str]) -> set[str]:
        rows = self._connection.execute(
            "select name from documents where collection_id = %s and name = any(%s)",
            [self._collection_id, names],
        )
        return {row["name"] for row in rows}


def _insert(
    connection: Connection, collection: Collection, batch: list[tuple[str, NewDocument]]
) -> None:
    reserved = connection.execute(
        """select nextval(pg_get_serial_sequence('documents', 'id')) as id
        from generate_series(1, %s)""",
        [len(batch)],
    )
    ids = [row["id"] for row in reserved]
    owned = (collection.owner_id, collection.id)
    with connection.cursor().copy(
        """copy documents (id, owner_id, collection_id, origin, name, sha256, original_id, url,
        media_type, size, language, notices, charset, readers_version, passages, as_read,
        title, author, date, organisation, period, text) from stdin"""
    ) as copy:
        for document_id, (name, new) in zip(ids, batch, strict=True):
            identity = new.origin, name, new.sha256, new.original_id, new.url
            facts = new.media_type, new.size, new.language, Jsonb(storable_json(new.notices))
            reading = new.charset and storable(new.charset), new.readers_version, len(new.passages)
            texts = new.title, new.author, new.date, new.organisation, new.period, new.text
            as_read = Jsonb(storable_json(new.as_read))
            copy.write_row(
                (document_id, *owned, *identity, *facts, *reading, as_read, *map(storable, texts))
            )
    passage_rows.write(
        connection, collection, zip(ids, (new.passages for _, new in batch), strict=True)
    )


def delete(connection: Connection, collection: Collection, ids: list[int], *, erased: bool) -> None:
    """`erased` is false when another version takes a document's place."""
    if ids:
        connection.execute(
            """with gone as (
                delete from documents where collection_id = %s and id = any(%s)
                returning id, owner_id, collection_id, original_id),
            -- With no grace left, the next sweep takes the file unless something else holds it.
            released as (update originals set used_at = '-infinity'
                where id in (select original_id from gone))
            insert into removed_documents (collection_id, owner_id, version, document_id, erased_at)
            select collection_id, owner_id, %s, id, case when %s then clock_timestamp() end
            from gone""",
            [collection.id, ids, collection.version, erased],
        )


def remove(db: Database, collection_id: str, ids: list[int]) -> None:
    with collections.changing(db, collection_id) as (connection, collection):
        delete(connection, collection, ids, erased=True)


def reread(db: Database, collection_id: str, document_id: int, new: NewDocument) -> Added:
    with collections.changing(db, collection_id) as (connection, collection):
        return rewrite(connection, collection, document_id, new)


def rewrite(
    connection: Connection, collection: Collection, document_id: int, new: NewDocument
) -> Added:
    """Put another reading of the same bytes in place. Corrections stay, and vectors if they can."""
    old = _described(connection, collection, document_id)
    read = {name: storable(getattr(new, name)) for name in CORRECTABLE}
    shown = read | {name: old[name] for name in old["as_read"]}
    if shown["title"] != old["title"] or _passages(connection, document_id) != new.passages:
        same_title = [document_id] if shown["title"] == old["title"] else []
        with keeping_vectors(connection, collection, same_title):
            connection.execute("delete from passages where document_id = %s", [document_id])
            passage_rows.write(connection, collection, [(document_id, new.passages)])
        _note_rewritten(connection, collection, document_id)
    connection.execute(
        """update documents set original_id = %s, charset = coalesce(%s, charset), media_type = %s,
        language = %s, notices = %s, readers_version = %s, passages = %s,
        author = %s, date = %s, text = %s where id = %s""",
        [
            *(new.original_id, new.charset and storable(new.charset), new.media_type),
            *(new.language, Jsonb(storable_json(new.notices)), new.readers_version),
            *(len(new.passages), *map(storable, (new.author, new.date, new.text)), document_id),
        ],
    )
    _describe(connection, document_id, shown, {name: read[name] for name in old["as_read"]})
    return Added(name=old["name"], passages=len(new.passages), notices=new.notices)


def correct(
    db: Database, collection_id: str, document_id: int, wanted: Mapping[Correctable, str | None]
) -> None:
    """None brings back what the readers found."""
    with collections.changing(db, collection_id) as (connection, collection):
        old = _described(connection, collection, document_id)
        shown, as_read = {name: old[name] for name in CORRECTABLE}, dict(old["as_read"])
        for name, value in wanted.items():
            if value != shown[name]:
                read = as_read.pop(name, shown[name])
                shown[name] = read if value is None else storable(value)
                if shown[name] != read:
                    as_read[name] = read
        _describe(connection, document_id, shown, as_read)
        if shown["title"] != old["title"]:
            _renumber_passages(connection, collection, document_id)


def corrections_of(
    connection: Connection, ids: list[int]
) -> dict[int, dict[Correctable, tuple[str, str]]]:
    """For each of the documents that has any: what was read, and what the user made of it."""
    rows = connection.execute(
        """select id, title, organisation, period, as_read from documents
        where id = any(%s::bigint[]) and as_read <> '{}'""",
        [ids],
    )
    return {
        row["id"]: {name: (read, row[name]) for name, read in row["as_read"].items()}
        for row in rows
    }


def _described(connection: Connection, collection: Collection, document_id: int) -> dict[str, Any]:
    row = connection.execute(
        """select name, title, organisation, period, as_read from documents
        where collection_id = %s and id = %s""",
        [collection.id, document_id],
    ).fetchone()
    if row is None:
        raise NotFound(GONE)
    return row


def _describe(
    connection: Connection,
    document_id: int,
    shown: Mapping[Correctable, str],
    as_read: Mapping[str, str],
) -> None:
    connection.execute(
        """update documents set title = %s, organisation = %s, period = %s, as_read = %s
        where id = %s""",
        [*(shown[name] for name in CORRECTABLE), Jsonb(as_read), document_id],
    )


def _passages(connection: Connection, document_id: int) -> list[Passage]:
    sql = f"select {passage_rows.COLUMNS} from passages p where document_id = %s order by id"
    return [Passage(**passage_rows.fields(row)) for row in connection.execute(sql, [document_id])]


def _renumber_passages(connection: Connection, collection: Collection, document_id: int) -> None:
    """Keywords and vectors take in the title, and only passages with new ids get new ones."""
    connection.execute(
        """with old as (delete from passages where document_id = %s returning *)
        insert into passages (owner_id, collection_id, document_id, page, heading, text, tables,
            scale)
        select owner_id, collection_id, document_id, page, heading, text, tables, scale
        from old order by id""",
        [document_id],
    )
    _note_rewritten(connection, collection, document_id)


def _note_rewritten(connection: Connection, collection: Collection, document_id: int) -> None:
    sql = "update documents set rewritten_at = %s where id = %s"
    connection.execute(sql, [collection.version, document_id])
