"""Budgets that run out, or are all set aside, once work has begun."""

import pytest

from core.store.usage import budgets
from core.types import Question
from core.types.digests import DigestRequest
from core.types.usage import Budget
from tests.library import ask, stock
from tests.researching import PLAN, report, script, stage_of
from tests.servers.embeddings import EmbeddingServer
from tests.waiting import eventually

QUESTION = "When does the Skerrow ferry leave?"
ALL_SET_ASIDE = "insert into calls_under_way values (gen_random_uuid(), %s, 0, 9000, 'infinity')"


@pytest.mark.parametrize("stream", [False, True])
def test_v1_names_a_budget_that_the_rewrite_used_up(app, owner, model, clients, tmp_path, stream):
    stock(app, tmp_path)
    app.start_worker()
    app.usage.set_budget(owner, "default", Budget(tokens=150))
    model.responder = lambda _: "When does the Skerrow ferry return?"
    said = (("user", QUESTION), ("assistant", "At six."), ("user", "And when does it return?"))
    messages = [{"role": role, "content": text} for role, text in said]
    [client] = clients(app, owner)
    reply = client.post(
        "/v1/chat/completions", json={"model": "sourcebook", "messages": messages, "stream": stream}
    )
    assert len(model.calls) == 1 and '"code":"over_budget"' in reply.text
    if not stream:
        assert reply.status_code == 429 and 0 < int(reply.headers["Retry-After"]) <= 86_400


def test_a_report_keeps_the_parts_that_were_paid_for(app, owner, model, tmp_path):
    stock(app, tmp_path)
    script(model)
    app.usage.set_budget(owner, "default", Budget(tokens=150 * 3))
    cut = report(app, plan=[PLAN[0], PLAN[2]])
    assert [stage_of(call) for call in model.calls][:2] == ["choose"] * 2 and len(model.calls) == 3
    assert (cut.status, cut.error_code) == ("answered", None) and cut.claims
    assert any("could not be written. The daily budget" in notice for notice in cut.notices)
    table = report(app, QUESTION, table=True)
    assert (table.status, table.error_code) == ("failed", "over_budget")


def test_a_digest_makes_up_for_a_refused_run(app, owner, model, tmp_path):
    stock(app, tmp_path)
    digest = app.digests.create(owner, DigestRequest(question=QUESTION))
    app.usage.set_budget(owner, "default", Budget(tokens=0))
    refused = app.digests.run(owner, digest.id)
    assert (refused.outcome, refused.answer.error_code) == ("failed", "over_budget")
    assert "daily budget" in refused.answer.error and model.calls == []
    app.usage.set_budget(owner, "default", Budget())
    model.reply("The Skerrow ferry leaves at six every morning [1].")
    assert app.digests.run(owner, digest.id).outcome == "news"


def test_stop_ends_a_wait_for_budget(app, owner, model, tmp_path, monkeypatch):
    stock(app, tmp_path)
    app.start_worker()
    app.usage.set_budget(owner, "default", Budget(tokens=200))
    app.context.db.run(ALL_SET_ASIDE, owner.id)
    tries, reserve = [], budgets.reserve
    monkeypatch.setattr(budgets, "reserve", lambda *a: tries.append(a) or reserve(*a))
    job = app.chat.start(owner, Question(text=QUESTION))
    eventually(lambda: tries)
    app.chat.stop(owner, job)
    eventually(lambda: not app.context.worker._held, 20)
    assert model.calls == []


def test_a_teammate_pays_for_their_own_searches(open_app, member, tmp_path):
    with EmbeddingServer() as server:
        app = open_app(EMBEDDING_MODEL="openai-compatible/m", EMBEDDING_BASE_URL=server.url)
        owner = app.accounts.owner()
        stock(app, tmp_path)
        app.people.share_collection(owner, "default")
        app.usage.set_user_budget(owner, "owner", Budget(tokens=0))
        app.library.search(member, "ferry", "owner/default")
        assert app.usage.report(member).total.calls == 1
        answer = app.chat.ask(member, Question(text=QUESTION, collection="owner/default"))
        assert "budget" not in answer.model_dump_json()
        assert app.usage.report(member).total.calls > 1
        assert "daily budget of “owner”" in " ".join(ask(app, QUESTION).notices)
