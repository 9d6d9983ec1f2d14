"""A model or a search service that answers 429, 500 or nothing, and the check that follows."""

import threading
from contextlib import ExitStack

import pytest

from tests.faults.invariants import violations
from tests.faults.site import Site
from tests.waiting import eventually

AT_ONCE = {"Retry-After": "0"}
SILENT = threading.Event()
live = pytest.mark.live


@pytest.fixture(scope="module")
def site(new_database, migrated_template, tmp_path_factory, pytestconfig):
    env = {"DATABASE_URL": new_database(migrated_template)}
    if pytestconfig.getoption("--live"):
        env |= {"LLM_TIMEOUT": "4", "SEARCH_TIMEOUT": "4"}
    with ExitStack() as stack:
        site = Site(stack, tmp_path_factory, env)
        site.served = stack.enter_context(site.served_here())
        yield site


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        pytest.param({"status": 429, "headers": AT_ONCE}, "rate limit", id="429"),
        pytest.param({"status": 500, "headers": AT_ONCE}, "HTTP 500", id="500"),
        pytest.param({"drop_after": 2}, "broke off", id="hangs up in mid-stream"),
        pytest.param({"drop_after": 0}, "broke off", id="hangs up", marks=live),
        pytest.param({"stream_error": "Overloaded"}, "broke off", id="late error", marks=live),
        pytest.param({"hold": SILENT, "hold_after": 0}, "timed out", id="silent", marks=live),
        pytest.param({"hold": SILENT}, "timed out", id="silent in mid-stream", marks=live),
    ],
)
def test_a_failing_model_is_named_and_leaves_nothing_half_done(site, fault, cause):
    client, site.provider.fault = site.traffic.client, fault
    try:
        *asked, explainer = (
            site.traffic.send(kind, may_fail=True) for kind in ("ask", "research", "explain")
        )
        route = f"/api/explainer/jobs/{explainer.wait().key}"
        results = [each.wait().events[-1] for each in asked]
        results.append(eventually(lambda: not (job := client.get(route).json())["running"] and job))
    finally:
        site.provider.fault = {}
    assert [cause in (result["error"] or "") for result in results] == [True] * 3, results
    assert client.post(f"{route}/advance").json()["state"] == "briefing_ready"
    site.served.explaining.start(site.owner, explainer.key)
    explainer.may_fail = False
    site.assert_nothing_lost()


def test_a_model_that_fails_once_is_asked_again(site):
    site.model.reply("Slow down.", status=429, headers=AT_ONCE)
    site.model.reply("Oops.", status=500, headers=AT_ONCE)
    assert site.traffic.ask().wait().events[-1]["usage"]["calls"] == 3
    site.assert_nothing_lost()


@pytest.mark.parametrize(
    ("status", "cause"),
    [(429, "rate limit"), (500, "HTTP 500"), pytest.param(None, "timed out", marks=live)],
)
def test_a_failing_search_is_named_and_no_model_fills_in_for_it(site, status, cause):
    site.tavily.hangs = status is None
    site.tavily.fail(status)
    try:
        asked = [site.traffic.ask(kind, "web", may_fail=True) for kind in ("ask", "research")]
        results = [each.wait().events[-1] for each in asked]
    finally:
        site.tavily.hangs, site.tavily.response = False, None
    for result in results:
        assert result["status"] == "failed" and cause in result["error"]
    site.assert_nothing_lost()


DAMAGE = {
    "not found by keyword": "update passages set text = ''",
    "a document lacks passages": "delete from passages where id = (select max(id) from passages)",
    "lacks its vectors": "delete from vectors where passage_id = (select max(id) from passages)",
    "original is not the file": "update original_parts set bytes = set_byte(bytes, 0, 0)",
    "an original is cut short": "update original_parts set bytes = substr(bytes, 2)",
    "text is not the file's": "update documents set text = left(text, 30)",
    "stored twice": "update documents set sha256 = ''",
    "an upload was not read": "update uploads set state = 'failed'",
    "file is lost": "delete from documents",
    "not one result": "insert into job_events select job_id, owner_id, -position, event "
    "from job_events",
    "an answer is not whole": """update turns set answer = answer || '{"text": "The Aldmoor"}'""",
    "was not answered": """update turns set answer = answer || '{"status": "failed"}'""",
    "not one exchange": "delete from turns where position = (select min(position) from turns)",
    "question is lost": "delete from turns",
    "explainer stopped at drafted": "update explainers set state = 'drafted'",
    "explainer is lost": "delete from explainers",
    "a job has not ended": "update jobs set running = true, kind = 'other'",
}


def test_the_check_finds_each_kind_of_damage(site):
    """It comes last, as it leaves the database in ruins."""
    receipts = site.traffic.one_of_each()
    site.assert_nothing_lost()
    found = ""
    for finding, damage in DAMAGE.items():
        assert finding not in found
        site.db.run(damage)
        found = " ".join(violations(site.db, site.traffic.client, receipts))
        assert finding in found
