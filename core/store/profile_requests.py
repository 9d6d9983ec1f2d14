"""Counts of visitors' recent requests, which hold across workers and restarts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from core.store.database import Connection, Database

_WHERE = "where owner_id = %s and counter = %s"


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
