"""Errors whose message is written for the user and is safe to show."""

import errno
import time

DISK_FULL = "A disk on the server is full. Make room, then try again."
_DAY_SECONDS = 86_400


def seconds_left_today() -> int:
    """Budgets start afresh at midnight UTC."""
    return _DAY_SECONDS - int(time.time()) % _DAY_SECONDS


def disk_was_full(error: BaseException | None) -> bool:
    """Whether the system or Postgres gave that as the cause, however far down."""
    if error is None:
        return False
    code = getattr(error, "errno", None) or getattr(error, "sqlstate", None)
    return code in (errno.ENOSPC, errno.EDQUOT, "53100") or disk_was_full(error.__cause__)


class SourcebookError(Exception):
    """`code` is the stable name that the HTTP API reports."""

    code = "failed"


class BadInput(SourcebookError):
    code = "bad_input"


class BadSettings(SourcebookError):
    code = "bad_settings"


class NotFound(SourcebookError):
    code = "not_found"


class LimitGone(NotFound):
    """The documents that a thread is limited to are no longer there."""


class Forbidden(SourcebookError):
    code = "forbidden"


class Conflict(SourcebookError):
    code = "conflict"


class Unavailable(SourcebookError):
    """The database, a local model or another service cannot be reached."""

    code = "unavailable"


class Unreadable(SourcebookError):
    """A file or page gave no text."""

    code = "unreadable"


class PasswordNeeded(Unreadable):
    code = "password_needed"


class ModelFailed(SourcebookError):
    code = "model_failed"


class UnusableReply(ModelFailed):
    """The model answered, but not in the shape that was asked for."""


class BudgetSpent(ModelFailed):
    """A daily budget kept the call from being made."""

    code = "over_budget"

    @property
    def retry_after(self) -> int:
        return seconds_left_today()


class BudgetHeld(BudgetSpent):
    """Not spent yet, but set aside for calls that are under way."""

    @property
    def retry_after(self) -> int:
        return 30


class SearchFailed(SourcebookError):
    code = "search_failed"
