"""Changes a document under its id, so that old answers still open it and digests know it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store.database import Connection, Database, storable, storable_json
from core.store.library import collections, passage_rows
from core.store.library.collections import Collection
from core.store.library.documents.finding import GONE
from core.types import Added, Passage
from core.types.library import CORRECTABLE, Correctable

if TYPE_CHECKING:
    from core.store.library.documents.saving import NewDocument


def reread(db: Database, collection_id: str, document_id: int, new: "NewDocument") -> Added:
    with collections.changing(db, collection_id) as (connection, collection):
        return rewrite(connection, collection, document_id, new)


def rewrite(
    connection: Connection, collection: Collection, document_id: int, new: "NewDocument"
) -> Added:
    """Put another reading of the same bytes in place. Corrections stay, and vectors if they can."""
    old = _described(connection, collection, document_id)
    read = {name: storable(getattr(new, name)) for name in CORRECTABLE}
    shown = read | {name: old[name] for name in old["as_read"]}
    if shown["title"] != old["title"] or _passages(connection, document_id) != new.passages:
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
