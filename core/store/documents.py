"""Documents. One is stored with all of its passages, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count as counting
from pathlib import PurePosixPath
from typing import Any, Literal

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store import collections
from core.store.collections import Collection
from core.store.database import Connection, Database, storable, storable_json
from core.types import Added, DocumentInfo, Passage, Unchanged

Order = Literal["name", "newest", "size"]
_ORDERS = {"name": "lower(name), name", "newest": "id desc", "size": "size desc, id"}
_INFO = """id, name, passages, title, author, date, url, media_type, size, notices, added_at,
    original_id is not null as has_original"""
_MATCHING = "collection_id = %s and strpos(lower(name || ' ' || title), lower(%s)) > 0"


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


@dataclass(frozen=True)
class Stored:
    id: int
    origin: str
    name: str
    sha256: str


def _by_origin(connection: Connection, collection_id: str, origins: list[str]) -> dict[str, Stored]:
    rows = connection.execute(
        """select id, origin, name, sha256 from documents where collection_id = %s
        and md5(origin) = any(array(select md5(o) from unnest(%s::text[]) o))""",
        [collection_id, origins],
    )
    return {row["origin"]: Stored(**row) for row in rows}


def by_origin(db: Database, collection_id: str, origins: list[str]) -> dict[str, Stored]:
    with db.connection() as connection:
        return _by_origin(connection, collection_id, origins)


def by_name(db: Database, collection_id: str, names: Sequence[str]) -> dict[str, Stored]:
    rows = db.rows(
        """select id, origin, name, sha256 from documents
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


def save(db: Database, collection_id: str, batch: Sequence[NewDocument]) -> list[Added | Unchanged]:
    """Add documents of distinct origins, each replacing an older one from its origin."""
    with db.transaction() as connection:
        collection = collections.begin_change(connection, collection_id)
        older = _by_origin(connection, collection_id, [new.origin for new in batch])
        names = _FreeNames(connection, collection_id, [new.name for new in batch])
        outcomes: list[Added | Unchanged] = []
        fresh, replaced = [], []
        for new in batch:
            old = older.get(new.origin)
            if old and old.sha256 == new.sha256:
                outcomes.append(Unchanged(name=old.name))
                continue
            name = old.name if old else names.take(new.name)
            replaced += [old.id] if old else []
            fresh.append((name, new))
            outcomes.append(Added(name=name, passages=len(new.passages), notices=new.notices))
        _delete(connection, collection, replaced)
        _insert(connection, collection, fresh)
    return outcomes


class _FreeNames:
    def __init__(self, connection: Connection, collection_id: str, wanted: list[str]) -> None:
        self._connection, self._collection_id = connection, collection_id
        self._taken = self._in_use(wanted)

    def take(self, name: str) -> str:
        """`name`, or `name (2)` and so on, with the extension kept last."""
        if name in self._taken:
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
    cursor = connection.cursor()
    with cursor.copy(
        """copy documents (id, owner_id, collection_id, origin, name, sha256, original_id, url,
        media_type, size, language, notices, passages, title, author, date, text) from stdin"""
    ) as copy:
        for document_id, (name, new) in zip(ids, batch, strict=True):
            identity = new.origin, name, new.sha256, new.original_id, new.url
            facts = new.media_type, new.size, new.language, Jsonb(storable_json(new.notices))
            texts = map(storable, (new.title, new.author, new.date, new.text))
            copy.write_row((document_id, *owned, *identity, *facts, len(new.passages), *texts))
    with cursor.copy(
        "copy passages (owner_id, collection_id, document_id, page, heading, text) from stdin"
    ) as copy:
        for document_id, (_, new) in zip(ids, batch, strict=True):
            for passage in new.passages:
                words = storable(passage.heading), storable(passage.text)
                copy.write_row((*owned, document_id, passage.page, *words))


def _delete(connection: Connection, collection: Collection, ids: list[int]) -> None:
    if ids:
        connection.execute(
            """with gone as (
                delete from documents where collection_id = %s and id = any(%s)
                returning id, owner_id, collection_id)
            insert into removed_documents (collection_id, owner_id, version, document_id)
            select collection_id, owner_id, %s, id from gone""",
            [collection.id, ids, collection.version],
        )


def remove(db: Database, collection_id: str, ids: list[int]) -> None:
    with db.transaction() as connection:
        _delete(connection, collections.begin_change(connection, collection_id), ids)


def listing(
    db: Database, collection_id: str, search: str, order: Order, limit: int | None, offset: int
) -> list[DocumentInfo]:
    rows = db.rows(
        f"""select {_INFO} from documents where {_MATCHING}
        order by {_ORDERS[order]} limit %s offset %s""",
        *(collection_id, storable(search), limit, offset),
    )
    return [DocumentInfo(**row) for row in rows]


def count(db: Database, collection_id: str, search: str = "") -> int:
    sql = f"select count(*) from documents where {_MATCHING}"
    return int(db.rows(sql, collection_id, storable(search))[0]["count"])


def text(db: Database, document_id: int) -> str:
    row = db.row("select text from documents where id = %s", document_id)
    if row is None:
        raise NotFound("The document was removed.")
    return str(row["text"])


def original_of(db: Database, owner_id: str, document_id: int) -> dict[str, Any]:
    row = db.row(
        """select name, media_type, original_id from documents
        where owner_id = %s and id = %s and original_id is not null""",
        *(owner_id, document_id),
    )
    if row is None:
        raise NotFound("There is no such original file. Its document may have been replaced.")
    return row
