"""A language-model server that speaks the OpenAI, Anthropic, Gemini and Ollama protocols."""

import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tests.servers.base import Drop, LoopbackServer, Request, Response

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


@dataclass
class Scripted:
    """One reply. With a `status` other than 200, `text` is the error's message."""

    text: str = ""
    chunks: list[str] | None = None  # default: `text`, word by word
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    cut_off: bool = False
    filtered: bool = False  # stopped by the provider's content filter
    usage: tuple[int, int] = (120, 30)
    cost: float | None = None  # as OpenRouter reports it
    delay: float = 0.0  # seconds before each chunk
    hold: threading.Event | None = None  # wait for it after `hold_after` chunks
    hold_after: int = 1
    drop_after: int | None = None  # cut the connection after this many chunks
    unfinished: bool = False  # end the response politely, but with no finish reason
    stream_error: str | None = None  # end with the protocol's error event

    def finish_reason(self, done: str, cut_off: str, filtered: str) -> str:
        return cut_off if self.cut_off else filtered if self.filtered else done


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
            for key in ("content", "parts", "text"):
                yield from texts(value.get(key))

    return "\n".join(texts(request.json))


class ModelServer(LoopbackServer):
    """Answers from the queue that `reply` fills, then from `responder`, else with a 400."""

    def __init__(self) -> None:
        super().__init__()
        self.responder: Callable[[Request], str | Scripted] | None = None
        self.ollama_window = 8192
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
        return [request for request in self.requests if _protocol_of(request)]

    def handle(self, request: Request) -> Response:
        if request.path == "/api/show":
            info = {"general.architecture": "llama", "llama.context_length": self.ollama_window}
            return Response.json({"template": "", "model_info": info})
        protocol = _protocol_of(request)
        if protocol is None:
            return Response("404 page not found", 404)
        script = self._next(request)
        if script.status != 200:
            body = _error(protocol, script.status, script.text)
            return Response.json(body, script.status, script.headers)
        events = protocol(script, self._pieces(script))
        if protocol is _ollama:
            lines = (json.dumps(event).encode() + b"\n" for event in events)
            return Response(lines, content_type="application/x-ndjson")
        return Response(map(_server_sent, events), content_type="text/event-stream")

    def _next(self, request: Request) -> Scripted:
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


def _openai(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}

    def chunk(delta: dict[str, str], reason: str | None = None) -> dict[str, Any]:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"content": piece}) for piece in pieces)
    if script.stream_error:
        yield _error(_openai, 500, script.stream_error)
    elif not script.unfinished:
        yield chunk({}, script.finish_reason("stop", "length", "content_filter"))
        read, written = script.usage
        usage = {"prompt_tokens": read, "completion_tokens": written}
        if script.cost is not None:
            usage["cost"] = script.cost
        yield head | {"choices": [], "usage": usage | {"total_tokens": read + written}}
        yield "[DONE]"


def _anthropic(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    read, written = script.usage
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    usage = {"input_tokens": read, "output_tokens": 1}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for piece in pieces:
        delta = {"type": "text_delta", "text": piece}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    if script.stream_error:
        yield _error(_anthropic, 529, script.stream_error)
    elif not script.unfinished:
        yield {"type": "content_block_stop", "index": 0}
        delta = {"stop_reason": script.finish_reason("end_turn", "max_tokens", "refusal")}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": written}}
        yield {"type": "message_stop"}


def _gemini(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    def candidate(text: str) -> dict[str, Any]:
        return {"index": 0, "content": {"role": "model", "parts": [{"text": text}]}}

    yield from ({"candidates": [candidate(piece)]} for piece in pieces)
    if script.stream_error:
        yield _error(_gemini, 503, script.stream_error)
    elif not script.unfinished:
        read, written = script.usage
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        reason = script.finish_reason("STOP", "MAX_TOKENS", "SAFETY")
        yield {
            "candidates": [candidate("") | {"finishReason": reason}],
            "usageMetadata": usage | {"totalTokenCount": read + written},
        }


def _ollama(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    def line(text: str, *, done: bool) -> dict[str, Any]:
        return {"model": "m", "message": {"role": "assistant", "content": text}, "done": done}

    yield from (line(piece, done=False) for piece in pieces)
    if script.stream_error:
        yield _error(_ollama, 500, script.stream_error)
    elif not script.unfinished:
        read, written = script.usage
        reason = script.finish_reason("stop", "length", "stop")
        counts = {"prompt_eval_count": read, "eval_count": written}
        yield line("", done=True) | {"done_reason": reason} | counts


def _protocol_of(request: Request) -> Callable[[Scripted, Iterator[str]], Iterator[Any]] | None:
    endings = {
        "/v1/chat/completions": _openai,
        "/v1/messages": _anthropic,
        ":streamGenerateContent": _gemini,
        "/api/chat": _ollama,
    }
    return next((speak for end, speak in endings.items() if request.path.endswith(end)), None)


def _error(protocol: object, status: int, message: str) -> dict[str, Any]:
    if protocol is _ollama:
        return {"error": message}
    if protocol is _gemini:
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        name = names.get(status, "UNAVAILABLE")
        return {"error": {"code": status, "message": message, "status": name}}
    kinds = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
    kind = kinds.get(status, "api_error" if status >= 500 else "invalid_request_error")
    error = {"error": {"type": kind, "message": message}}
    return {"type": "error"} | error if protocol is _anthropic else error
