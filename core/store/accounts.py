"""Users, sessions, tickets, tokens and sign-in attempts. Secrets arrive here already hashed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from psycopg.rows import DictRow

from core.store.database import Connection, Database
from core.types import User
from core.types.people import Account, TokenInfo

PasswordSource = Literal["environment", "generated", "chosen"]

FREE_ATTEMPTS = 5
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_SECONDS = 300


@dataclass
class StoredPassword:
    """A user's password, locked against other writers."""

    connection: Connection
    user_id: str
    hash: str | None
    source: PasswordSource | None

    def replace(self, password_hash: str, source: PasswordSource, keep: str | None = None) -> None:
        """Whoever signed in with another password is signed out, but for the session `keep`."""
        self.connection.execute(
            "update users set password_hash = %s, password_source = %s where id = %s",
            (password_hash, source, self.user_id),
        )
        if password_hash != self.hash:
            self.connection.execute(
                "delete from sessions where owner_id = %s and token_hash is distinct from %s",
                (self.user_id, keep),
            )
            for table in ("sign_in_tickets", "sign_in_attempts"):
                self.connection.execute(f"delete from {table} where owner_id = %s", (self.user_id,))


def _user(row: DictRow | None) -> User | None:
    return User(str(row["id"]), row["name"], row["is_owner"]) if row else None


def owner(db: Database) -> User:
    user = _user(db.row("select id, name, is_owner from users where is_owner"))
    assert user, "the first migration creates the owner"
    return user


def user_named(db: Database, name: str) -> User | None:
    return _user(db.row("select id, name, is_owner from users where name = %s", name))


def user_by_id(db: Database, user_id: str) -> User | None:
    """None when the user is disabled or gone."""
    sql = "select id, name, is_owner from users where id = %s and not disabled"
    return _user(db.row(sql, user_id))


def password_hash(db: Database, user_id: str) -> str | None:
    row = db.row("select password_hash from users where id = %s", user_id)
    return row["password_hash"] if row else None


@contextmanager
def locked_password(db: Database, user_id: str) -> Iterator[StoredPassword]:
    with db.transaction() as connection:
        (row,) = connection.execute(
            "select password_hash, password_source from users where id = %s for no key update",
            (user_id,),
        ).fetchall()
        yield StoredPassword(connection, user_id, row["password_hash"], row["password_source"])


def claim_attempt(db: Database, user_id: str, address: str, unknown_name: str = "") -> float:
    """Count an attempt and return 0, or return the seconds until one is allowed.

    One statement counts it before the password is checked, so parallel guesses get no extra
    turns. A refused attempt is not counted, so hammering does not lengthen the wait.
    """
    db.run("delete from sign_in_attempts where next_at < now() - interval '1 day'")
    claimed = db.run(
        """
        insert into sign_in_attempts as earlier (owner_id, unknown_name, address)
        values (%s, %s, %s) on conflict (owner_id, unknown_name, address) do update set
            attempts = earlier.attempts + 1,
            next_at = clock_timestamp() + interval '1 second' * case
                when earlier.attempts + 1 < %s then 0
                else least(%s * 2 ^ least(earlier.attempts + 1 - %s, 20), %s) end
        where earlier.next_at <= clock_timestamp()
        """,
        *(user_id, unknown_name, address),
        FREE_ATTEMPTS,
        FIRST_WAIT_SECONDS,
        FREE_ATTEMPTS,
        LONGEST_WAIT_SECONDS,
    )
    if claimed:
        return 0
    row = db.row(
        "select extract(epoch from next_at - now()) as seconds from sign_in_attempts"
        " where owner_id = %s and unknown_name = %s and address = %s",
        *(user_id, unknown_name, address),
    )
    return max(float(row["seconds"]), 1) if row else 1


def clear_attempts(db: Database, user_id: str, address: str) -> None:
    sql = "delete from sign_in_attempts where owner_id = %s and unknown_name = '' and address = %s"
    db.run(sql, user_id, address)


def add_ticket(db: Database, user_id: str, ticket_hash: str, lifetime: timedelta) -> None:
    db.run("delete from sign_in_tickets where expires_at < now()")
    db.run(
        "insert into sign_in_tickets (token_hash, owner_id, expires_at)"
        " values (%s, %s, now() + %s)",
        ticket_hash,
        user_id,
        lifetime,
    )


def trade_ticket(db: Database, ticket_hash: str, session_hash: str, lifetime: timedelta) -> bool:
    """Spend a ticket on a session. False when it is unknown, spent or too old."""
    db.run("delete from sessions where expires_at < now()")
    return bool(
        db.run(
            """
            with spent as (
                delete from sign_in_tickets where token_hash = %s and expires_at > now()
                returning owner_id
            )
            insert into sessions (token_hash, owner_id, expires_at)
            select %s, owner_id, now() + %s from spent
            """,
            ticket_hash,
            session_hash,
            lifetime,
        )
    )


def user_for_session(db: Database, session_hash: str) -> User | None:
    return _user(
        db.row(
            "select users.id, users.name, is_owner from sessions join users on users.id = owner_id"
            " where token_hash = %s and expires_at > now() and not disabled",
            session_hash,
        )
    )


def end_session(db: Database, session_hash: str) -> None:
    db.run("delete from sessions where token_hash = %s", session_hash)


def add_token(db: Database, user_id: str, name: str, token_hash: str) -> bool:
    """False when the user already has a token of that name."""
    return bool(
        db.run(
            "insert into api_tokens (token_hash, owner_id, name) values (%s, %s, %s)"
            " on conflict (owner_id, name) do nothing",
            token_hash,
            user_id,
            name,
        )
    )


def user_for_token(db: Database, token_hash: str) -> User | None:
    return _user(
        db.row(
            "select users.id, users.name, is_owner from api_tokens"
            " join users on users.id = owner_id where token_hash = %s and not disabled",
            token_hash,
        )
    )


def tokens(db: Database, user_id: str) -> list[TokenInfo]:
    rows = db.rows(
        "select name, created_at from api_tokens where owner_id = %s order by name", user_id
    )
    return [TokenInfo(**row) for row in rows]


def delete_tokens(db: Database, user_id: str, name: str | None) -> list[str]:
    """The one of that name, or with None all. Returns their names."""
    sql = "delete from api_tokens where owner_id = %s and name = coalesce(%s, name) returning name"
    return sorted(row["name"] for row in db.rows(sql, user_id, name))


def add(db: Database, name: str, full_name: str, password_hash: str) -> User | None:
    """None when the name is taken."""
    row = db.row(
        """insert into users (name, full_name, password_hash, password_source)
        values (%s, %s, %s, 'chosen') on conflict (name) do nothing returning id::text""",
        *(name, full_name, password_hash),
    )
    return User(row["id"], name, is_owner=False) if row else None


def listing(db: Database) -> list[Account]:
    sql = """select name, full_name, is_owner, disabled, created_at,
        (select count(*) from api_tokens where owner_id = u.id) tokens
        from users u order by not is_owner, name"""
    return [Account(**row) for row in db.rows(sql)]


def disable(db: Database, user_id: str) -> None:
    """Sessions go for good; tokens work again once the user is enabled."""
    with db.transaction() as connection:
        connection.execute("update users set disabled = true where id = %s", [user_id])
        for table in ("sessions", "sign_in_tickets"):
            connection.execute(f"delete from {table} where owner_id = %s", [user_id])


def enable(db: Database, user_id: str) -> None:
    db.run("update users set disabled = false where id = %s", user_id)


def jobs_of(db: Database, user_id: str) -> list[tuple[str, str]]:
    """The owner's id and the id of each of the user's running jobs."""
    return _running(db, "owner_id = %s", user_id)


def jobs_borrowing(db: Database, owner: User, collection: str) -> list[tuple[str, str]]:
    """As `jobs_of`, for other users' jobs that read this collection of `owner`."""
    return _running(
        db,
        """owner_id <> %s and input ->> 'collection' = %s
        and input ->> 'scope' is distinct from 'web' and not exists (
            select from collections c
            where c.owner_id = j.owner_id and c.name = j.input ->> 'collection')""",
        *(owner.id, f"{owner.name}/{collection}"),
    )


def _running(db: Database, where: str, *values: str) -> list[tuple[str, str]]:
    sql = f"select owner_id::text, id::text from jobs j where running and {where}"
    return [(row["owner_id"], row["id"]) for row in db.rows(sql, *values)]
