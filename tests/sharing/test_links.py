"""Links: what their page shows, what it keeps back, and when it ends."""

import json
import uuid

import pytest
from fastapi.testclient import TestClient
from lxml import html

from core.api.guard import Guard
from core.api.routes import create_api
from core.cli import run
from core.engine.citations.markers import literal
from core.errors import Conflict, NotFound, Unavailable
from core.store import threads
from core.types import Answer, EvidenceSpan, Notice, Passage, Search, Step, Usage
from core.types.explain import ExplainConfig
from tests import researching
from tests.explain.scripted import RICH, Script
from tests.library import ask, stock
from tests.reports import TABLE, checked, report
from tests.servers.models import Scripted
from tests.team import add_member


def save(app, owner, answer, question="How do people cross?", replaces=None):
    answer.thread_id, turn_id = "t", str(uuid.uuid4())
    with app.context.db.transaction() as connection:
        threads.open_thread(connection, owner.id, "t", question, "documents", "default")
        threads.add_turn(connection, owner.id, turn_id, question, answer, replaces)
    return turn_id


def page(app, link):
    return app.sharing.page(link.path.removeprefix("/shared/")).decode()


def opened_by_citations(source):
    tree = html.fromstring(source)
    targets = [a.get("href")[1:] for a in tree.xpath("//a[starts-with(., '[')][@class='accent']")]
    return {tree.get_element_by_id(target).getparent().text_content() for target in targets}


def test_a_page_shows_the_cited_passages_and_nothing_else(app, owner):
    answer = report().model_copy(deep=True)
    answer.sources[0].name = answer.sources[0].title = "secret-folder/bridge.pdf"
    answer.sources[1].url = "https://tova:secret-password@ferry.example/fares"
    answer.query, answer.plan = "secret query", ["secret plan", "secret plan two"]
    answer.searches = [Search(where="documents", query="secret search")]
    answer.steps = [Step(number=1, tool="search_documents", input="secret.md")]
    answer.notices, answer.suggestions = (
        [Notice("document", "secret.md was not read.")],
        ["secret suggestion"],
    )
    answer.model, answer.usage = "secret-model", Usage(calls=1, input_tokens=7777, cost_usd=0.4321)
    # The check found the nearest sentence for an uncited claim in a source that nothing cites.
    penguins = next(claim for claim in answer.claims if "Penguins" in claim.text)
    penguins.spans = [EvidenceSpan(n=3, index=0, start=0, end=5)]
    penguins.evidence, penguins.note = "Gulls nest in May.", "Gulls are not penguins."
    save(app, owner, answer)

    shown = page(app, app.sharing.share_thread(owner, "t"))
    for private in ("secret", "Gulls", "Painting takes", "7777", "4321", "/api/"):
        assert private not in shown
    for public in ("bridge.pdf", "Contradicted", "gives 12, not 15", "https://ferry.example/fares"):
        assert public in shown
    bridge, fares = sorted(opened_by_citations(shown), reverse=True)
    assert "Work began in 1929" in bridge and "An adult ticket costs 12 crowns" in fares


def test_a_shared_report_keeps_its_warnings_and_only_an_export_names_the_cap(
    open_app, model, tmp_path
):
    app = open_app(**model.env("openai"), RESEARCH_MAX_USD="0.00423")
    owner = app.accounts.owner()
    stock(app, tmp_path / "files")
    researching.script(
        model, finding=lambda request: Scripted(researching.copied(request), cut_off=True)
    )
    made = researching.report(app)
    assert {"cap", "cut_off"} <= set(made.notice_codes)

    shown = page(app, app.sharing.share_thread(owner, made.thread_id))
    assert "is cut off" in shown and "stopped at a cap" in shown and "0.00423" not in shown
    assert "0.00423" in app.exports.thread(owner, made.thread_id, "html").data.decode()


def test_an_earlier_version_s_report_is_shared_without_the_cap_in_its_text(app, owner):
    cap = "The search stopped at the spending cap of $7.77 (RESEARCH_MAX_USD), so the report rests."
    answer = report().model_copy(deep=True)
    answer.text += f"\n- {literal(cap)}"
    save(app, owner, answer)
    stored = json.dumps([cap, "A part of the report is cut off at the model's output limit."])
    app.context.db.run(
        "update turns set answer = jsonb_set(answer - 'notice_codes', '{notices}', %s::jsonb)",
        stored,
    )
    shown = page(app, app.sharing.share_thread(owner, "t"))
    assert "is cut off" in shown and "stopped at a cap" in shown and "7.77" not in shown


def test_a_table_names_only_the_documents_that_it_cites(app, owner):
    head, rule, bridge, ferry = TABLE.splitlines()
    rows = ["| secret.md | Nothing found. |", bridge.replace("| b", "| secret/b"), ferry]
    answer = checked("\n".join([head, rule, *rows, "| secret-two.md | Not read. |"]), kind="report")
    answer = answer.model_copy(deep=True)
    answer.claims = [claim for claim in answer.claims if claim.citations]
    answer.sources[0].name = "secret/bridge.pdf"
    answer.steps = [Step(number=1, tool="read_document", input="secret.md")]
    link = app.sharing.share_thread(owner, "t", save(app, owner, answer))

    assert link.kind == "report" and "secret" not in page(app, link)
    cells = html.fromstring(page(app, link)).xpath("(//tbody)[1]/tr")
    assert [[cell.text_content() for cell in row] for row in cells] == [
        ["bridge.pdf", "The bridge opened in 1932 [1]"],
        ["ferry.example", "A ticket costs 15 crowns [2] [Contradicted]"],
    ]


def test_later_turns_stay_private_until_the_link_is_updated(app, owner):
    first = save(app, owner, report())
    link, lone = app.sharing.share_thread(owner, "t"), app.sharing.share_thread(owner, "t", first)
    nearest = report().sources[2:]
    declined = Answer(status="declined", mode="extractive", text="No answer.", sources=nearest)
    save(app, owner, declined, "A later question?")
    save(app, owner, Answer(status="failed", mode="model", error="No /home/x"), "A failed one?")

    again = app.sharing.share_thread(owner, "t")
    assert (again.url, again.later_turns) == (link.url, 1)
    assert "later question" not in page(app, link)
    assert app.sharing.update(owner, link.id).later_turns == 0
    app.sharing.update(owner, lone.id)
    assert "later question" in page(app, link) and "later question" not in page(app, lone)
    assert "Gulls" not in page(app, link) and "failed one" not in page(app, link)

    before = [page(app, each) for each in (link, lone)]
    save(app, owner, report(), "An edited question?", replaces=first)
    assert [page(app, each) for each in (link, lone)] == before
    assert all(each.earlier_version for each in app.sharing.links(owner))
    for each in (link, lone):
        assert not app.sharing.update(owner, each.id).earlier_version
        assert "edited question" in page(app, each) and "people cross" not in page(app, each)
    app.chat.restore_version(owner, "t", first)
    assert "people cross" not in page(app, link) + page(app, lone)


def test_a_link_follows_a_purge_and_ends_with_its_thread(app, owner, tmp_path):
    stock(app, tmp_path)
    thread_id = ask(app, "When did the Aldmoor Bridge open?").thread_id
    link = app.sharing.share_thread(owner, thread_id)
    assert "opened in 1932" in page(app, link)
    app.erasing.documents(owner, ["bridge.md"], "default", purge=True)
    assert "1932" not in page(app, link) and "has been taken out" in page(app, link)
    app.erasing.thread(owner, thread_id)
    assert app.sharing.links(owner) == []


def test_a_link_is_its_makers_alone_and_rests_while_they_are_disabled(app, owner):
    tova = add_member(app, "tova")
    save(app, tova, report())
    link = app.sharing.share_thread(tova, "t")
    assert app.sharing.links(owner) == []
    for attempt, key in [("share_thread", "t"), ("update", link.id), ("revoke", link.id)]:
        with pytest.raises(NotFound):
            getattr(app.sharing, attempt)(owner, key)
    app.people.disable(owner, "tova")
    with pytest.raises(NotFound):
        page(app, link)
    app.people.enable(owner, "tova")
    assert "1932" in page(app, link)


def test_an_explainer_shows_its_levels_and_only_the_sentences_cited(open_app, model):
    model.responder = Script()
    app = open_app(**model.env())
    owner, explaining = app.accounts.owner(), app.explaining
    source = f"{RICH}\n\nThe keys are kept under the secret mat."
    config = ExplainConfig(levels=["beginner", "advanced"])
    explaining.create(owner, lambda: [explaining.paste(source)], config, "shade")
    with pytest.raises(Conflict, match="approved"):
        app.sharing.share_explainer(owner, "shade")
    job = explaining.run(owner, "shade")
    assert any("secret mat" in passage.text for passage in job.sources[0].passages)

    link = app.sharing.share_explainer(owner, "shade")
    shown = page(app, link)
    assert "Beginner: " in shown and "Advanced: " in shown and "Supported" in shown
    assert "secret mat" not in shown and "cooler [1]." in html.fromstring(shown).text_content()
    assert any("3.1 °C cooler on average" in each for each in opened_by_citations(shown))
    explaining.delete(owner, "shade")
    with pytest.raises(NotFound):
        page(app, link)


def test_the_routes_make_serve_and_revoke_a_link(open_app):
    app = open_app(PUBLIC_URL="https://ask.example.org")
    owner, served = app.accounts.owner(), Guard(create_api(app), app)
    token = app.accounts.create_token(owner, "tests")
    stranger, client = TestClient(served), TestClient(served)
    client.headers["Authorization"] = f"Bearer {token}"
    answer = report().model_copy(deep=True)
    answer.sources[1].passages[0] = Passage(text="<img src=//elsewhere.example> costs 12 crowns.")
    save(app, owner, answer, "<script>alert(1)</script> 桥?")

    link = client.post("/api/shares", json={"threadId": "t"}).json()
    assert link["url"] == f"https://ask.example.org{link['path']}"
    assert client.get("/api/shares").json() == [link]
    reply = stranger.get(link["path"])
    assert "<script>alert(1)</script> 桥?" in html.fromstring(reply.text).text_content()
    assert not html.fromstring(reply.text).xpath("//script | //img | //link | //form")
    assert reply.headers["content-security-policy"].startswith("default-src 'none'")
    assert reply.headers["referrer-policy"] == "no-referrer"
    assert reply.headers["cache-control"] == "no-store"
    assert "noindex" in reply.headers["x-robots-tag"]
    assert stranger.head(link["path"]).status_code == 200

    for wrong in ({}, {"turnId": "x"}, {"threadId": "t", "explainerId": "x"}):
        assert client.post("/api/shares", json=wrong).status_code == 400
    for unknown in ({"threadId": "\0"}, {"threadId": "t", "turnId": ""}, {"explainerId": "x"}):
        assert client.post("/api/shares", json=unknown).status_code == 404
    assert client.delete(f"/api/shares/{link['id']}").status_code == 200
    revoked, unknown = stranger.get(link["path"]), stranger.get("/shared/%00")
    assert (revoked.status_code, revoked.text) == (404, unknown.text)
    assert client.post("/api/shares", json={"threadId": "t"}).json()["path"] != link["path"]


def test_the_commands_need_no_server(app, owner, env, monkeypatch, capsys):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    save(app, owner, report())
    assert run(["share", "create", "t", "--json"]) == 0
    link = json.loads(capsys.readouterr().out)
    assert run(["share", "list"]) == 0 and link["url"] in capsys.readouterr().out
    assert run(["share", "revoke", link["id"]]) == 0
    assert run(["share", "update", link["id"]]) == 1
    assert run(["share", "create"]) == 2


def test_an_outage_tells_a_stranger_nothing_of_the_database(app, monkeypatch):
    def away(*_):
        raise Unavailable("The database is not available: connection to db.internal failed")

    stranger = TestClient(Guard(create_api(app), app))
    for lookup in ("sharing.by_token", "digests.by_token"):
        monkeypatch.setattr(f"core.store.{lookup}", away)
    monkeypatch.setattr(app.accounts, "user_for_cookie", away)
    for path in ("/shared/x", "/feeds/x", "/auth/session"):
        reply = stranger.get(path)
        assert reply.status_code == 503 and "db.internal" not in reply.text
