import io
import json
import sys
from dataclasses import dataclass

import pytest

from core.cli import run, sourcebook
from tests.drafts import comments_in, word_file
from tests.researching import PLAN, script
from tests.servers.model_protocols import Scripted
from tests.servers.models import KEY, ModelServer
from tests.servers.web import TavilyServer
from tests.team import cookie_of

BRIDGE = "The Harbour Bridge opened in 1932. It carries trains, cars and bicycles."
QUESTION = "When did the Harbour Bridge open?"
OFF_TOPIC = "What do pandas eat in winter?"


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(env, monkeypatch, capsys):
    def call(*arguments, **more_env):
        with monkeypatch.context() as patch:
            for name, value in (env | more_env).items():
                patch.setenv(name, value)
            status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture
def bridge(command, tmp_path):
    path = tmp_path / "bridge.txt"
    path.write_text(BRIDGE)
    assert command("add", path).status == 0
    return path


def test_every_command_takes_json_and_collection():
    for each in (*sourcebook.commands.values(), *sourcebook.commands["token"].commands.values()):
        assert {"json", "collection"} <= {parameter.name for parameter in each.params}, each.name


def test_a_document_from_add_to_remove(command, bridge):
    again = command("add", bridge, bridge.with_name("missing.txt"), "--json")
    assert again.status == 1
    assert again.json["unchanged"] == [{"name": "bridge.txt"}]
    assert again.json["skipped"][0]["reason"] in again.err
    assert [(each["name"], each["passages"]) for each in command("--json", "list").json] == [
        ("bridge.txt", 1)
    ]
    shown = command("show", "bridge.txt", "--json").json
    assert (shown["name"], shown["text"], shown["tables"]) == ("bridge.txt", BRIDGE, [])
    assert command("search", "trains", "--json").json["hits"][0]["text"] == BRIDGE
    assert command("search", "trains").out.startswith("1. bridge.txt")
    assert command("remove", "bridge.txt", "unknown.txt").status == 1
    assert command("remove", "bridge.txt").status == 0
    assert command("list", "--json").json == []


def test_collections_are_apart(command, bridge):
    command("--collection", "other", "add", bridge)
    command("remove", "bridge.txt")
    assert "bridge.txt" in command("list", "--collection", "other").out


def test_ask_answers_follows_up_and_declines(command, bridge):
    answered = command("ask", QUESTION, "--json")
    assert (answered.status, answered.json["mode"]) == (0, "extractive")
    assert "type" not in answered.json
    thread = answered.json["thread_id"]
    readable = command("ask", QUESTION, "--thread", thread, "--document", "bridge.txt")
    assert "1932" in readable.out
    assert "[1] " in readable.out
    assert thread in readable.err
    declined = command("ask", OFF_TOPIC, "--json")
    assert (declined.status, declined.json["status"]) == (3, "declined")


def test_a_terminal_gets_the_streamed_text_once(command, bridge, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with ModelServer() as model:
        model.responder = lambda _: "It first opened in 1932 [1]."
        shown = command("ask", QUESTION, **model.env()).out
        assert shown.count("It first opened in 1932 [1].") == 1
        assert BRIDGE in shown
        model.reply("Bad key", status=401)
        failed = command("ask", QUESTION, **model.env())
    assert failed.status == 1
    assert "Error: " in failed.err


def test_web_filters_reach_the_provider(command):
    filters = ("--domain", "a.example", "--exclude-domain", "b.example", "--recency", "week")
    with TavilyServer() as tavily:
        result = command("ask", QUESTION, "--scope", "web", *filters, **tavily.env())
    sent = tavily.requests[0].json
    assert (sent["include_domains"], sent["exclude_domains"]) == (["a.example"], ["b.example"])
    assert sent["time_range"] == "week"
    assert sent["query"] in result.err


def test_smoke_leaves_no_thread(command, bridge, app, owner):
    assert "1932" in command("smoke", QUESTION, "--json").json["text"]
    assert app.chat.threads(owner) == []


def test_a_bad_batch_line_gets_an_error_in_its_place(command, bridge, tmp_path):
    batch = tmp_path / "batch.jsonl"
    first, last = (
        json.dumps({"_id": 1, "question": QUESTION}),
        json.dumps({"_id": "z", "question": OFF_TOPIC}),
    )
    batch.write_bytes(
        b"\n".join([first.encode(), b"\xff", b"", b"[]", b'{"_id": 4}', last.encode()])
    )
    result = command("ask", "--batch", batch)
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert [(line["_id"], line.get("status") or line["error"]["code"]) for line in lines] == [
        (1, "answered"),
        (None, "bad_input"),
        (None, "bad_input"),
        (4, "bad_input"),
        ("z", "declined"),
    ]
    assert result.status == 1
    batch.write_text(f"{first}\n{last}\n")
    assert command("ask", "--batch", batch).status == 0
    batch.write_text('{"_id": "q", "text": "trains"}\n')
    assert set(command("search", "--batch", batch).json) == {"_id", "hits", "ms"}


def test_errors_are_json_with_the_right_status(command):
    for status, code, arguments, env in (
        (2, "bad_input", ["unknown"], {}),
        (2, "bad_input", ["ask"], {}),
        (2, "bad_input", ["ask", " "], {}),
        (2, "bad_input", ["search", "--batch", "missing.jsonl"], {}),
        (2, "bad_input", ["password"], {}),
        (2, "bad_settings", ["list"], {"LLM_PROVIDER": "nobody"}),
        (1, "not_found", ["show", "missing.txt"], {}),
        (1, "not_found", ["token", "create", "x", "--user", "nobody"], {}),
    ):
        result = command(*arguments, "--json", **env)
        assert (result.status, result.json["error"]["code"]) == (status, code), arguments


def test_tokens_and_passwords(command, app, monkeypatch):
    token = command("token", "create", "laptop", "--json").json["token"]
    assert app.accounts.user_for_token(token)
    assert "laptop" in command("token", "list").out
    command("token", "revoke", "laptop")
    assert app.accounts.user_for_token(token) is None
    assert command("password", "--generate").out.strip() == app.accounts.prepare()
    monkeypatch.setattr(sys, "stdin", io.StringIO("my own password\n"))
    assert command("password", "--password-stdin").status == 0
    assert app.accounts.sign_in("owner", "my own password", None)


def test_migrate_and_doctor(command, env, new_database):
    env["DATABASE_URL"] = new_database()
    assert command("migrate", "--json").json["applied"]
    assert command("migrate", "--json").json["applied"] == []
    assert command("doctor").status == 0
    with ModelServer() as model:
        model.reply("Bad key", status=401)
        result = command("doctor", "--json", **model.env())
    assert result.status == 1
    assert [each["part"] for each in result.json["checks"] if each["ok"] is False] == ["model"]


def test_a_deep_check_says_its_cost_first_and_its_report_holds_no_secret(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    with ModelServer() as model, TavilyServer() as web:
        web.add("https://bridge.example/", "Bridge", BRIDGE)
        web.pages["https://bridge.example/"] = BRIDGE
        env = model.env("openai") | web.env()
        env["LLM_BASE_URL"] = env["LLM_BASE_URL"].replace("://", "://me:CANARY@")
        unasked = command("doctor", "--deep", **env)
        assert (unasked.status, model.calls, web.requests) == (2, [], [])
        assert "5 model calls" in unasked.err and "$0.00" in unasked.err
        model.reply("ready")
        model.reply("One, two, three.")
        model.reply(tools=[("search", {"query": "bridge"})])
        model.reply("In 1932.")
        model.responder = lambda _: Scripted(f"No: {env['LLM_BASE_URL']} {KEY}", status=400)
        result = command("doctor", "--deep", "--yes", "--json", **env)
    checks = {each["part"]: each["ok"] for each in result.json["checks"]}
    tried = [checks[part] for part in ("stream", "tools", "schema", "search", "extract")]
    assert (result.status, tried) == (1, [True, True, False, True, True])
    assert f"openai at 127.0.0.1:{model.port}" in result.out
    assert not [secret for secret in (KEY, "CANARY", web.key) if secret in result.out + result.err]


def test_sync_filters_and_embed(command, tmp_path):
    (tmp_path / "bridge.txt").write_text(BRIDGE)
    (tmp_path / "faehre.txt").write_text(
        "Die Fähre verlässt den Hafen jeden Morgen um sechs Uhr und kehrt am Abend zurück."
    )
    first = command("sync", tmp_path)
    assert (first.status, "2 added" in first.out, "not in English" in first.err) == (0, True, True)
    assert "not in English" in command("add", tmp_path).err
    assert command("list", "--author", "nobody", "--json").json == []
    assert command("list", "--since", "soon").status == 2
    hits = command("search", "Hafen", "--document", "bridge.txt", "--json").json["hits"]
    assert {hit["name"] for hit in hits} == {"bridge.txt"}
    assert command("ask", QUESTION, "--author", "nobody").status == 1

    (tmp_path / "faehre.txt").unlink()
    assert command("sync", tmp_path, "--json").json["removed"] == ["faehre.txt"]
    assert command("sync", tmp_path / "gone").status == 1
    assert command("embed", "--model", " ").status == 2
    assert "multilingual" in command("embed", "--list").out
    done = command("embed", "--json").json
    assert (done["embedded"], done["passages"], done["advice"]) == (1, 1, None)


def test_check_takes_several_sources_and_standard_input(command, tmp_path, monkeypatch):
    otters, bridge, draft = (tmp_path / name for name in ("otters.txt", "bridge.txt", "draft.md"))
    otters.write_text("Sea otters hold hands while they sleep.")
    bridge.write_text(BRIDGE)
    draft.write_text("# Crossings\n\nThe Harbour Bridge opened in 1932 [1].\n")
    passed = command("check", draft, "--against", otters, bridge, "--json")
    (claim,) = passed.json["claims"]
    assert (passed.status, claim["verdict"], claim["citations"]) == (0, "supported", [2])

    typed = io.TextIOWrapper(io.BytesIO(b"The Harbour Bridge opened in 1923."))
    monkeypatch.setattr(sys, "stdin", typed)
    failed = command("check", "-", f"--against={otters}", bridge)
    assert failed.status == 3
    for words in ("Contradicted: The Harbour", "[2] bridge.txt", "0 of 1 claim supported"):
        assert words in failed.out

    for wrong in ([], [draft], [draft, "--against", "gone.txt"], ["-", "--against", "-"]):
        assert command("check", *wrong).status == 2, wrong
    otters.write_bytes(b"")
    unreadable = command("check", draft, "--against", otters)
    assert (unreadable.status, "otters.txt" in unreadable.err) == (1, True)


def test_check_saves_a_word_draft_and_writes_its_comments(command, tmp_path):
    bridge, memo, out = (tmp_path / name for name in ("bridge.txt", "memo.docx", "out.docx"))
    bridge.write_text(BRIDGE)
    memo.write_bytes(word_file(wrong := "The Harbour Bridge opened in 1923."))
    command("add", bridge)
    saved = command("check", memo, "--document", "bridge.txt", "--save", "--out", out, "--json")
    assert (saved.status, comments_in(out.read_bytes())[0][1]) == (3, wrong)
    assert command("check", bridge, "--check-id", saved.json["check_id"]).status == 0
    for path in (memo, tmp_path / "out.pdf", tmp_path / "gone" / "out.docx"):
        assert command("check", memo, "--against", bridge, "--out", path).status == 2


def test_a_check_batch_keeps_its_order_across_chunks_and_bad_lines(command, tmp_path):
    lines = [{"_id": n, "claim": BRIDGE, "source": BRIDGE} for n in range(40)]
    lines[35]["claim"] = "Penguins nest on the towers."
    batch = tmp_path / "batch.jsonl"
    batch.write_text("\n".join(map(json.dumps, lines)))
    assert command("check", "--batch", batch).status == 0
    del lines[3]["source"]
    batch.write_text("\n".join(map(json.dumps, lines)))
    result = command("check", "--batch", batch)
    results = [json.loads(line) for line in result.out.splitlines()]
    assert (result.status, [each["_id"] for each in results]) == (1, list(range(40)))
    assert set(results[0]) == {"_id", "verdict", "score", "evidence", "checked_by", "working"}
    assert [each["_id"] for each in results if each.get("verdict") != "supported"] == [3, 35]
    assert "source" in results[3]["error"]["message"]


def test_ask_shows_what_failed_and_what_was_mended_unless_strict(command, bridge):
    with ModelServer() as model:
        model.responder = lambda _: "The Harbour Bridge opened in 1932. Penguins nest on it [1]."
        shown = command("ask", QUESTION, **model.env()).out
        strict = command("ask", QUESTION, "--strict", "--second-opinion", **model.env()).out
    assert "1 of 2 claims supported · 1 citation mended" in shown
    assert "Could not confirm: Penguins nest on it." in shown
    assert "Citation [1] added." in shown
    assert ("Penguins" in strict, "1 withheld" in strict) == (False, True)


def test_research_shows_its_plan_and_costs_and_exits_by_its_outcome(command, bridge, tmp_path):
    with ModelServer() as model:
        script(model)
        env = model.env("openai")
        assert command("research", QUESTION, "--plan-only", "--json", **env).json["plan"] == PLAN
        written = command("research", QUESTION, "--sub-question", QUESTION, **env)
    assert (written.status, written.out.partition("\n")[0]) == (0, "## Summary")
    assert written.err.index("Estimated: 9 model calls") < written.err.index("Used: 4 model calls")
    assert command("research", OFF_TOPIC).status == 3
    batch = tmp_path / "questions.jsonl"
    batch.write_text(json.dumps({"_id": 7, "question": QUESTION}))
    line = command("research", "--batch", batch).json
    assert (line["_id"], line["mode"], line["plan"]) == (7, "extractive", [QUESTION])
    assert line["steps"][0]["tool"] == "search_documents"


def test_users_are_added_switched_reset_and_removed(command, app, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("her first password\r\n"))
    added = command("user", "add", "Ada", "--password-stdin", "--json").json
    assert (added["name"], added["password"]) == ("ada", None)
    assert cookie_of(app, "ada", "her first password")
    assert command("user", "add", "ada", "--generate").status == 1
    assert command("user", "add", "bo").status == 2
    assert cookie_of(app, "ada", command("user", "reset", "ada", "--generate").out.strip())
    token = command("token", "create", "laptop", "--user", "ada", "--json").json["token"]
    assert command("user", "disable", "ada", "--json").json["disabled"]
    assert "disabled" in command("user", "list").out and not app.accounts.user_for_token(token)
    assert command("user", "enable", "ada").status == 0 and app.accounts.user_for_token(token)
    assert command("user", "remove", "owner").status == 2
    assert command("user", "remove", "ada", "--json").json["removed"] == "ada"
    assert [each["name"] for each in command("user", "list", "--json").json] == ["owner"]


def test_a_collection_is_shared_and_unshared(command):
    assert "owner/default" in command("collection", "share", "default").out
    assert command("collection", "list", "--json").json[0]["shared"]
    assert not command("collection", "unshare", "default", "--json").json["shared"]
    assert command("collection", "share", "none").status == 1


def test_an_older_document_is_corrected_read_again_and_shown_with_its_tables(
    command, app, tmp_path
):
    rows = "".join(f"| Route {n} | {n} |\n" for n in range(90))
    (tmp_path / "a.md").write_text(f"# Fares\n\n(In millions)\n\n| Line | Sum |\n|-|-|\n{rows}")
    command("add", tmp_path / "a.md")
    app.context.db.run("update documents set readers_version = 0")
    assert "older readers" in command("list").out
    assert "1 read by older readers" in command("collection", "list").out
    assert command("correct", "a.md").status == 2
    assert "Skerrow Ltd" in command("correct", "a.md", "--organisation", "Skerrow Ltd").out
    assert command("reread", "b.md").status == 1
    assert command("reread", "--older", "--json").json["reread"][0]["passages"] > 1

    shown = command("show", "a.md", "--json").json
    assert (shown["organisation"], shown["read_by_older_readers"]) == ("Skerrow Ltd", False)
    assert shown["text"] + "\n" == command("show", "a.md").out
    [table], [scale] = shown["tables"], shown["scales"]
    assert [row["cells"] for row in table["rows"]] == [[f"Route {n}", str(n)] for n in range(90)]
    assert (table["columns"], table["scale"]["unit"]) == (["Line", "Sum"], "millions")
    assert scale["statement"] == table["scale"]["statement"]


def test_a_thread_keeps_its_limits_and_says_how_to_lift_them(command, bridge):
    follow_up = ("hello", "--thread", "t")
    command("ask", *follow_up, "--document", "bridge.txt")
    assert "Limited to bridge.txt." in command("ask", *follow_up).err
    command("remove", "bridge.txt")
    for name in ("ask", "research"):
        refused = command(name, *follow_up)
        assert refused.status == 1
        assert "bridge.txt, which has been removed" in refused.err and "--no-limits" in refused.err
    assert command("ask", *follow_up, "--no-limits", "--json").json["documents"] == []
    assert "Limited" not in command("ask", *follow_up).err
