"""What only a real process shows: imports, signals, pipes and ports."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
import tomllib

import httpx
import pytest

from core.config import ROOT
from tests.servers.models import ModelServer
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
def test_serve_prints_a_working_password_and_stops_cleanly_mid_answer(env, app, owner):
    with ModelServer() as model, Served(env | model.env()) as server:
        assert server.url in server.output
        password = re.search(r"Password: (\S+)", server.output)[1]
        assert app.accounts.sign_in("owner", password, None)

        model.reply("It opened in 1932 [1].", hold=threading.Event())
        headers = {"Authorization": f"Bearer {app.accounts.create_token(owner, 'test')}"}
        with httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False) as api:
            api.post("/api/ingest", files={"file": ("a.txt", b"The bridge opened in 1932.")})
            question = {"question": "When did the bridge open?"}
            with api.stream("POST", "/api/chat", json=question) as reply:
                lines = reply.iter_lines()
                assert any('"sources"' in line for line in lines)
                assert server.stop() == 0
        assert "Traceback" not in server.output


@posix_only
def test_ctrl_c_leaves_no_traceback(env):
    # A run in the background ignores Ctrl-C, and a child would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start(env, "search", "--batch", "-")
    signal.signal(signal.SIGINT, inherited)
    with process:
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


def test_the_theme_applies_from_any_folder_and_statistics_stay_off(tmp_path):
    script = """
import streamlit as st
from core.ui.server import create_site
create_site([], [], host="127.0.0.1", port=1, public_url=None, on_start=print)
print(st.get_option("theme.light.primaryColor"), st.get_option("browser.gatherUsageStats"))
"""
    env = process_environment({"STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true"})
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert printed.decode().split() == [config["theme"]["light"]["primaryColor"], "False"]
