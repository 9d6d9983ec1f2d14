"""Canaries: words that stand for a key or a user's text, and must not come out again."""

import json
import subprocess
import sys

import pytest
from psycopg.conninfo import conninfo_to_dict

from core.app import App
from core.errors import Unavailable
from tests.library import ask, stock
from tests.servers.models import Scripted
from tests.servers.sourcebook import process_environment

LOGGING = """
import logging, threading, warnings
from core import logs
from core.config import parse_settings, read_environment
from core.errors import ModelFailed

settings, text = parse_settings(read_environment()), "CANARY" + "-question"
early = logging.getLogger("dbos")
early.addHandler(logging.StreamHandler())
logs.configure(settings)
logging.basicConfig(force=True)
ours = logging.getLogger("core.test")
with logs.run("run-1", kind="ask"):
    ours.info("Job started", extra=logs.fields(attempt=2))
for name in "dbos LiteLLM httpx uvicorn.error streamlit psycopg.pool".split():
    library = logging.getLogger(name)
    library.propagate = False
    library.addHandler(logging.StreamHandler())
    library.error(f"Failed on {text}")
    library.error("Try %d failed on %s", 3, text)
    library.error("%(what)s", {"what": text})
    library.error(ValueError(text))
ours.warning("Failed: %s", ModelFailed(text))
ours.warning("Reaching %s %s", settings.database_url.get_secret_value(), settings.llm_key)
warnings.warn(text)

def fail():
    try:
        raise KeyError(text)
    except KeyError as error:
        raise ExceptionGroup(text, [ValueError(text)]) from error

thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""
SECRETS = {"DATABASE_URL": "postgresql://me:CANARY%40db@db.example/x", "LLM_API_KEY": "CANARY-key"}


def logged(**env):
    command, env = [sys.executable, "-c", LOGGING], process_environment(SECRETS | env)
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.stdout == "" and "CANARY" not in done.stderr
    return done.stderr


def test_no_logger_warning_or_traceback_prints_a_secret_or_a_users_words():
    first, *lines, last = map(json.loads, logged().splitlines())
    assert first | {"time": ""} == {
        **{"time": "", "level": "info", "logger": "core.test", "message": "Job started"},
        **{"run_id": "run-1", "kind": "ask", "attempt": 2},
    }
    messages = [line["message"] for line in lines]
    assert messages.count("Try 3 failed on [withheld]") == 6
    assert {"Failed: ModelFailed (model_failed)", "Reaching *** ***"} < set(messages)
    trace = "\n".join(last["traceback"])
    assert all(word in trace for word in ("in fail", "caused by KeyError", "caused by ValueError"))


def test_the_level_and_the_format_are_settings():
    text = logged(LOG_LEVEL="WARNING", LOG_FORMAT="text")
    assert "Job started" not in text and " WARNING Failed: ModelFailed" in text


def test_a_pipe_that_nobody_reads_does_not_stall_the_process():
    start = LOGGING.partition("with logs.run")[0]
    command = [sys.executable, "-c", start + "for _ in range(3000): ours.info('A line')"]
    with subprocess.Popen(command, env=process_environment({}), stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 0


def test_a_provider_that_echoes_the_keys_gets_none_into_an_answer_export_or_page(
    open_app, env, model, tmp_path
):
    address = model.env()["LLM_BASE_URL"].replace("//", "//me:CANARY%2Furl@")
    app = open_app(
        **model.env() | {"LLM_API_KEY": "CANARY-key", "LLM_BASE_URL": address},
        SEARXNG_URL=model.url.replace("//", "//CANARY-search@"),
    )
    owner, sent = app.accounts.owner(), []
    password = conninfo_to_dict(env["DATABASE_URL"])["password"]
    stock(app, tmp_path)

    def echo(request):
        sent.append({name.lower(): value for name, value in request.headers.items()})
        words = f"{sent[-1]['authorization']} {address} CANARY/url CANARY-key {password}"
        return Scripted(f"No good: {words}", status=400)

    model.responder = echo
    answer = ask(app, "When does the Skerrow ferry leave?", scope="both")
    assert "No good" in answer.error and "SearXNG" in answer.notices[0]
    shown = [answer, app.setup.test(owner, "model", {}), app.setup.fields(owner)]
    shown += [app.exports.thread(owner, answer.thread_id, name).data for name in ("md", "html")]
    for secret in ("CANARY", password, sent[0]["authorization"].split()[1]):
        assert secret not in repr(shown)

    unchanged = {field.name: field.value for field in app.setup.fields(owner)}["LLM_BASE_URL"]
    app.setup.save(owner, {"LLM_BASE_URL": unchanged})
    assert app.settings().llm_base_url == address


@pytest.mark.parametrize("login", ["me:CANARY@", "me:CANARY%zz@", "me:a@CANARY@", "me:CANARY/a@"])
def test_a_database_that_cannot_be_opened_is_reported_without_its_password(env, login, tmp_path):
    # A socket in an empty folder of this test's, so that no name is looked up.
    url = f"postgresql://{login}/x?host={tmp_path}"
    with pytest.raises(Unavailable) as refused:
        App.open(env | {"DATABASE_URL": url})
    assert "CANARY" not in str(refused.value)
