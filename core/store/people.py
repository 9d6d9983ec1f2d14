"""The team: adding users, and switching them off and on."""

from core.store.database import Database
from core.types import User
from core.types.people import Account


def add(db: Database, name: str, password_hash: str) -> User | None:
    """None when the name is taken."""
    row = db.row(
        """insert into users (name, password_hash, password_source) values (%s, %s, 'chosen')
        on conflict (name) do nothing returning id::text""",
        *(name, password_hash),
    )
    return User(row["id"], name, is_owner=False) if row else None


def listing(db: Database) -> list[Account]:
    sql = "select name, is_owner, disabled, created_at from users order by not is_owner, name"
    return [Account(**row) for row in db.rows(sql)]


def disable(db: Database, user_id: str) -> None:
    """Sessions go for good; tokens work again once the user is enabled."""
    with db.transaction() as connection:
        connection.execute("update users set disabled = true where id = %s", [user_id])
        for table in ("sessions", "sign_in_tickets"):
            connection.execute(f"delete from {table} where owner_id = %s", [user_id])


def enable(db: Database, user_id: str) -> None:
    db.run("update users set disabled = false where id = %s", user_id)


def running_jobs(db: Database, user_id: str) -> list[str]:
    rows = db.rows("select id::text from jobs where owner_id = %s and running", user_id)
    return [row["id"] for row in rows]
