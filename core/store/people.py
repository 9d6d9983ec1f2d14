"""The team: adding users, and switching them off and on."""

from core.store.database import Database
from core.types import User
from core.types.people import Account


def add(db: Database, name: str, full_name: str, password_hash: str) -> User | None:
    """None when the name is taken."""
    row = db.row(
        """insert into users (name, full_name, password_hash, password_source)
        values (%s, %s, %s, 'chosen') on conflict (name) do nothing returning id::text""",
        *(name, full_name, password_hash),
    )
    return User(row["id"], name, is_owner=False) if row else None


def listing(db: Database) -> list[Account]:
    sql = """select name, full_name, is_owner, disabled, created_at from users
        order by not is_owner, name"""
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
