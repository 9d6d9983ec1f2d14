"""PgBouncer in session mode, as Supabase has in front of Postgres."""

import pytest

from core.evals import loopback


def pooled(database_url):
    """A context that gives the URL of the same database, through the pooler."""
    if loopback.pooler_program() is None:
        pytest.skip("needs PgBouncer")
    return loopback.pooled(database_url)
