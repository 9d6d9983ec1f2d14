"""An API to send generated requests to, with one real object of every kind.

Nothing that is sent can make it reach out: web search is off, it has no page fetcher, its model
is on loopback, and an evaluation loses its path, its hub names and its ablations before it is read.
"""

import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

from core.api import Guard, create_api
from core.config import ROOT
from core.evals.evaluation import Evaluation
from core.types import Question
from core.types.checks import CheckRequest
from core.types.digests import DigestRequest
from core.types.evaluation import Case, RunRequest
from core.types.explain import ExplainConfig
from tests import researching
from tests.explain.scripted import RICH, Script
from tests.library import BRIDGE

PASSWORD = "correct horse"
SETTINGS = {"WEB_SEARCH": "off", "ACCESS_PASSWORD": PASSWORD, "API_REQUESTS_PER_MINUTE": "0"}
QUESTION = "When did the Aldmoor Bridge open?"
PDF = ROOT / "fixtures" / "documents" / "ferry-conditions.pdf"


class NoFetcher:
    """Any attempt to read a page is an AttributeError, which fails the run as a 500."""

    def for_user(self, _user_id):
        return self


@contextmanager
def confined(app):
    app.context.fetcher = NoFetcher()
    start, estimate = Evaluation.start, Evaluation.estimate
    harmless = {"data": None, "embedding_models": [], "ablations": [], "refit": False}
    quick = harmless | {"suite": "retrieval", "collection": "default"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Evaluation, "start", _overriding(start, quick))
        patch.setattr(Evaluation, "estimate", _overriding(estimate, harmless))
        yield


def _overriding(method, fields):
    return lambda self, user, asked: method(self, user, asked.model_copy(update=fields))


def script(model):
    researching.script(model)
    research, explain = model.responder, Script()

    def respond(request):
        for responder in (explain, research):
            try:
                return responder(request)
            except (StopIteration, AttributeError, IndexError):
                continue
        return "The sources do not say."

    model.responder = respond


@contextmanager
def serving(app):
    app.accounts.prepare()
    app.start_worker()
    config = uvicorn.Config(Guard(create_api(app), app), log_config=None, lifespan="off")
    server = uvicorn.Server(config)
    with (
        confined(app),
        socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener,
    ):
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


def furnish(app):
    """For each operation, by its label or else by a parameter's name, values that succeed."""
    owner = app.accounts.owner()
    files = [("bridge.md", BRIDGE.encode()), ("spare.txt", b"Spare."), (PDF.name, PDF.read_bytes())]
    app.library.wait(owner, app.library.upload(owner, files, "default"))
    pdf = next(each for each in app.library.documents(owner, "default") if each.name == PDF.name)
    job_id = app.chat.start(owner, Question(text=QUESTION))
    *_, answer = app.chat.follow(owner, job_id)

    def explained(text, name):
        app.explaining.create(owner, lambda: [app.explaining.paste(text)], ExplainConfig(), name)
        return app.explaining.run(owner, name).job_id

    def earlier_version(thread_id):
        first = app.chat.start(owner, Question(text=QUESTION, thread_id=thread_id))
        list(app.chat.follow(owner, first))
        again = Question(text=QUESTION, thread_id=thread_id, replaces=first)
        list(app.chat.follow(owner, app.chat.start(owner, again)))
        return {"thread_id": thread_id, "turn_id": first}

    case = Case(question=QUESTION, facts=["1932"], documents=["bridge.md"])
    saved = Evaluation(app).cases.add(owner, case, "default")
    comparing = RunRequest(suite="retrieval", collection="default", ablations=["retriever"])
    run = Evaluation(app).run(owner, comparing)
    link = app.sharing.share_thread(owner, answer.thread_id)
    check, _ = app.checking.run(owner, CheckRequest(BRIDGE, [BRIDGE]), save=True)
    digest = app.digests.create(owner, DigestRequest(question=QUESTION))
    app.digests.run(owner, digest.id)
    figureless = " ".join(word for word in RICH.split(" ") if not any(map(str.isdigit, word)))
    parameters = {
        "/api/explainer": {"job_id": explained(RICH, "approved")},
        "/api/explainer/jobs/{job_id}/revise": {"job_id": explained(figureless, "rejected")},
        "/api/threads/{thread_id}/versions": earlier_version("redone"),
        "/api/threads/{thread_id}/versions/{turn_id}/restore": earlier_version("restored"),
        "/feeds": {"token": digest.feed_path.rpartition("/")[2]},
        "/shared": {"token": link.path.rpartition("/")[2]},
        "/": {
            "job_id": job_id,
            "turn_id": job_id,
            "index": 0,
            "thread_id": answer.thread_id,
            "document_id": pdf.id,
            "case_id": saved.id,
            "run_id": run.run_id,
            "later_id": run.run_id,
            "number": 1,
            "share_id": link.id,
            "check_id": check.check_id,
            "digest_id": digest.id,
            "name": app.people.add(owner, "ada", PASSWORD).name,
            "model_id": "sourcebook",
        },
    }
    asking, message = {"question": QUESTION}, {"role": "user", "content": QUESTION}
    bodies = {
        **dict.fromkeys(["/api/chat", "/api/plan", "/api/cv/qa", "/api/digests"], asking),
        "/api/eval": {"suite": "retrieval"},
        "/api/eval/estimate": {"suite": "retrieval"},
        "/api/eval/cases": asking | {"facts": ["1932"]},
        "/api/eval/cases/{case_id}": case.model_dump(),
        "/api/research": asking | {"plan": [QUESTION]},
        "/v1/chat/completions": {"model": "sourcebook", "messages": [message]},
        "/api/threads/{thread_id}": {"title": "Bridges"},
        "/api/turns/{turn_id}/claims/{index}": {"reviewed": True},
        "/api/check": {"text": "The bridge opened in 1932.", "sources": [BRIDGE]},
        "/api/search": {"query": "bridge"},
        "/api/ingest": {"file": [b"Otters hold hands."]},
        "/api/documents": {"name": "bridge.md", "period": "1932"},
        "/api/documents/{document_id}/page": {"page": 1},
        "/api/explainer/jobs": {"sourceMaterial": RICH},
        "/api/eval/cases/import": {"file": b'{"question": "Who?", "answerable": false}'},
        "/api/eval/{run_id}/apply": {"collection": "default", "variant": "baseline"},
        "/api/users": {"name": "bo", "password": PASSWORD},
        "/api/users/{name}": {"disabled": False},
        "/api/collections": {"name": "default", "shared": True},
        "/api/shares": {"threadId": answer.thread_id},
        "/api/purge": {"all": True},
        # A ticket soon expires.
        "/auth/session": lambda: {"ticket": app.accounts.sign_in("owner", PASSWORD, None)},
    }
    return Furniture(parameters, bodies)


class Furniture:
    def __init__(self, parameters, bodies):
        self._parameters, self._bodies = parameters, bodies

    def parts_for(self, operation):
        """The parts of a request that succeeds."""
        path, known = operation.path, {}
        for prefix in sorted(filter(path.startswith, self._parameters), key=len):
            known |= self._parameters[prefix]
        parts = {"path_parameters": {p.name: known[p.name] for p in operation.path_parameters}}
        if operation.label == "DELETE /api/documents":
            parts["query"] = {"name": ["spare.txt"]}
        for taken in operation.body:
            body = self._bodies.get(path, {})
            parts |= {"body": body() if callable(body) else body, "media_type": taken.media_type}
        return parts
