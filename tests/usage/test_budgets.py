import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.engine.check.judge.second_opinion import Judge, with_second_opinions
from core.errors import BudgetHeld, BudgetSpent, Conflict, Forbidden
from core.evals.evaluation import Evaluation
from core.llm import Model
from core.types import Claim, EvidenceSpan, Passage, Question, ResearchQuestion, Source
from core.types.evaluation import RunRequest
from core.types.explain import ExplainConfig
from core.types.usage import Budget
from tests.evaluating import HONEST, answering, with_cases
from tests.explain.scripted import RICH, TIERS, Script
from tests.library import FERRY, ask, found, stock
from tests.servers.embeddings import EmbeddingServer
from tests.servers.models import Scripted
from tests.waiting import eventually


def model_of(app, user):
    return Model(app.settings(), meter=app.context.meter(user.id, None, "ask"))


def call(app, user):
    messages = [{"role": "user", "content": "Hello"}]
    return model_of(app, user).complete(messages, purpose="answer", max_output=200).text


def test_a_refusal_names_the_budget_and_reaches_no_provider(app, owner, member, model):
    app.usage.set_budget(owner, "default", Budget(tokens=200))
    assert [call(app, member), call(app, member)] == ["Ready."] * 2
    said = r"of “wren”, 200 tokens, is used up \(300 spent\). It resets at 00:00 UTC, in \d+ h"
    with pytest.raises(BudgetSpent, match=said):
        call(app, member)
    assert len(model.calls) == 2
    assert call(app, owner) == "Ready."
    app.context.db.run("update model_calls set created_at = created_at - interval '1 day'")
    assert call(app, member) == "Ready."


def test_a_users_own_budget_replaces_the_default_but_not_the_total(app, owner, member):
    app.usage.set_budget(owner, "default", Budget(tokens=0))
    app.usage.set_budget(owner, "total", Budget(tokens=150))
    app.usage.set_user_budget(owner, "wren", Budget())
    assert call(app, member) == "Ready."
    with pytest.raises(BudgetSpent, match="of all users together, 150 tokens, is used up"):
        call(app, member)
    app.usage.set_user_budget(owner, "wren", None)
    with pytest.raises(BudgetSpent, match="of “wren”, 0 tokens"):
        call(app, member)


def test_dollars_count_priced_calls_and_the_environment_wins(app, open_app, owner, model):
    unpriced = open_app(**model.env(), BUDGET_USER_USD="0.001")
    priced = open_app(**model.env("anthropic"), BUDGET_USER_USD="0.001")
    for each in (unpriced, unpriced, unpriced, priced, priced):
        call(each, owner)
    with pytest.raises(BudgetSpent, match=r"\$0.0010, is used up \(\$0.0016 spent\)"):
        call(priced, owner)
    with pytest.raises(Conflict, match="BUDGET_USER_USD is set in the environment"):
        priced.usage.set_budget(owner, "default", Budget(usd=5))


def test_a_deleted_users_spending_stays_in_every_total_without_the_name(app, owner, member):
    app.usage.set_budget(owner, "total", Budget(tokens=300))
    call(app, member), call(app, owner)
    before = app.usage.report(owner).total
    app.erasing.user(owner, "wren")
    report, today = app.usage.report(owner, by=["user"]), app.usage.budgets(owner)
    assert report.total == before
    assert {row.user: row.tokens for row in report.rows} == {"Deleted users": 150, "owner": 150}
    assert (today.total.tokens, today.deleted.tokens, today.users[0].tokens) == (300, 150, 150)
    namesake = app.people.add(owner, "wren", "another password")
    assert app.usage.report(namesake).rows == []
    assert app.usage.budgets(namesake).deleted is None
    with pytest.raises(BudgetSpent, match="all users together"):
        call(app, owner)


def test_a_budget_that_stops_several_steps_of_an_answer_is_told_once(app, owner, tmp_path):
    stock(app, tmp_path)
    first = app.chat.ask(owner, Question(text="When did the Aldmoor Bridge open?"))
    app.usage.set_budget(owner, "total", Budget(tokens=0))
    answer = app.chat.ask(owner, Question(text="And who designed it?", thread_id=first.thread_id))
    assert answer.notices and answer.error_code == "over_budget"
    assert " ".join([*answer.notices, answer.error]).count("is used up") == 1


def test_calls_at_once_from_two_servers_pass_a_budget_by_less_than_one_call(open_app, model):
    model.responder = lambda _: Scripted("Ready.", delay=0.05)
    apps = [open_app(**model.env(), BUDGET_TOTAL_TOKENS="700") for _ in range(2)]
    owner = apps[0].accounts.owner()
    with ThreadPoolExecutor(24) as pool:
        tries = [pool.submit(call, apps[n % 2], owner) for n in range(24)]
    assert {type(each.exception()) for each in tries} == {type(None), BudgetSpent}
    assert len(model.calls) == 5
    assert apps[0].context.db.rows("select * from calls_under_way") == []


def test_a_reservation_lasts_while_its_process_lives_and_no_longer(open_app, model, monkeypatch):
    monkeypatch.setattr("core.store.usage.meter._SHORTEST_PATIENCE_SECONDS", 0)
    monkeypatch.setattr("core.store.usage.meter.LAPSE_SECONDS", 0.1)
    app = open_app(**model.env(), BUDGET_USER_TOKENS="200")
    hasty = open_app(**model.env(), BUDGET_USER_TOKENS="200", LLM_TIMEOUT="0.01")
    owner, db = app.accounts.owner(), app.context.db
    model.reply("Ready now.", hold=(release := threading.Event()))
    with ThreadPoolExecutor() as pool:
        pool.submit(call, app, owner)
        try:
            eventually(lambda: db.run("update calls_under_way set seen_at = 'epoch'"))
            eventually(lambda: db.row("select id from calls_under_way where seen_at > 'epoch'"))
            with pytest.raises(BudgetHeld):
                call(hasty, owner)
        finally:
            release.set()
    left_by_a_killed_process = """insert into calls_under_way
        values (gen_random_uuid(), %s, 0, 9000, now() - interval '31 seconds')"""
    db.run(left_by_a_killed_process, owner.id)
    model.reply("Ready.")
    assert call(app, owner) == "Ready."


def test_with_no_budget_a_call_is_admitted_without_a_query(app, owner, monkeypatch):
    monkeypatch.setattr("core.store.usage.meter._FRESH_SECONDS", 600)
    monkeypatch.setattr("core.jobs.context._SETTINGS_SECONDS", 600)
    app.usage.require_budget(owner)
    monkeypatch.setattr(app.context.db, "connection", lambda: pytest.fail("a query was made"))
    app.context.meter(owner.id, None, "ask").admit(lambda: pytest.fail("the call was priced"))


def test_a_disabled_user_makes_no_call(app, member, model):
    app.context.db.run("update users set disabled = true where id = %s", member.id)
    with pytest.raises(Forbidden, match="disabled"):
        call(app, member)
    assert model.calls == []


def test_with_the_budget_spent_no_workflow_calls_a_model(open_app, model, tmp_path, clients):
    agent = {"ENABLE_XAI_REACTOR": "true", "PROFILE_PUBLISHED": "true"}
    app = open_app(**model.env(), **agent, BUDGET_TOTAL_TOKENS="0")
    owner, question = app.accounts.owner(), "When does the Skerrow ferry leave?"
    stock(app, tmp_path)

    answer = ask(app, question)
    assert (answer.status, answer.claims) == ("failed", []) and "daily budget" in answer.error
    [turn] = app.chat.thread(owner, answer.thread_id).turns
    assert (turn.question, turn.answer.sources[0].name) == (question, "ferry.md")
    report = app.research.run(owner, ResearchQuestion(text=question))
    assert report.status == "failed" and "daily budget" in report.error

    source = Source(n=1, name="ferry", title="Ferry", passages=[Passage(text=FERRY)])
    spans = [EvidenceSpan(n=1, index=0, start=0, end=len(FERRY))]
    claim = Claim(text="Bikes ride free.", verdict="unsupported", uncertain=True, spans=spans)
    judge = Judge(app.settings(), app.context.meter(owner.id, None, "ask"))
    claims, [notice] = with_second_opinions(claim.text, [claim], [source], judge)
    assert claims == [claim] and "daily budget" in notice

    cv = tmp_path / "cv"
    cv.mkdir()
    (cv / "cv.md").write_text("# Wren Example\n\n## Experience\n\nI maintain the Skerrow ferry.")
    app.profile.edit.load(owner, str(cv))
    reply = app.profile.ask_as_visitor("What is your experience with ferries?", "203.0.113.7")
    assert reply.strategy == "template" and "budget" not in reply.model_dump_json()
    assert "daily budget" in app.setup.test(owner, "model", {}).summary

    [client] = clients(app, owner)
    completion = {"model": "sourcebook", "messages": [{"role": "user", "content": question}]}
    routes = {f"/api/{name}": {"question": question} for name in ("chat", "research", "plan")}
    for route, body in (routes | {"/v1/chat/completions": completion}).items():
        refused = client.post(route, json=body)
        assert (refused.status_code, refused.json()["error"]["code"]) == (429, "over_budget")
        assert 0 < int(refused.headers["Retry-After"]) <= 86_400
    assert model.calls == []


def test_an_explainer_goes_on_the_next_day_and_pays_for_nothing_twice(open_app, model):
    model.responder = script = Script()
    app = open_app(**model.env(), **TIERS, BUDGET_USER_TOKENS="150")
    owner, explaining = app.accounts.owner(), app.explaining
    job, _ = explaining.create(owner, lambda: [explaining.paste(RICH)], ExplainConfig(), None)
    for day in (1, 2):
        stopped = explaining.run(owner, job.job_id)
        assert stopped.state == "error" and "daily budget" in stopped.error
        assert list(script.asked.values()) == [1] * day
        app.context.db.run("update model_calls set created_at = created_at - interval '1 day'")


def test_an_evaluation_stops_rather_than_score_a_refused_case(open_app, model, tmp_path):
    app = with_cases(open_app(**model.env(), BUDGET_USER_TOKENS="150"), tmp_path)
    model.responder = answering(HONEST)
    owner = app.accounts.owner()
    run = Evaluation(app).run(owner, RunRequest(suite="answers", collection="default"))
    assert (run.state, run.metrics.get("correct")) == ("failed", None)
    assert "daily budget" in run.error and len(model.calls) == 1


def test_a_hosted_embedder_is_counted_and_held_to_the_budget(open_app, tmp_path):
    with EmbeddingServer() as server:
        app = open_app(EMBEDDING_MODEL="openai-compatible/m", EMBEDDING_BASE_URL=server.url)
        owner = app.accounts.owner()
        stock(app, tmp_path)
        found(app, "ferry")
        [row] = app.usage.report(owner, by=["kind"]).rows
        assert (row.kind, row.calls, row.cost_usd) == ("embedding", len(server.requests), None)
        app.usage.set_budget(owner, "default", Budget(tokens=row.tokens))
        assert found(app, "Aldmoor")[0] == "bridge.md"
        assert len(server.requests) == row.calls


def test_a_reset_names_the_tokens_that_still_work_or_revokes_them(app, owner, member, clients):
    boss, wren = clients(app, owner, member)
    app.accounts.create_token(member, "a/b")
    assert boss.post("/api/users/wren/reset").json()["working_tokens"] == ["a/b", "t"]
    assert wren.get("/api/users/wren/tokens").status_code == 403
    assert wren.delete("/api/users/owner/tokens").status_code == 403
    assert boss.delete("/api/users/wren/tokens?token=").status_code == 404
    assert boss.delete("/api/users/wren/tokens?token=a/b").json() == {"revoked": ["a/b"]}
    assert [each["name"] for each in boss.get("/api/users/wren/tokens").json()] == ["t"]
    reset = boss.post("/api/users/wren/reset", json={"revokeTokens": True}).json()
    assert (reset["revoked_tokens"], reset["working_tokens"]) == (["t"], [])
    assert (wren.get("/api/usage").status_code, boss.get("/api/usage").status_code) == (401, 200)
