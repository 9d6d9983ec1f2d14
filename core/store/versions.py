"""What the database server runs."""

from core.store.database import Database


def describe_server(db: Database) -> str:
    (row,) = db.rows(
        "select split_part(current_setting('server_version'), ' ', 1) as postgres,"
        " (select extversion from pg_extension where extname = 'vector') as pgvector"
    )
    return f"Postgres {row['postgres']} with pgvector {row['pgvector']}"
