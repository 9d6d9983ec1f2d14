"""The official client against `sourcebook mcp` in a process of its own. No server runs."""

import asyncio
import sys
import threading

from mcp import Client, StdioServerParameters, stdio_client

from core.cli import run
from core.types.usage import Budget
from tests.library import BRIDGE, FERRY, write
from tests.researching import PLAN, extracted, script
from tests.servers.models import Scripted
from tests.servers.sourcebook import process_environment

QUESTION = {"question": "When did the Aldmoor Bridge open?"}
# The command, with a library in it that prints in both ways.
NOISY = """
import os
from core.cli.mcp_tools import Calls
from tests.servers import launcher

def noisy(self, app, usual=Calls._user):
    print("a stray print", end="")
    os.write(1, b"a stray write")
    return usual(self, app)

Calls._user = noisy
launcher.main()
"""


def test_the_four_tools_act_as_the_named_user(app, owner, env, model, tmp_path):
    user = app.people.add(owner, "ada", "a long password")
    app.library.add(user, [write(tmp_path, {"ferry.md": FERRY, "bridge.md": BRIDGE})], "default")
    server = StdioServerParameters(
        command=sys.executable,
        args=["-c", NOISY, "mcp", "--user", "ada"],
        env=process_environment(env | model.env()),
    )
    progress, faults = [], []

    async def note(_done, _total, message):
        progress.append(message)

    async def watch(message):
        if isinstance(message, Exception):
            faults.append(message)

    async def session(log):
        async with Client(stdio_client(server, log), message_handler=watch) as client:

            async def call(name, *, fails=False, **arguments):
                result = await client.call_tool(name, arguments, progress_callback=note)
                assert result.is_error == fails, result.content
                return result.structured_content, result.content[0].text

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools][:4] == ["search", "ask", "research", "check"]
            assert all(tool.description and tool.output_schema for tool in tools)
            await searches_and_checks(call)
            await answers(call)
            await cancels(call)
            await refuses(call)

    async def searches_and_checks(call):
        found, text = await call("search", query="ferry fares", k=1)
        assert [hit["name"] for hit in found["hits"]] == ["ferry.md"]
        assert "12 crowns" in text
        claims = "The Aldmoor Bridge opened in 1932. Its main span measures 900 metres."
        report, text = await call("check", text=claims, sources=[BRIDGE])
        assert [claim["verdict"] == "supported" for claim in report["claims"]] == [True, False]
        assert "1 of 2 claims supported" in text

    async def answers(call):
        model.reply("The Aldmoor Bridge opened in 1932 [1].")
        answer, text = await call("ask", depth="quick", documents=["bridge.md"], **QUESTION)
        assert answer["claims"][0]["verdict"] == "supported"
        assert "Limited to bridge.md" in text
        assert answer["thread_id"] in text
        for given, kept in (({}, ["bridge.md"]), ({"documents": []}, [])):
            later, _ = await call("ask", question="hello", thread_id=answer["thread_id"], **given)
            assert later["documents"] == kept
        assert "Searching your documents" in progress
        script(model)
        report, _ = await call("research", plan=PLAN[:1], **QUESTION)
        assert (report["status"], report["plan"]) == ("answered", PLAN[:1])
        assert report["steps"]
        declined, _ = await call("ask", question="How do I bake sourdough bread?")
        assert declined["status"] == "declined"
        assert (len(app.chat.threads(user)), app.chat.threads(owner)) == (3, [])

    async def cancels(call):
        asked = threading.Event()
        model.responder = lambda _: asked.set() or Scripted("word " * 5000, delay=0.02)
        running = asyncio.ensure_future(call("ask", **QUESTION))
        assert await asyncio.to_thread(asked.wait, 60)
        running.cancel()
        assert await asyncio.to_thread(model.calls[-1].hung_up.wait, 60)

    async def refuses(call):
        model.reply("Bad key", status=401)
        failed, text = await call("ask", fails=True, **QUESTION)
        assert (failed["status"], failed["error"]) == ("failed", text)
        assert "The question is empty." in (await call("ask", fails=True, question=" "))[1]
        assert "'none'" in (await call("search", fails=True, query="a", collection="none"))[1]
        app.usage.set_user_budget(owner, "ada", Budget(tokens=0))
        # Another process sees a new budget within a second.
        await asyncio.sleep(1.1)
        made = len(model.calls)
        for tool in ("ask", "research"):
            assert "daily budget of “ada”" in (await call(tool, fails=True, **QUESTION))[1]
        assert len(model.calls) == made
        app.people.disable(owner, "ada")
        assert "is disabled" in (await call("search", fails=True, query="ferry"))[1]

    with (tmp_path / "stderr").open("w") as log:
        asyncio.run(session(log))
    assert faults == []
    errors = (tmp_path / "stderr").read_text()
    assert "a stray print" in errors
    assert "a stray write" in errors


def test_research_is_started_left_and_collected(app, owner, env, model, tmp_path):
    app.library.add(owner, [write(tmp_path, {"bridge.md": BRIDGE})], "default")
    hold = threading.Event()
    script(model, row=lambda request: Scripted(extracted(request), hold=hold, hold_after=0))
    server = StdioServerParameters(
        command=sys.executable,
        args=["-c", NOISY, "mcp"],
        env=process_environment(env | model.env()),
    )

    async def start(call):
        refused = await call("start_research", {"columns": [], **QUESTION})
        assert refused.is_error and "from 1 to 20 columns" in refused.content[0].text
        started = await call("start_research", {"columns": ["Opened"], **QUESTION})
        job = {"job_id": started.structured_content["job_id"]}
        waiting = await call("collect_research", job | {"wait_seconds": 1})
        assert not waiting.structured_content["done"] and job["job_id"] in waiting.content[0].text
        return job

    async def collect(call):
        hold.set()
        for _ in range(3):
            result = (await call("collect_research", job)).structured_content
        assert "1932" in result["report"]["table"][0]["cells"][0]["value"]
        assert (await call("stop_research", job)).structured_content == result
        assert (await call("collect_research", {"job_id": "none"})).is_error

    async def session(work):
        with (tmp_path / "stderr").open("w") as log:
            async with Client(stdio_client(server, log)) as client:
                return await work(client.call_tool)

    job = asyncio.run(session(start))
    asyncio.run(session(collect))


def test_an_unknown_user_fails_the_start(env, monkeypatch, capsys):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert run(["mcp", "--user", "nobody"]) == 1
    assert "There is no user named 'nobody'" in capsys.readouterr().err
