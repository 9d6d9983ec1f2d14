"""A language-model server that speaks the OpenAI, Anthropic, Gemini and Ollama protocols."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from tests.servers.base import Drop, LoopbackServer, Request, Response
from tests.servers.model_protocols import Scripted, error_body, ollama, protocol_of

KEY = "sk-loopback-0123456789abcdef"
# For each provider: a model id, and what its base URL adds to the server's.
PROVIDERS = {
    "openai-compatible": ("test-model", "/v1"),
    "openai": ("gpt-4o-mini", "/v1"),
    "anthropic": ("claude-sonnet-4-6", ""),
    "google": ("gemini-2.5-flash-lite", "/v1beta"),
    "openrouter": ("openai/gpt-4o", "/api/v1"),
    "xai": ("grok-4.3", "/v1"),
    "ollama": ("test-model", ""),
}


def tools_of(request: Request) -> list[str]:
    """The names of the tools that a request offers natively."""
    offered = request.json.get("tools", [])
    declared = [one for tool in offered for one in tool.get("function_declarations", [tool])]
    return [tool.get("function", tool)["name"] for tool in declared]


def prompt_of(request: Request) -> str:
    """All the text of a request's messages, whichever protocol it used."""

    def texts(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            for item in value:
                yield from texts(item)
        elif isinstance(value, dict):
            for key in ("system", "system_instruction", "messages", "contents"):
                yield from texts(value.get(key))
            for key in ("content", "parts", "text", "function_response", "response"):
                yield from texts(value.get(key))

    return "\n".join(texts(request.json))


class ModelServer(LoopbackServer):
    """Answers from the queue that `reply` fills, then from `responder`, else with a 400."""

    def __init__(self) -> None:
        super().__init__()
        self.responder: Callable[[Request], str | Scripted] | None = None
        self.ollama_window = 8192
        self.has_tools = True  # if not, a request that offers some is refused, as Ollama does
        self._queue: deque[Scripted] = deque()

    def reply(self, text: str = "", **how: Any) -> None:
        self._queue.append(Scripted(text, **how))

    def env(self, provider: str = "openai-compatible") -> dict[str, str]:
        model, path = PROVIDERS[provider]
        return {
            "LLM_PROVIDER": provider,
            "LLM_MODEL": model,
            "LLM_API_KEY": KEY,
            "LLM_BASE_URL": self.url + path,
        }

    @property
    def calls(self) -> list[Request]:
        """The requests that asked for a reply."""
        return [request for request in self.requests if protocol_of(request)]

    def handle(self, request: Request) -> Response:
        if request.path == "/api/show":
            info = {"general.architecture": "llama", "llama.context_length": self.ollama_window}
            can = ["completion", "tools"] if self.has_tools else ["completion"]
            return Response.json({"template": "", "model_info": info, "capabilities": can})
        protocol = protocol_of(request)
        if protocol is None:
            return Response("404 page not found", 404)
        script = self._next(request)
        if script.status != 200:
            body = error_body(protocol, script.status, script.text)
            return Response.json(body, script.status, script.headers)
        events = protocol(script, self._pieces(script))
        if protocol is ollama:
            lines = (json.dumps(event).encode() + b"\n" for event in events)
            return Response(lines, content_type="application/x-ndjson")
        return Response(map(_server_sent, events), content_type="text/event-stream")

    def _next(self, request: Request) -> Scripted:
        if tools_of(request) and not self.has_tools:
            return Scripted("test-model does not support tools", status=400)
        try:
            return self._queue.popleft()
        except IndexError:
            if self.responder is None:
                return Scripted("The test scripted no reply.", status=400)
        reply = self.responder(request)
        return Scripted(reply) if isinstance(reply, str) else reply

    def _pieces(self, script: Scripted) -> Iterator[str]:
        pieces = script.chunks or re.findall(r"\s*\S+|\s+", script.text)
        for sent in range(len(pieces) + 1):
            while script.hold and sent == script.hold_after and not script.hold.wait(0.02):
                if self.stopping.is_set():
                    raise Drop
            if sent == script.drop_after or self.stopping.wait(script.delay):
                raise Drop
            yield from pieces[sent : sent + 1]


def _server_sent(event: Any) -> bytes:
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
