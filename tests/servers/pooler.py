"""PgBouncer in session mode, as Supabase has in front of Postgres."""

from urllib.parse import quote, urlencode

import pytest
from psycopg.conninfo import conninfo_to_dict

from core.evals.bench import loopback


def pooled(conninfo):
    """A context that gives the URL of the same database, through the pooler."""
    if loopback.pooler_program() is None:
        pytest.skip("needs PgBouncer")
    given = conninfo_to_dict(conninfo)
    login = f"{given['user']}:{quote(given['password'], safe='')}"
    where = urlencode({"host": given["host"], "port": given["port"]})
    return loopback.pooled(f"postgresql://{login}@/{given['dbname']}?{where}")
