"""Errors whose message is written for the user and is safe to show."""


class SourcebookError(Exception):
    """`code` is the stable name that the HTTP API reports."""

    code = "failed"


class BadInput(SourcebookError):
    code = "bad_input"


class BadSettings(SourcebookError):
    code = "bad_settings"


class NotFound(SourcebookError):
    code = "not_found"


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


class SearchFailed(SourcebookError):
    code = "search_failed"
