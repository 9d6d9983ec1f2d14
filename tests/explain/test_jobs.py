"""Waves as durable jobs: one at a time, resumed where they failed, and never paid for twice."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.cli import run
from core.config import parse_settings
from core.errors import NotFound
from core.types.explain import ExplainConfig
from tests.explain.scripted import FIXTURES, RICH
from tests.servers.model_protocols import Quota
from tests.servers.models import Scripted
from tests.team import add_member
from tests.waiting import eventually

BEGINNER = ExplainConfig(levels=["beginner"])


@pytest.fixture(scope="module", autouse=True)
def worker(app):
    app.start_worker()


def held(script, task, reply):
    """Keeps the reply to `task` back until the event that is returned is set."""
    release = threading.Event()
    script.replies[task] = Scripted(json.dumps(reply), hold=release)
    return release


def test_a_failed_wave_resumes_with_only_the_level_that_failed(app, owner, submit, script):
    job_id = submit()
    script.replies["write advanced"] = Scripted("Out of credit.", status=400)
    app.explaining.start(owner, job_id)
    eventually(lambda: not app.explaining.job(owner, job_id).running)
    job = app.explaining.job(owner, job_id)
    assert (job.state, job.waves_done, job.levels) == ("error", 2, None)

    app.context.worker.forget_ended_jobs()
    app.context.db.run("delete from jobs")
    script.reset()
    assert app.explaining.advance(owner, job_id).state == "drafted"
    assert script.asked == {"write advanced": 1}


def test_a_free_gemini_key_waits_in_view_and_finishes(
    app, owner, submit, script, model, monkeypatch
):
    monkeypatch.setattr("core.llm.attempts.MINUTE", 2.2)
    monkeypatch.setattr(model, "quota", Quota(2, seconds=2))
    gemini = parse_settings(app.context.environment | model.env("google"))
    monkeypatch.setattr(app.context, "settings", lambda: gemini)
    job_id = submit()
    run_id = app.explaining.start(owner, job_id).run_id
    eventually(lambda: "rate limit was reached. Waiting" in app.chat.draft(owner, run_id).status)
    eventually(lambda: not app.explaining.job(owner, job_id).running)
    assert app.explaining.job(owner, job_id).state == "approved"
    # Nothing was refused for its schema, or paid for twice.
    assert len(model.calls) == script.asked.total() + model.quota.refusals
    assert script.asked.pop("judge") == 3 and set(script.asked.values()) == {1}


def test_a_job_that_is_taken_over_repeats_no_finished_stage(app, owner, submit, script, open_app):
    job_id = submit(levels=["beginner", "advanced"])
    release = held(script, "write advanced", script.drafts["advanced"])
    app.explaining.start(owner, job_id)
    eventually(lambda: script.asked["write advanced"] and script.asked["write beginner"])
    app.context.db.run("update jobs set worker = '', seen_at = 'epoch' where running")
    release.set()
    eventually(lambda: app.explaining.job(owner, job_id).state == "approved")
    assert script.asked.pop("write advanced") <= 2  # It was under way.
    assert script.asked.pop("judge") == 2 and set(script.asked.values()) == {1}


def test_commands_and_a_worker_at_once_pay_once(app, owner, submit, script, open_app):
    job_id = submit(levels=["beginner"])
    release = held(script, "design", script.replies["design"])
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(open_app().explaining.run, owner, job_id) for _ in range(2)]
        eventually(lambda: script.asked["design"])
        assert app.explaining.start(owner, job_id).running
        advanced = pool.submit(app.explaining.advance, owner, job_id)
        release.set()
    assert [each.result().state for each in runs] == ["approved"] * 2
    assert advanced.result().waves_done >= 2 and set(script.asked.values()) == {1}


def test_deleting_a_running_job_stops_its_calls(app, owner, submit, script):
    job_id = submit()
    release = held(script, "briefing", script.replies["briefing"])
    app.explaining.start(owner, job_id)
    eventually(lambda: script.asked["briefing"])
    app.explaining.delete(owner, job_id)
    release.set()
    eventually(lambda: not app.context.worker._held)
    assert script.asked == {"briefing": 1}
    assert not app.context.db.rows("select from explainer_stages")


@pytest.mark.parametrize("by_command", [False, True])
def test_a_stopped_job_waits_and_goes_on_where_it_was(app, owner, submit, script, by_command):
    job_id, design = submit(levels=["beginner"]), script.replies["design"]
    release = held(script, "design", design)
    with ThreadPoolExecutor(1) as pool:
        begun = pool.submit(
            app.explaining.run if by_command else app.explaining.start, owner, job_id
        )
        eventually(lambda: script.asked["design"])
        run_id = app.explaining.job(owner, job_id).run_id
        assert [step.input for step in app.chat.draft(owner, run_id).steps] == [
            "Briefing",
            "Design",
        ]
        app.chat.stop(owner, run_id)
        begun.result(30)
    release.set()
    job = app.explaining.job(owner, job_id)
    assert (job.state, job.running, job.error) == ("briefing_ready", False, None)
    assert list(app.chat.follow(owner, run_id))[-1].notice_codes == ["stopped"]
    script.reset()
    assert app.explaining.run(owner, job_id).state == "approved" and not script.asked["briefing"]


def test_a_command_goes_on_after_ctrl_c_and_after_a_kill(open_app, new_database, script):
    app = open_app(DATABASE_URL=new_database())
    owner = app.accounts.owner()
    app.explaining.create(owner, lambda: [app.explaining.paste(RICH)], BEGINNER, "cut")

    def interrupt(wave):
        if wave == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        app.explaining.run(owner, "cut", interrupt)
    job = app.explaining.job(owner, "cut")
    assert (job.state, job.running) == ("designed", False)
    app.context.db.run("update jobs set running = true, seen_at = now() - interval '1 minute'")
    assert app.explaining.run(owner, "cut").state == "approved"
    assert set(script.asked.values()) == {1}


def test_a_job_that_the_first_release_left_running_finishes(app, owner, submit, script):
    job_id = submit(levels=["beginner"])
    app.explaining.advance(owner, job_id)
    app.context.db.run(
        """update jobs j set running = true, worker = '', seen_at = 'epoch',
            input = jsonb_build_object('explainer', e.id, 'turn', 0, 'to_end', true)
        from explainers e where e.run_id = j.id and e.job_id = %s""",
        job_id,
    )
    eventually(lambda: app.explaining.job(owner, job_id).state == "approved")
    assert set(script.asked.values()) == {1}


def test_job_ids_belong_to_their_user(app, owner, submit):
    other, explaining = add_member(app, "other"), app.explaining
    job = explaining.job(owner, submit(job_id="Q3 report: 茶"))
    for call in (explaining.job, explaining.advance, explaining.revise, explaining.delete):
        with pytest.raises(NotFound):
            call(other, job.job_id)
    theirs, is_new = explaining.create(
        other, lambda: [explaining.paste("Hi.")], job.config, job.job_id
    )
    assert is_new and theirs.title != job.title
    assert [each.title for each in explaining.jobs(other)] == [theirs.title]


def test_the_command_writes_the_artifact_and_tells_outcomes_by_its_status(
    env, script, monkeypatch, capsys, tmp_path
):
    def command(*arguments):
        status = run(["explain", "--json", *map(str, arguments)])
        out, err = capsys.readouterr()
        return status, json.loads(out), err

    for name, value in env.items():
        monkeypatch.setenv(name, value)
    rich, thin, out = FIXTURES / "rich.md", FIXTURES / "thin-note.md", tmp_path / "a" / "b"
    script.replies["design"] = Scripted("Out of credit.", status=400)
    status, job, err = command("--in", rich, thin, "--job-id", "cli", "--level", "beginner")
    assert (status, job["state"]) == (1, "error") and "Estimated: 6 model calls" in err

    script.reset()
    status, job, err = command("--job-id", "cli", "--out", out)
    assert (status, job["state"], script.asked["briefing"]) == (0, "approved", 0)
    assert [source["name"] for source in job["sources"]] == ["rich.md", "thin-note.md"]
    assert json.loads((out / "explainer.json").read_text("utf-8")) == job and "Used:" in err
    assert "The town put trees at 40 bus stops." in (out / "explainer.md").read_text("utf-8")
    assert command("--in", thin, "--job-id", "cli")[:2] == (0, job)

    for name in [name for name in env if name.startswith("LLM_")]:
        monkeypatch.delenv(name)
    status, job, _ = command("--in", thin, "--out", out)
    assert (status, job["levels"]) == (3, None) and job["what_to_add"]
    assert "REJECTED" in (out / "explainer.md").read_text("utf-8")
    status, job, _ = command("--in", rich)
    assert status == 2 and "LLM_PROVIDER" in job["error"]["message"]
    assert [command(*each)[0] for each in ([], ["--job-id", "unknown"])] == [2, 2]
