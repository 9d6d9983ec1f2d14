"""A client that sends uploads, questions and jobs, and keeps a receipt for each."""

import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from tests.explain.scripted import RICH

UPLOADS = "uploads"
QUESTION = "What is known of the Aldmoor Bridge?"
ROUTES = {"ask": "/api/chat", "research": "/api/research"}
_WORDS = "harbour ledger barley lantern quarry orchard signal ferry meadow timber anchor mill"


@dataclass
class Receipt:
    """`key` is a thread's or an explainer's id. `refusal` is the error of a request that failed."""

    kind: str
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    files: dict = field(default_factory=dict)
    acknowledged: bool = False
    may_fail: bool = False
    refusal: dict | None = None
    events: list = field(default_factory=list)
    sending: object = None

    def wait(self):
        self.sending.result(600)
        return self


def keyword_of(name):
    """The word that only this file holds, in its first and last sentence."""
    return name.partition(".")[0]


class Traffic:
    """`client` may be replaced by one for another server."""

    def __init__(self, client):
        self.client, self.receipts = client, []
        self._threads, self._random = ThreadPoolExecutor(32), random.Random(0)

    def close(self):
        self._threads.shutdown(cancel_futures=True)

    def upload(self, files=2, paragraphs=3, wait=False, padding=0):
        made = dict(self._file(paragraphs, padding) for _ in range(files))
        return self._send(Receipt("index", files=made), self._upload, wait)

    def ask(self, kind="ask", scope="documents", may_fail=False):
        return self._send(Receipt(kind, may_fail=may_fail), self._ask, scope)

    def explain(self, may_fail=False):
        return self._send(Receipt("explain", may_fail=may_fail), self._explain)

    def send(self, kind, **how):
        senders = {"index": self.upload, "explain": self.explain}
        return senders[kind](**how) if kind in senders else self.ask(kind, **how)

    def one_of_each(self):
        return [self.send(kind) for kind in ("index", "ask", "research", "explain")]

    def _file(self, paragraphs, padding):
        word = "".join(self._random.choices("bcdfghjklmnpqrtvwxz", k=12))
        filler = [
            " ".join(self._random.choices(_WORDS.split(), k=60)).capitalize() + "."
            for _ in range(paragraphs)
        ]
        text = "\n\n".join([f"The word is {word}.", *filler, f"The last word is {word}."])
        return f"{word}.txt", (text + "\n" * padding).encode()

    def _send(self, receipt, how, *arguments):
        def sending():
            # A killed server gives no reply, or half of one.
            with suppress(httpx.TransportError):
                how(receipt, *arguments)

        receipt.sending = self._threads.submit(sending)
        self.receipts.append(receipt)
        return receipt

    def _upload(self, receipt, wait):
        files = [("file", file) for file in receipt.files.items()]
        form = {"collection": UPLOADS, "wait": str(wait)}
        _note(receipt, self.client.post("/api/ingest", files=files, data=form))

    def _ask(self, receipt, scope):
        body = {"question": QUESTION, "threadId": receipt.key, "scope": scope}
        with self.client.stream("POST", ROUTES[receipt.kind], json=body) as reply:
            if _note(receipt, reply):
                for line in reply.iter_lines():
                    receipt.events.append(json.loads(line))

    def _explain(self, receipt):
        config = {"levels": ["beginner"], "autoRun": True}
        body = {"sourceMaterial": RICH, "jobId": receipt.key, "config": config}
        _note(receipt, self.client.post("/api/explainer/jobs", json=body))


def _note(receipt, reply):
    receipt.acknowledged = reply.is_success
    if not reply.is_success:
        receipt.refusal = json.loads(reply.read())["error"] | {"status": reply.status_code}
    return receipt.acknowledged
