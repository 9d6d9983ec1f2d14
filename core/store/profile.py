"""A profile's collection, its cached answers, and its visitors' questions and request counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from core.store.database import Connection, Database, storable_json
from core.store.library import collections
from core.store.library.collections import Collection
from core.types.profile import Asked

# Visitors write these rows, so their number is capped.
MOST_ANSWERS = 2000
MOST_UNANSWERED = 500
# No user's collection has a name that starts with a space.
_NAME = " profile"
_PASSAGE_SIZE = 900
_WHERE = "where owner_id = %s and counter = %s"


@dataclass(frozen=True)
class Item:
    """A document of the collection: a text, or a curated pair."""

    id: int
    origin: str
    name: str
    sha256: str
    media_type: str
    text: str


def collection(db: Database, owner_id: str, model: str) -> Collection:
    """The user's profile, made if need be."""
    find = "select id::text from collections where owner_id = %s and name = %s"
    if not (rows := db.rows(find, owner_id, _NAME)):
        db.run(
            """insert into collections
            (owner_id, name, embedding_model, model_setting, chunk_size, chunk_overlap, listed)
            values (%s, %s, %s, %s, %s, 0, false) on conflict do nothing""",
            *(owner_id, _NAME, model, model, _PASSAGE_SIZE),
        )
        rows = db.rows(find, owner_id, _NAME)
    return collections.current(db, rows[0]["id"])


def items(db: Database, collection_id: str) -> list[Item]:
    rows = db.rows(
        """select id, origin, name, sha256, media_type, text from documents
        where collection_id = %s order by id""",
        collection_id,
    )
    return [Item(**row) for row in rows]


def cached_reply(db: Database, profile: Collection, key: str) -> dict[str, Any] | None:
    row = db.row(
        """update profile_answers set used_at = now() where collection_id = %s and key = %s
        returning reply""",
        *(profile.id, key),
    )
    return row["reply"] if row else None


def keep_reply(db: Database, profile: Collection, key: str, reply: object) -> dict[str, Any]:
    """Returns the reply that is kept: of two written at once, both askers get the first."""
    [row] = db.rows(
        """insert into profile_answers (collection_id, owner_id, key, reply) values (%s, %s, %s, %s)
        on conflict (collection_id, key) do update set used_at = now() returning reply""",
        *(profile.id, profile.owner_id, key, Jsonb(storable_json(reply))),
    )
    db.run(
        """delete from profile_answers where collection_id = %s and key in (
            select key from profile_answers where collection_id = %s
            order by used_at desc offset %s)""",
        *(profile.id, profile.id, MOST_ANSWERS),
    )
    kept: dict[str, Any] = row["reply"]
    return kept


def forget_replies(db: Database, profile: Collection) -> None:
    """They could no longer be given, but would still hold words that the owner has removed."""
    db.run("delete from profile_answers where collection_id = %s", profile.id)


def note(db: Database, profile: Collection, key: str, question: str, answer: str | None) -> None:
    """The answered and the unanswered are capped apart. The oldest of those asked least goes."""
    [row] = db.rows(
        """insert into profile_unanswered as earlier
        (collection_id, owner_id, key, question, answer) values (%s, %s, %s, %s, %s)
        on conflict (collection_id, key) do update
        set times = least(earlier.times + 1, 1000000), asked_at = now(), answer = excluded.answer
        returning times""",
        *(profile.id, profile.owner_id, key, question, answer),
    )
    if row["times"] == 1:
        db.run(
            """delete from profile_unanswered where id in (
                select id from profile_unanswered where collection_id = %s and (answer is null) = %s
                order by key = %s desc, times desc, asked_at desc offset %s)""",
            *(profile.id, answer is None, key, MOST_UNANSWERED),
        )


def questions(db: Database, profile: Collection) -> list[Asked]:
    """Latest first."""
    rows = db.rows(
        """select id, question, times, asked_at, answer from profile_unanswered
        where collection_id = %s order by asked_at desc""",
        profile.id,
    )
    return [Asked(**row) for row in rows]


def set_answer(db: Database, profile: Collection, question_id: int, answer: str) -> None:
    sql = "update profile_unanswered set answer = %s where collection_id = %s and id = %s"
    db.run(sql, answer, profile.id, question_id)


def dismiss(db: Database, profile: Collection, ids: list[int]) -> None:
    sql = "delete from profile_unanswered where collection_id = %s and id = any(%s::bigint[])"
    db.run(sql, profile.id, ids)


@dataclass(frozen=True)
class Counter:
    """One kind of request, within its window. No other process changes it meanwhile."""

    connection: Connection
    owner_id: str
    name: str

    def total(self) -> int:
        sql = f"select count(*) from profile_requests {_WHERE}"
        return int(self.connection.execute(sql, [self.owner_id, self.name]).fetchall()[0]["count"])

    def questions_of(self, address: str) -> list[str]:
        """Newest first."""
        rows = self.connection.execute(
            f"select question from profile_requests {_WHERE} and address = %s order by id desc",
            [self.owner_id, self.name, address],
        )
        return [row["question"] for row in rows]

    def add(self, address: str, question: str = "") -> None:
        self.connection.execute(
            """insert into profile_requests (owner_id, counter, address, question)
            values (%s, %s, %s, %s)""",
            [self.owner_id, self.name, address, question],
        )


@contextmanager
def counter(db: Database, owner_id: str, name: str, seconds: int) -> Iterator[Counter]:
    with db.transaction() as connection:
        connection.execute(
            "select pg_advisory_xact_lock(hashtextextended(%s, 0))",
            [f"sourcebook visitors {owner_id} {name}"],
        )
        connection.execute(
            f"delete from profile_requests {_WHERE} and asked_at < now() - %s * interval '1 s'",
            [owner_id, name, seconds],
        )
        yield Counter(connection, owner_id, name)
