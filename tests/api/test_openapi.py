"""schemathesis holds every operation to the OpenAPI document."""

import json
import subprocess
import sys
from contextlib import closing

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from core.api.documenting import NDJSON
from core.app import App
from tests.api import fuzzing
from tests.conftest import CACHE
from tests.fakes import FAKE_MODELS
from tests.servers.models import ModelServer

# The server's threads draw random numbers while hypothesis watches for that.
pytestmark = pytest.mark.filterwarnings("ignore:Do not use the `random` module")

CHECKS_LEFT_OUT = [
    # A request can fit the schema and still be wrong: a blank question, a schedule that is none.
    "positive_data_acceptance",
    # "5" is taken for 5 and 1 for true, and scripts may rely on it.
    "negative_data_rejection",
]
# Reads first, and deletions last with what holds other things at the very end.
ORDER = ["get", "post", "patch", "put", "delete"]
HOLDERS = ("/api/threads/{thread_id}", "/api/users/{name}")
# Generated values of these name nothing, so they would keep a request from getting far.
NAMES = {"collection", "threadId", "turnId", "explainerId", "turn", "replaces", "model"}
NAMES |= {"documents", "filter", "format", "variant", "user", "schedule", "timeZone"}


@schemathesis.deserializer(NDJSON)
def _lines(_context, response):
    return [json.loads(line) for line in response.content.splitlines()]


@pytest.fixture
def fuzzed(request, tmp_path, new_database):
    env = {"SOURCEBOOK_HOME": str(tmp_path), "DATABASE_URL": new_database(), **CACHE}
    env |= FAKE_MODELS
    with (
        ModelServer() as model,
        closing(App.open(env | model.env() | fuzzing.SETTINGS)) as app,
        fuzzing.serving(app) as url,
        requests.Session() as session,
    ):
        fuzzing.script(model)
        token = app.accounts.create_token(app.accounts.owner(), "tests")
        session.trust_env, session.headers["Authorization"] = False, f"Bearer {token}"
        furniture = fuzzing.furnish(app)
        if getattr(request, "param", None) == "no model":
            app.context.environment = env | fuzzing.SETTINGS
            app.context.forget_settings()
        yield url, session, furniture


def make_real(case, parts, generated_wins):
    case.path_parameters = parts["path_parameters"]
    case.query = {name: value for name, value in (case.query or {}).items() if name not in NAMES}
    if isinstance(case.body, dict):
        rest = {name: value for name, value in case.body.items() if name not in NAMES}
        case.body = parts["body"] | rest if generated_wins else rest | parts["body"]


def faults_of(url, session, furniture, examples):
    schema = schemathesis.openapi.from_dict(session.get(f"{url}/api/openapi.json").json())
    schema.validate()
    load_all_checks()
    checks = [check for check in CHECKS.get_all() if check.__name__ not in CHECKS_LEFT_OUT]
    signed = {"Authorization": session.headers["Authorization"]}
    operations = [result.ok() for result in schema.get_all_operations()]
    faults = []

    def send(case):
        try:
            return case.call_and_validate(url, session, signed, checks=checks)
        except schemathesis.errors.FailureGroup as failures:
            faults.append(f"{case.operation.label}: {failures.message}")

    def try_out(operation, parts):
        if (reply := send(operation.Case(**parts))) and reply.status_code >= 300:
            faults.append(f"{operation.label} never gets far: {reply.text}")

        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(*map(operation.as_strategy, modes_of(operation))), st.integers(0, 2))
        def generated(case, realism):
            if realism:
                make_real(case, parts, generated_wins=realism == 2)
            send(case)

        generated()

    for operation in sorted(operations, key=lambda o: (ORDER.index(o.method), o.path in HOLDERS)):
        try_out(operation, furniture.parts_for(operation))
    return faults


def modes_of(operation):
    """What takes nothing cannot be given anything wrong."""
    return list(GenerationMode) if operation.body or operation.query else [GenerationMode.POSITIVE]


def test_every_operation_keeps_to_the_document(fuzzed):
    faults = faults_of(*fuzzed, examples=3)
    assert not faults, "\n\n".join(faults)

    # The lines of a stream are really read: a document that misdescribes one is found out.
    url, session, _ = fuzzed
    for budget in ("default", "total"):
        session.put(f"{url}/api/budgets/{budget}", json={}).raise_for_status()
    document = session.get(f"{url}/api/openapi.json").json()
    document["components"]["schemas"]["Token"]["required"].append("colour")
    case = schemathesis.openapi.from_dict(document)["/api/chat"]["POST"].Case(
        body={"question": "Hello"}
    )
    reply = case.call(url, session)
    with pytest.raises(schemathesis.errors.FailureGroup, match="violates schema"):
        case.validate_response(reply, checks=[CHECKS.get_one("response_schema_conformance")])


@pytest.mark.live
@pytest.mark.parametrize("fuzzed", ["a model", "no model"], indirect=True)
def test_every_operation_keeps_to_the_document_at_length(fuzzed):
    faults = faults_of(*fuzzed, examples=30)
    assert not faults, "\n\n".join(faults)


@pytest.mark.live
def test_the_schemathesis_command_finds_nothing(fuzzed, tmp_path):
    """It adds boundary values, undeclared methods and chains of calls."""
    url, session, _ = fuzzed
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/api/openapi.json"),
        *("--header", f"Authorization: {session.headers['Authorization']}"),
        *("--exclude-checks", ",".join(CHECKS_LEFT_OUT)),
        *("--seed", "1", "--max-examples", "10", "--no-shrink", "--request-timeout", "120"),
        *("--suppress-health-check", "all"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=3600)
    print(run.stdout)
    assert run.returncode == 0, run.stderr
