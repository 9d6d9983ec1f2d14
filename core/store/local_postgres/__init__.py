"""A private Postgres server with pgvector for each home, used when DATABASE_URL is not set."""

from core.store.local_postgres.keeper import Keeper
from core.store.local_postgres.server import start, stop

__all__ = ["Keeper", "start", "stop"]
