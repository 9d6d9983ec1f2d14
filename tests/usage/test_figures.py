import csv
import json
import uuid

import pytest

from core.cli import run
from core.store import jobs
from core.types import ModelCall
from core.ui.usage.figures import usage_chart
from core.wording import dollars


@pytest.fixture(autouse=True)
def _calls(app, owner, member):
    def record(user, kind, model, tokens, cost, seconds):
        call = ModelCall(purpose="answer", model=model, cost_usd=cost, seconds=seconds)
        call.input_tokens, call.output_tokens, call.failed = tokens, tokens // 10, not tokens
        jobs.record_call(app.context.db, user.id, str(uuid.uuid4()), kind, call)

    record(owner, "research", "priced", 1000, 0.5, 9)
    app.context.db.run("update model_calls set created_at = now() - interval '3 days'")
    record(owner, "ask", "priced", 100, 0.25, 1)
    record(owner, "ask", "priced", 0, None, 120)
    record(member, "ask", "=local", 200, None, 3)


def test_sums_keep_an_unknown_cost_unknown_and_failures_out_of_the_latency(app, owner):
    report = app.usage.report(owner, by=["model"])
    assert {row.model: row.cells for row in report.rows} == {
        "=local": ["1", "0", "200", "20", "unknown", "3.00 s", "3.00 s"],
        "priced": ["3", "1", "1,100", "110", "$0.75", "5.00 s", "8.60 s"],
    }
    assert (report.total.cost_usd, report.total.cost) == (None, "$0.75 + unknown")
    assert [app.usage.report(owner, days).total.calls for days in (1, 3, 4)] == [3, 3, 4]
    drawn = usage_chart(report, "Cost").to_dict()["datasets"].popitem()[1]
    assert [(bar["value"], bar["Price"]) for bar in drawn] == [(0.75, "Known"), (None, "Unknown")]
    assert usage_chart(app.usage.report(owner, by=["day"], only="wren"), "Cost") is None


def test_a_member_sees_their_own_figures_and_changes_no_budget(app, owner, member, clients):
    owners, members = clients(app, owner, member)
    assert {row["user"] for row in owners.get("/api/usage").json()["rows"]} == {"owner", "wren"}
    assert members.get("/api/usage?by=user").json()["total"]["input_tokens"] == 200
    assert members.get("/api/usage?user=owner").status_code == 404
    [row] = csv.DictReader(members.get("/api/usage.csv").content.decode("utf-8-sig").splitlines())
    assert (row["user"], row["model"], row["cost_usd"]) == ("wren", "'=local", "")

    assert members.put("/api/budgets/users/wren", json={}).status_code == 403
    assert owners.put("/api/budgets/users/wren", json={"tokens": 500}).status_code == 200
    seen = members.get("/api/budgets").json()
    assert (seen["total"], seen["default"]) == (None, None)
    assert [(s["tokens"], s["budget"]["tokens"]) for s in seen["users"]] == [(220, 500)]
    for wrong in ({"usd": -1}, {"tokens": 10**30}, {"usd": "NaN"}, {"dollars": 5}):
        assert owners.put("/api/budgets/total", json=wrong).status_code == 400
    for query, status in {"days=0": 400, "by=question": 400, "user=%00": 404}.items():
        assert owners.get(f"/api/usage?{query}").status_code == status


def test_the_commands_show_usage_and_change_one_limit_at_a_time(env, monkeypatch, capsys):
    def command(line):
        return run(line.split()), capsys.readouterr().out

    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert "$0.75 + unknown" in command("usage --by kind")[1].splitlines()[-1]
    assert command("usage --csv --by user --days 1")[1].splitlines()[2].startswith('"wren",1,')
    command("budget --total --usd 5 --tokens 9")
    total = json.loads(command("budget --total --tokens none --json")[1])["total"]
    assert (total["budget"], total["usd"]) == ({"usd": 5, "tokens": None}, 0.25)
    assert "$1.25" in command("budget --user wren --usd 1.250")[1]
    assert "7 tokens" in command("budget --user wren --tokens 7")[1]
    assert "7 tokens" not in command("budget --user wren --reset")[1]
    for wrong in ("budget --usd 5", "budget --total", "budget --total --usd x", "usage --days 0"):
        assert command(wrong)[0] == 2


def test_small_amounts_do_not_read_as_nothing():
    shown = [dollars(amount) for amount in (0, 0.00001, 0.0016, 0.5, 1234.567)]
    assert shown == ["$0.00", "under $0.0001", "$0.0016", "$0.50", "$1,234.57"]
