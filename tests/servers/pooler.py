"""PgBouncer in session mode, as Supabase has in front of Postgres."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from core.store.local_postgres.account import hand_over, unprivileged_account


@contextmanager
def pooled(database_url):
    """The URL of the same database, through the pooler."""
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if program is None:
        pytest.skip("needs PgBouncer")
    server = conninfo_to_dict(database_url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{server["user"]}" "{server["password"]}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={server['host']} port={server['port']}\n"
            f"[pgbouncer]\npool_mode = session\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            "default_pool_size = 60\n"
        )
        hand_over(folder)
        as_user = ["-u", account.name] if (account := unprivileged_account()) else []
        with subprocess.Popen([program, "-q", *as_user, "pgbouncer.ini"], cwd=folder) as pooler:
            login = f"{server['user']}:{quote(server['password'], safe='')}"
            url = f"postgresql://{login}@127.0.0.1:{port}/{server['dbname']}"
            try:
                while psycopg.pq.PGconn.ping(url.encode()) != psycopg.pq.Ping.OK:
                    assert pooler.poll() is None
                    time.sleep(0.05)
                yield url
            finally:
                pooler.kill()
