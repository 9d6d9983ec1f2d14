"""A language-model server that speaks the OpenAI, Anthropic, Gemini and Ollama protocols."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from tests.servers.base import Drop, LoopbackServer, Request, Response
from tests.servers.model_protocols import (
    KEEP_ALIVE,
    Quota,
    Scripted,
    error_body,
    gemini,
    ollama,
    protocol_of,
)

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
_OPENROUTER_MODELS = [
    {
        "id": "openrouter/auto",
        "context_length": 2_000_000,
        "pricing": {"prompt": "-1", "completion": "-1"},
        "top_provider": {"context_length": None, "max_completion_tokens": None},
        "supported_parameters": ["reasoning", "structured_outputs", "tools"],
    },
    {
        "id": "anthropic/claude-sonnet-5.5",
        "context_length": 1_000_000,
        "pricing": {"prompt": "0.000002", "completion": "0.00001"},
        "top_provider": {"context_length": 1_000_000, "max_completion_tokens": 128_000},
        "supported_parameters": ["reasoning", "structured_outputs", "tools"],
        "reasoning": {"mandatory": True, "default_effort": "high"},
    },
    {"id": "odd/entry", "context_length": None},
]


def output_limit_of(request: Request) -> int:
    names = "max_tokens|max_completion_tokens|max_output_tokens|num_predict"
    return int(re.search(rf'"(?:{names})": ?(\d+)', request.body.decode())[1])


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
        self.thinks = False  # as Ollama lists it
        self.takes_temperature = True
        self.quota: Quota | None = None
        self.installed: dict[str, str] = {}  # "llm" or "embeddings", by name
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
            if self.installed.get(request.json["model"]) == "embeddings":
                can = ["embedding"]
            can += ["thinking"] * self.thinks
            return Response.json({"template": "", "model_info": info, "capabilities": can})
        if request.path == "/api/v1/models":
            return Response.json({"data": _OPENROUTER_MODELS})
        if request.path == "/api/tags":
            return Response.json({"models": [{"name": name} for name in self.installed]})
        if request.path == "/api/v0/models":  # LM Studio's
            listed = [{"id": name, "type": kind} for name, kind in self.installed.items()]
            return Response.json({"data": listed})
        protocol = protocol_of(request)
        if protocol is None:
            return Response("404 page not found", 404)
        if self.quota and (refusal := self.quota.refusal()):
            return refusal
        script = self._next(request)
        if script.thinking and script.thinking >= (limit := output_limit_of(request)):
            script = replace(script, text="", tools=[], cut_off=True, usage=(120, limit))
        while script.hold_headers and not (script.hold.is_set() or self.stopping.wait(0.02)):
            pass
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
        if not self.takes_temperature and b'"temperature"' in request.body:
            return Scripted("`temperature` is deprecated for this model.", status=400)
        schema = request.json.get("generationConfig", {}).get("response_json_schema")
        if protocol_of(request) is gemini and "maxItems" in json.dumps(schema):
            return Scripted("Request contains an invalid argument.", status=400)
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
                yield from [KEEP_ALIVE] * script.keep_alive
            if sent == script.drop_after or self.stopping.wait(script.delay):
                raise Drop
            yield from pieces[sent : sent + 1]


def _server_sent(event: Any) -> bytes:
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
