"""What the load measurements share: a library, its users, the stand-in and the processes."""

import json
import secrets
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, TypeVar

from core.errors import BadInput, SourcebookError
from core.evals.bench.load.stand_in import StandIn
from core.evals.bench.loopback import Running, Server
from core.evals.bench.run import Run
from core.evals.cases import SHIPPED, library_files
from core.evals.datasets import Row, rows_of

_PATIENCE_SECONDS = 900

LIBRARY = "library"
SHARED_LIBRARY = f"owner/{LIBRARY}"
_MOST_DOCUMENTS = 200

Process = TypeVar("Process", bound=Running)


@dataclass
class Exchange:
    """Times count from the request. `result` is empty if the stream broke."""

    first_token: float | None = None
    seconds: float = 0.0
    result: dict[str, Any] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.first_token is None or self.result.get("status") in (None, "failed")


@dataclass(frozen=True)
class Client:
    port: int
    token: str

    def call(self, method: str, path: str, **body: object) -> Any:
        with self._reply(method, path, json.dumps(body).encode() if body else b"") as reply:
            return json.load(reply)

    def upload(self, files: Mapping[str, str], collection: str) -> None:
        """Returns once the files are indexed."""
        boundary = uuid.uuid4().hex
        fields = [('name="collection"', collection)]
        fields += [(f'name="file"; filename="{name}"', text) for name, text in files.items()]
        parts = (
            f"--{boundary}\r\nContent-Disposition: form-data; {about}\r\n\r\n{value}\r\n"
            for about, value in fields
        )
        body = f"{''.join(parts)}--{boundary}--\r\n".encode()
        kind = f"multipart/form-data; boundary={boundary}"
        with self._reply("POST", "/api/ingest", body, kind) as reply:
            if skipped := json.load(reply)["skipped"]:
                raise SourcebookError(f"{skipped[0]['name']}: {skipped[0]['reason']}")

    def queue_report(self, **body: object) -> str:
        """Hangs up once the job is accepted, and returns its id."""
        with self._reply("POST", "/api/research", json.dumps(body).encode()) as reply:
            return reply.headers["X-Job-Id"]

    def ask(self, question: str, collection: str) -> Exchange:
        exchange, began = Exchange(), time.perf_counter()
        body = json.dumps({"question": question, "collection": collection}).encode()
        try:
            with self._reply("POST", "/api/chat", body) as reply:
                for event in map(json.loads, reply):
                    if event["type"] == "token" and exchange.first_token is None:
                        exchange.first_token = time.perf_counter() - began
                    elif event["type"] == "result":
                        exchange.result = event
        except (OSError, HTTPException, SourcebookError):
            exchange.result = {}
        exchange.seconds = time.perf_counter() - began
        return exchange

    @contextmanager
    def _reply(
        self, method: str, path: str, body: bytes, kind: str = "application/json"
    ) -> Iterator[HTTPResponse]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        with closing(HTTPConnection("127.0.0.1", self.port, _PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, headers)
            with connection.getresponse() as reply:
                if reply.status >= 400:
                    raise SourcebookError(f"{path} answered {reply.status}: {reply.read()!r}")
                yield reply


@dataclass
class Rig:
    run: Run
    model: StandIn
    database_url: str
    _tokens: list[str] = field(default_factory=list)
    _asked: int = 0

    @cached_property
    def corpus(self) -> list[Row]:
        if self.run.data != SHIPPED:
            return self.run.corpus
        files = library_files(SHIPPED / "library").items()
        return [{"_id": name, "title": "", "text": path.read_text("utf-8")} for name, path in files]

    @cached_property
    def _questions(self) -> list[str]:
        """Indexes the library too. The questions are those that it bears on."""
        if self.run.data == SHIPPED:
            rows = self.corpus
            asked = [row["question"] for row in rows_of(SHIPPED, "cases") if row["answerable"]]
        else:
            needed = {name for case in self.run.cases for name in case.gains}
            rows = [row for row in self.corpus if str(row["_id"]) in needed][:_MOST_DOCUMENTS]
            kept = {str(row["_id"]) for row in rows}
            asked = [case.text for case in self.run.cases if kept.intersection(case.gains)]
        if not asked:
            raise BadInput(f"{self.run.data} holds no question about one of its documents.")
        self.run.add(rows, LIBRARY)
        self.run.app.people.share_collection(self.run.owner, LIBRARY)
        return asked

    def questions(self, count: int) -> list[str]:
        """Each lap through the set is numbered, so that no two prompts are the same."""
        known, first = self._questions, self._asked
        self._asked += count
        turns = (divmod(number, len(known)) for number in range(first, self._asked))
        return [known[place] + f" ({lap})" * bool(lap) for lap, place in turns]

    @cached_property
    def owner_token(self) -> str:
        return self.run.app.accounts.create_token(self.run.owner, "bench")

    def team(self, size: int, servers: Sequence[Server]) -> list[Client]:
        """Members with accounts of their own, spread evenly over the servers."""
        app = self.run.app
        while len(self._tokens) < size:
            user = app.people.add(self.run.owner, f"load{len(self._tokens)}", secrets.token_hex())
            self._tokens.append(app.accounts.create_token(user, "bench"))
        tokens = self._tokens[:size]
        return [Client(servers[n % len(servers)].port, token) for n, token in enumerate(tokens)]

    def environment(self, home: str) -> dict[str, str]:
        return self.run.app.context.environment | {
            "SOURCEBOOK_HOME": str(self.run.folder / home),
            "DATABASE_URL": self.database_url,
            "LLM_PROVIDER": "openai-compatible",
            "LLM_BASE_URL": self.model.url,
            "LLM_MODEL": "stand-in",
            "LLM_CONTEXT_WINDOW": "16000",
        }

    @contextmanager
    def started(self, kind: type[Process], count: int) -> Iterator[list[Process]]:
        """Each has a home of its own, as on a machine of its own."""
        self.run.progress("Starting", 0, count)
        processes = [kind(self.environment(secrets.token_hex(4))) for _ in range(count)]
        with ExitStack() as running:
            with ThreadPoolExecutor(count) as pool:
                list(pool.map(running.enter_context, processes))
            self.run.progress("Starting", count, count)
            yield processes
