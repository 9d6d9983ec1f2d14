"""What the Settings page saved (names in capitals) and what a first start generated."""

from collections.abc import Mapping

from psycopg.types.json import Jsonb

from core.store.database import Database


def load(db: Database, environment: Mapping[str, str] | None = None) -> dict[str, str]:
    """The saved settings.

    Given the environment, leaves out those saved for another provider or address than the one
    now in force, so that a key never follows a change made there.
    """
    rows = db.rows("select name, value, saved_for from settings where name = upper(name)")
    saved = {row["name"]: row["value"] for row in rows}
    if environment is None:
        return saved
    in_force = {**saved, **environment}
    return {
        row["name"]: row["value"]
        for row in rows
        if all(_same(in_force.get(name, ""), value) for name, value in row["saved_for"].items())
    }


def _same(one: str, other: str) -> bool:
    return one.rstrip("/").lower() == other.rstrip("/").lower()


def save(
    db: Database,
    owner_id: str,
    values: Mapping[str, str],
    saved_for: Mapping[str, Mapping[str, str]],
) -> None:
    """Write all of `values` or none. An empty value is deleted."""
    with db.transaction() as connection:
        for name, value in sorted(values.items()):
            if not value:
                connection.execute("delete from settings where name = %s", (name,))
                continue
            connection.execute(
                """
                insert into settings (name, owner_id, value, saved_for) values (%s, %s, %s, %s)
                on conflict (name) do update
                set value = excluded.value, saved_for = excluded.saved_for, updated_at = now()
                """,
                (name, owner_id, value, Jsonb(saved_for.get(name, {}))),
            )


def keep_first(db: Database, owner_id: str, name: str, value: str) -> str:
    """Store a generated value unless another process did so first; return the one kept."""
    (row,) = db.rows(
        "insert into settings (name, owner_id, value) values (%s, %s, %s)"
        " on conflict (name) do update set name = excluded.name returning value",
        name.lower(),
        owner_id,
        value,
    )
    return str(row["value"])
