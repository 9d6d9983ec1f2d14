"""Log lines that carry a run id and never a secret, a question or a document's text.

Only words that stand in some program's source are written: a message put together at run time is
withheld, as are a library's text arguments and every exception's message.
"""

import atexit
import json
import logging
import os
import queue
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from types import FrameType
from typing import TYPE_CHECKING, Any

from core.errors import SourcebookError

if TYPE_CHECKING:
    from core.config import Settings

logger = logging.getLogger(__name__)

WITHHELD = "[withheld]"
_MOST_WAITING_LINES = 10_000
_tags: ContextVar[dict[str, object] | None] = ContextVar("tags", default=None)
_handler: "_Handler | None" = None


@contextmanager
def run(run_id: str, **more: object) -> Iterator[None]:
    """Tag the lines that are logged inside. Give ids, kinds and figures, never a user's words."""
    token = _tags.set({"run_id": run_id, **more})
    try:
        yield
    finally:
        _tags.reset(token)


def fields(**values: object) -> dict[str, object]:
    """The `extra` that gives one line more fields."""
    return {"sourcebook_fields": values}


def configure(settings: "Settings") -> None:
    """Take over all of this process's logging. Call it again when the secrets may have changed."""
    global _handler
    if _handler is None:
        _handler = _Handler()
        _take_over(_handler)
    form = settings.log_format or ("text" if sys.stderr.isatty() else "json")
    _handler.as_json, _handler.scrub = form == "json", settings.scrub
    _handler.setLevel(settings.log_level.upper())
    logging.getLogger("core").setLevel(_handler.level)


def follow(settings: "Settings") -> None:
    """Keep out the secrets of settings that were saved since the start."""
    if _handler:
        _handler.scrub = settings.scrub


def took_notice(text: str, level: int) -> bool:
    """Where standard error is JSON lines, a command's notice becomes one of them."""
    if _handler is None or not _handler.as_json:
        return False
    _handler.write(level, "core.cli", _handler.scrub(text))
    flush()
    return True


def flush() -> None:
    """Wait a moment for the lines not yet written."""
    if _handler:
        _handler.drain()


class _Handler(logging.Handler):
    """Writes from its own thread, so that a pipe that nobody reads cannot stall the server."""

    def __init__(self) -> None:
        super().__init__()
        self.as_json = True
        self.scrub: Callable[[str], str] = str
        self._waiting: queue.SimpleQueue[str | threading.Event] = queue.SimpleQueue()
        self._dropped = 0
        threading.Thread(target=self._pour, name="logs", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        ours = record.name.partition(".")[0] == "core"
        if not ours and record.levelno < logging.WARNING:
            return
        more = (_tags.get() or {}) | getattr(record, "sourcebook_fields", {})
        message = _message(record, ours)
        if not ours or WITHHELD in message:
            more["at"] = f"{record.pathname}:{record.lineno}"
        if record.exc_info and record.exc_info[1]:
            error = record.exc_info[1]
            more |= {"error": type(error).__name__, "traceback": _traceback(error)}
        self.write(record.levelno, record.name, message, **more)

    def write(self, level: int, name: str, text: str, /, **more: Any) -> None:
        if self._waiting.qsize() >= _MOST_WAITING_LINES:
            self._dropped += 1
            return
        if self._dropped:
            more["lines_dropped"], self._dropped = self._dropped, 0
        now, word = datetime.now(UTC), logging.getLevelName(level).lower()
        if self.as_json:
            head = {"time": now.isoformat(timespec="milliseconds"), "level": word, "logger": name}
            line = json.dumps(head | {"message": text} | more, default=str)
        else:
            trace = more.pop("traceback", [])
            tags = "".join(f" {key}={json.dumps(more[key], default=str)}" for key in more)
            head_line = f"{now.astimezone():%H:%M:%S} {word.upper():<7} {text}{tags}"
            line = "\n  ".join([head_line, *trace])
        self._waiting.put(line + "\n")

    def drain(self) -> None:
        self._waiting.put(reached := threading.Event())
        reached.wait(1)

    def _pour(self) -> None:
        while True:
            if isinstance(item := self._waiting.get(), threading.Event):
                item.set()
                continue
            # Past sys.stderr, whose lock a blocked write would keep from everyone else.
            data = item.encode(errors="backslashreplace")
            with suppress(OSError):
                while data:
                    data = data[os.write(2, data) :]


def _take_over(handler: _Handler) -> None:
    def uncaught(error: BaseException | None) -> None:
        if not isinstance(error, SystemExit):
            logger.error("Uncaught error", exc_info=error)

    def warned(_text: object, kind: type[Warning], file: str, line: int, *_: object) -> None:
        logger.warning("%s at %s:%d", kind.__name__, file, line)

    def record(name: str | None, *args: Any, **more: Any) -> logging.LogRecord:
        # Libraries add handlers whenever they like, so the way is cleared before each line.
        each = logging.getLogger(name)
        while each.parent:
            each.handlers, each.propagate = [], True
            each = each.parent
        each.handlers = [handler]
        return make_record(name, *args, **more)

    make_record = logging.getLogRecordFactory()
    logging.setLogRecordFactory(record)
    sys.excepthook = lambda _kind, error, _trace: uncaught(error)
    threading.excepthook = lambda event: uncaught(event.exc_value)
    sys.unraisablehook = lambda event: uncaught(event.exc_value)
    warnings.showwarning = warned  # type: ignore[assignment]
    atexit.register(flush)


def _message(record: logging.LogRecord, ours: bool) -> str:
    if not _stands_in_source(record):
        return WITHHELD
    if not isinstance(record.args, tuple) or not record.args:
        return str(record.msg).strip()
    try:
        return str(record.msg % tuple(_shown(value, ours) for value in record.args)).strip()
    except (TypeError, ValueError):
        return str(record.msg).strip()


def _shown(value: object, ours: bool) -> object:
    if isinstance(value, BaseException):
        return _named(value)
    if isinstance(value, int | float):
        return value
    return _handler.scrub(str(value)) if ours and _handler else WITHHELD


def _stands_in_source(record: logging.LogRecord) -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_code.co_filename, frame.f_lineno) != (record.pathname, record.lineno):
        frame = frame.f_back
    return (
        frame is not None and isinstance(record.msg, str) and record.msg in frame.f_code.co_consts
    )


def _named(error: BaseException) -> str:
    """With the code that tells one cause from another: ours, Postgres's or the system's."""
    code = error.code if isinstance(error, SourcebookError) else getattr(error, "sqlstate", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = os.strerror(error.errno)
    return type(error).__name__ + (f" ({code})" if code else "")


def _traceback(error: BaseException) -> list[str]:
    """The error and its causes, each with the places that it passed through."""
    lines: list[str] = []
    waiting, seen = [error], set()
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        lines.append(("caused by " if lines else "") + _named(each))
        for frame, line in traceback.walk_tb(each.__traceback__):
            lines.append(f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}")
        waiting += filter(None, [each.__cause__ or each.__context__])
        waiting += each.exceptions if isinstance(each, BaseExceptionGroup) else ()
    return lines
