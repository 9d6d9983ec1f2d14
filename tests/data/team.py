"""A fictional team's installation, made through the facade with a model that copies its sources."""

import re
import threading

from core.evals.evaluation import Evaluation
from core.types import Question, ResearchQuestion
from core.types.checks import Attached, CheckRequest
from core.types.digests import DigestRequest
from core.types.evaluation import Case, RunRequest
from core.types.explain import ExplainConfig
from tests.drafts import word_file
from tests.library import BRIDGE, FERRY
from tests.researching import script
from tests.servers.models import prompt_of
from tests.waiting import eventually

PASSWORDS = {"owner": "fictional owner password", "ada": "fictional ada password"}
# The document that tests delete. Only it has the words in CANARIES.
SECRET = "quillwort.md"
LIGHTHOUSE = """# Zarquon lighthouse

## Vexilloid lamp

The lighthouse was first lit in 1871 by Ozymund Threpwhistle. Its lamp burned glimmerwax.
"""
CANARIES = ("quillwort", "zarquon", "vexilloid", "ozymund", "threpwhistl", "glimmerwax")
LIT = "When was the lighthouse first lit?"
BOTH = "When was the lighthouse first lit, and when did the Aldmoor Bridge open?"


def copy_each_source(request):
    """A heading, then the first sentence of each source."""
    found = re.findall(r"<source>\n\[(\d+)\] (.*)\n((?s:.*?))\n</source>", prompt_of(request))
    said = [(n, title, re.search(r"(?:The|An) [^.\n]+(?=\.)", body)[0]) for n, title, body in found]
    return "\n\n".join(f"## {title}\n\n{sentence} [{n}]." for n, title, sentence in said)


def answer(app, user, question):
    *_, result = app.chat.follow(user, app.chat.start(user, question))
    assert result.status == "answered", result
    return result


def upload(app, user, files, collection="default"):
    report = app.library.wait(user, app.library.upload(user, files, collection))
    assert not report.skipped, report


def settle_in(app, model):
    """Ada shares a collection, and she and the owner put its lighthouse everywhere it can go."""
    script(model, plan=[LIT, "When did the Aldmoor Bridge open?"], other=copy_each_source)
    app.start_worker()
    owner = app.accounts.owner()
    ada = app.people.add(owner, "ada", PASSWORDS["ada"], "Ada Fictional")
    upload(app, owner, [("ferry.md", FERRY.encode())])
    files = [(SECRET, LIGHTHOUSE.encode()), ("bridge.md", BRIDGE.encode())]
    upload(app, ada, files, "coast")
    app.people.share_collection(ada, "coast")

    answer(app, ada, Question(text=BOTH, thread_id="both", collection="coast"))
    answer(app, owner, Question(text=LIT, thread_id="borrowed", collection="ada/coast"))
    app.chat.rename(owner, "borrowed", "Owner's private title")
    for thread, table in (("report", False), ("table", True)):
        answer(
            app, ada, ResearchQuestion(text=LIT, thread_id=thread, collection="coast", table=table)
        )
    plan = app.research.start_plan(ada, ResearchQuestion(text=BOTH, thread_id="both"))
    eventually(lambda: app.research.planned(ada, plan))

    app.explaining.create(
        ada, lambda: [app.explaining.from_thread(ada, "both")], ExplainConfig(), "of-both"
    )
    Evaluation(app).case_from_turn(ada, "both", app.chat.thread(ada, "both").turns[0].id)
    for question, fact, name in (
        (LIT, "Ozymund", SECRET),
        ("Who designed it?", "Tova", "bridge.md"),
    ):
        Evaluation(app).cases.add(
            ada, Case(question=question, facts=[fact], documents=[name]), "coast"
        )
    run = Evaluation(app).run(ada, RunRequest(suite="retrieval", collection="coast"))
    assert run.state == "done", run.error
    digest = app.digests.create(
        ada,
        DigestRequest(
            question=LIT, schedule="weekly fri", time_zone="Europe/Oslo", collection="coast"
        ),
    )
    assert app.digests.run(ada, digest.id).outcome == "news"
    app.sharing.share_thread(ada, "both")
    draft = "The lighthouse was first lit in 1871. The Skerrow ferry leaves at nine."
    memo = Attached("memo.docx", word_file(draft))
    request = CheckRequest(memo, files=[Attached("ferry.md", FERRY.encode())], collection="coast")
    app.checking.wait(ada, app.checking.start(ada, request, "check"))
    return owner, ada


def held_midway(app, model, user, question):
    """A job whose model has written one sentence, and waits for the event that is returned."""
    release = threading.Event()
    model.reply(
        "It was lit by Ozymund Threpwhistle [1]. That was in 1871 [1].", hold=release, hold_after=7
    )
    job = app.chat.start(user, question)
    eventually(lambda: "[1]" in app.chat.draft(user, job).text)
    return job, release
