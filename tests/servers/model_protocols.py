"""A scripted reply, as OpenAI, Anthropic, Gemini and Ollama each stream it."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from tests.servers.base import Request, Response

THOUGHT = "A search may help."
KEEP_ALIVE = ""
_call_numbers = count(1)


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
    thinking: int = 0  # tokens spent before the text, which count against the output limit
    keep_alive: bool = False  # send empty pieces during the hold
    hold_headers: bool = False  # hold before the response begins, as a loading model does
    malformed: bool = False  # end as Gemini does when it cannot parse the model's tool call

    # Native calls, after the text: a name, and arguments as a dict or as raw, maybe broken, text.
    tools: list[tuple[str, dict[str, Any] | str]] = field(default_factory=list)
    signature: str | None = None  # of the reasoning that came before the calls
    call_id: str | None = "unique"  # in OpenAI's protocol; some servers repeat one, or send none

    def finish_reason(self, done: str, cut_off: str, filtered: str) -> str:
        return cut_off if self.cut_off else filtered if self.filtered else done


def _fragments(arguments: dict[str, Any] | str) -> list[str]:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return re.findall(r".{1,12}", text, re.DOTALL)


def _parsed(arguments: dict[str, Any] | str) -> dict[str, Any]:
    """Gemini and Ollama can only send an object, so broken text arrives as a wrong one."""
    with suppress(ValueError):
        value = json.loads(arguments) if isinstance(arguments, str) else arguments
        if isinstance(value, dict):
            return value
    return {"unreadable": arguments}


def openai(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}

    def chunk(delta: dict[str, Any], reason: str | None = None) -> dict[str, Any]:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk({"role": "assistant", "content": ""})
    if script.signature:
        block = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        details = [block | {"text": part} for part in _fragments(THOUGHT)]
        details.append(block | {"signature": script.signature})
        details.append({"type": "reasoning.encrypted", "data": script.signature, "index": 0})
        yield from (chunk({"reasoning_details": [detail]}) for detail in details)
    yield from (chunk({"content": piece}) for piece in pieces)
    for index, (name, arguments) in enumerate(script.tools):
        call_id = f"call_{next(_call_numbers)}" if script.call_id == "unique" else script.call_id
        opening = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        for part in [opening, *({"function": {"arguments": f}} for f in _fragments(arguments))]:
            yield chunk({"tool_calls": [{"index": index} | part]})
    if script.stream_error:
        yield error_body(openai, 500, script.stream_error)
    elif not script.unfinished:
        done = "tool_calls" if script.tools else "stop"
        last = chunk({}, script.finish_reason(done, "length", "content_filter"))
        if script.malformed:
            ending = {"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}
            last["choices"][0] |= ending
        yield last
        read, written = script.usage
        usage = {"prompt_tokens": read, "completion_tokens": written}
        if script.cost is not None:
            usage["cost"] = script.cost
        yield head | {"choices": [], "usage": usage | {"total_tokens": read + written}}
        yield "[DONE]"


def anthropic(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    read, written = script.usage
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    usage = {"input_tokens": read, "output_tokens": 1}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    for index, (block, deltas) in enumerate(_anthropic_blocks(script, pieces)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    if script.stream_error:
        yield error_body(anthropic, 529, script.stream_error)
    elif not script.unfinished:
        done = "tool_use" if script.tools else "end_turn"
        delta = {"stop_reason": script.finish_reason(done, "max_tokens", "refusal")}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": written}}
        yield {"type": "message_stop"}


def _anthropic_blocks(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    if script.signature:
        thinking = [{"type": "thinking_delta", "thinking": part} for part in _fragments(THOUGHT)]
        signed = {"type": "signature_delta", "signature": script.signature}
        yield {"type": "thinking", "thinking": ""}, [*thinking, signed]
    yield {"type": "text", "text": ""}, ({"type": "text_delta", "text": piece} for piece in pieces)
    for name, arguments in script.tools:
        block = {"type": "tool_use", "id": f"toolu_{next(_call_numbers)}", "name": name}
        parts = ["", *_fragments(arguments)]
        yield (
            block | {"input": {}},
            [{"type": "input_json_delta", "partial_json": p} for p in parts],
        )


def gemini(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    def candidate(**part: Any) -> dict[str, Any]:
        return {"index": 0, "content": {"role": "model", "parts": [part]}}

    yield from ({"candidates": [candidate(text=piece)]} for piece in pieces)
    for index, (name, arguments) in enumerate(script.tools):
        signed = {"thoughtSignature": script.signature} if script.signature and not index else {}
        call = {"name": name, "args": _parsed(arguments)}
        yield {"candidates": [candidate(functionCall=call, **signed)]}
    if script.stream_error:
        yield error_body(gemini, 503, script.stream_error)
    elif not script.unfinished:
        read, written = script.usage
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        done = "MALFORMED_FUNCTION_CALL" if script.malformed else "STOP"
        reason = script.finish_reason(done, "MAX_TOKENS", "SAFETY")
        yield {
            "candidates": [candidate(text="") | {"finishReason": reason}],
            "usageMetadata": usage | {"totalTokenCount": read + written},
        }


def ollama(script: Scripted, pieces: Iterator[str]) -> Iterator[Any]:
    def line(text: str, *, done: bool, **more: Any) -> dict[str, Any]:
        message = {"role": "assistant", "content": text} | more
        return {"model": "m", "message": message, "done": done}

    yield from (line(piece, done=False) for piece in pieces)
    for index, (name, arguments) in enumerate(script.tools):
        call = {"index": index, "name": name, "arguments": _parsed(arguments)}
        yield line("", done=False, tool_calls=[{"function": call}])
    if script.stream_error:
        yield error_body(ollama, 500, script.stream_error)
    elif not script.unfinished:
        read, written = script.usage
        reason = script.finish_reason("stop", "length", "stop")
        counts = {"prompt_eval_count": read, "eval_count": written}
        yield line("", done=True) | {"done_reason": reason} | counts


def protocol_of(request: Request) -> Callable[[Scripted, Iterator[str]], Iterator[Any]] | None:
    endings = {
        "/v1/chat/completions": openai,
        "/v1/messages": anthropic,
        ":streamGenerateContent": gemini,
        "/api/chat": ollama,
    }
    return next((speak for end, speak in endings.items() if request.path.endswith(end)), None)


def error_body(protocol: object, status: int, message: str) -> dict[str, Any]:
    if protocol is ollama:
        return {"error": message}
    if protocol is gemini:
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        name = names.get(status, "UNAVAILABLE")
        return {"error": {"code": status, "message": message, "status": name}}
    kinds = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
    kind = kinds.get(status, "api_error" if status >= 500 else "invalid_request_error")
    error = {"error": {"type": kind, "message": message}}
    return {"type": "error"} | error if protocol is anthropic else error


class Quota:
    """Gemini's free tier: so many requests in any `seconds`. A refusal's wait is in its body."""

    def __init__(self, requests: int, seconds: float = 60, period: str = "Minute") -> None:
        self._requests, self._seconds, self._period = requests, seconds, period
        self._granted: list[float] = []
        self._lock = threading.Lock()
        self.refusals = 0

    def refusal(self, requests: int = 1) -> Response | None:
        with self._lock:
            now = time.monotonic()
            self._granted = [at for at in self._granted if at > now - self._seconds]
            if len(self._granted) + requests <= self._requests:
                self._granted += [now] * requests
                return None
            self.refusals += 1
            wait = min(self._granted, default=now) + self._seconds - now
        said = (
            "You exceeded your current quota, please check your plan and billing details.\n"
            f"* Quota exceeded, limit: {self._requests}\nPlease retry in {wait:.6f}s."
        )
        violation = {
            "quotaId": f"GenerateRequestsPer{self._period}PerProjectPerModel-FreeTier",
            "quotaDimensions": {"location": "global", "model": "m"},
            "quotaValue": str(self._requests),
        }
        body = error_body(gemini, 429, said)
        body["error"]["details"] = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{int(wait)}s"},
        ]
        return Response(json.dumps(body, indent=2), 429, "application/json")
