"""Checks run beside the page and are kept in memory, so a click or a reload only watches them."""

import logging
import threading
import uuid
from dataclasses import dataclass, field

from core.app import running_app
from core.errors import SourcebookError
from core.types import CheckReport, Source, User

logger = logging.getLogger(__name__)

_KEPT = 20


@dataclass(frozen=True)
class CheckRequest:
    text: str = ""
    pasted: tuple[str, ...] = ()
    files: tuple[tuple[str, bytes], ...] = ()
    password: str | None = field(default=None, repr=False)
    second_opinion: bool = False


@dataclass
class CheckRun:
    """Of the request it keeps only what the form shows again, so no file and no password."""

    user: User
    form: CheckRequest
    fingerprint: int
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: str = "Starting"
    outcome: CheckReport | SourcebookError | None = None

    def stands_for(self, request: CheckRequest) -> bool:
        """Whether running `request` would only repeat this run's work, or its paid calls."""
        report = self.outcome
        paid = isinstance(report, CheckReport) and report.usage.calls > 0 and not report.notices
        return self.fingerprint == hash(request) and (report is None or paid)


_runs: dict[str, CheckRun] = {}
_lock = threading.Lock()


def find_check(user: User, run_id: str) -> CheckRun | None:
    run = _runs.get(run_id)
    return run if run and run.user.id == user.id else None


def start_check(user: User, request: CheckRequest) -> CheckRun:
    with _lock:
        for run in _runs.values():
            if run.user.id == user.id and run.stands_for(request):
                return run
        run = CheckRun(user, CheckRequest(request.text, request.pasted), hash(request))
        _runs[run.id] = run
        ended = [each for each in _runs.values() if each.outcome and each.user.id == user.id]
        for old in ended[:-_KEPT]:
            del _runs[old.id]
    threading.Thread(target=_work, args=(run, request), name="check", daemon=True).start()
    return run


def _work(run: CheckRun, request: CheckRequest) -> None:
    try:
        checking = running_app().checking
        sources: list[str | Source] = [*request.pasted]
        for name, data in request.files:
            run.status = f"Reading {name}"
            sources.append(checking.read(name, data, request.password))
        run.status = "Checking each claim. The first check also loads the checker."
        run.outcome = checking.check(
            run.user, request.text, sources, second_opinion=request.second_opinion
        )
    except SourcebookError as error:
        # A traceback would keep the files' bytes alive.
        run.outcome = type(error)(str(error))
    except Exception:
        logger.exception("A check failed.")
        run.outcome = SourcebookError("Something went wrong on the server. Its log says what.")
