"""A server that speaks OpenAI's protocol and restates its sources. It measures no quality."""

import json
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from core.text.hashing import digest

_SOURCE = re.compile(r"<source>\n\[(\d+)\] .*\n((?:(?!<source>)[\s\S])*?)\n</source>")
_SENTENCES, _WORDS_A_SENTENCE = 3, 20
_SECONDS_A_WORD = 0.025


def reply_to(prompt: str) -> str:
    """Each sentence lacks a word, which one depending on the prompt.

    The claim check would pass a quotation unread, and remembers what it has judged.
    """
    sentences, choice = [], int(digest(prompt), 16)
    for number, text in _SOURCE.findall(prompt)[:_SENTENCES]:
        words = max(re.split(r"[.!?]\s|\n", text), key=len).rstrip(".").split()[:_WORDS_A_SENTENCE]
        lost = 1 + choice % max(len(words) - 2, 1)
        del words[lost : lost + 1]
        sentences.append(f"{' '.join(words)} [{number}].")
    return " ".join(sentences) or "The sources do not say."


class StandIn(ThreadingHTTPServer):
    """`requests` counts each distinct prompt, so that a call made twice shows."""

    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.seconds_to_first_token = 0.0
        self.requests = Counter[str]()
        self.counting = threading.Lock()

    def handle_error(self, *_: Any) -> None:
        """A client that hangs up is no fault of the stand-in's."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with self.server.counting:
            self.server.requests[digest(body)] += 1
        prompt = json.loads(body)["messages"][-1]["content"]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        wait = self.server.seconds_to_first_token
        time.sleep(wait)
        words = re.findall(r"\s*\S+", reply_to(prompt))
        with suppress(ConnectionError):
            for word in words if wait else ["".join(words)]:
                self._chunk([{"index": 0, "delta": {"content": word}}])
                time.sleep(_SECONDS_A_WORD if wait else 0)
            self._chunk([{"index": 0, "delta": {}, "finish_reason": "stop"}])
            used = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(words)}
            self._chunk([], usage=used | {"total_tokens": sum(used.values())})
            self._write("data: [DONE]\n\n")
            self._write("")

    def _chunk(self, choices: list[dict[str, Any]], **more: object) -> None:
        about = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
        self._write(f"data: {json.dumps(about | {'choices': choices} | more)}\n\n")

    def _write(self, text: str) -> None:
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def log_message(self, *_: Any) -> None:
        """Thousands of requests would bury the figures."""


@contextmanager
def standing_in() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, name="stand-in", daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
