"""The benchmark's side of the API. `http.client` takes little of the cores that it measures."""

import json
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any

from core.errors import SourcebookError

_PATIENCE_SECONDS = 900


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
