"""What only a real process shows: imports, signals, pipes and ports."""

import os
import re
import signal
import socket
import subprocess

import pytest

from tests.servers.sourcebook import COMMAND, Served, process_environment, run_command

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def start(env, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], env=process_environment(env), **pipes)


def test_help_imports_nothing_heavy():
    result = run_command({"PYTHONPROFILEIMPORTTIME": "1"}, "--help")
    assert "serve" in result.stdout
    assert not re.search(r"\b(pydantic|psycopg|streamlit|numpy|fastapi)\b", result.stderr)


def test_a_taken_port_is_named(env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run_command(env, "serve", "--port", str(port))
    assert result.returncode == 1
    assert f"Port {port} is already in use" in result.stderr


@posix_only
def test_serve_prints_a_working_password_and_stops_cleanly(env, app):
    with Served(env) as server:
        assert server.url in server.output
        password = re.search(r"Password: (\S+)", server.output)[1]
        assert app.accounts.sign_in("owner", password, None)
        assert server.stop() == 0
        assert "Traceback" not in server.output


@posix_only
def test_ctrl_c_leaves_no_traceback(env):
    with start(env, "search", "--batch", "-") as process:
        process.stdin.write(b"{}\n")
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert b"Traceback" not in process.stderr.read()


def test_a_closed_pipe_is_quiet(env):
    with start(env, "list", "--json") as process:
        process.stdout.close()
        assert process.wait(60) == 1
        assert b"Error" not in process.stderr.read()
