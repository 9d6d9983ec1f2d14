"""Every failure leaves as `{"error": {"code", "message"}}`, or for a browser as a page."""

from collections.abc import Mapping
from html import escape

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from core.errors import DISK_FULL, BudgetSpent, SourcebookError, Unavailable, disk_was_full

UNEXPECTED = "Something went wrong on the server. Its log says what."
# OpenAI's clients send a request again after a 429 or a 5xx, unless told not to.
DO_NOT_RETRY = {"X-Should-Retry": "false"}

# Anyone may call these, and the cause of an outage names the database's address.
_FOR_STRANGERS = ("/auth/", "/feeds/", "/shared/")

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title} · Sourcebook</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="max-width: 34rem; margin: 18vh auto; padding: 0 1.25rem; font: 1rem/1.5 system-ui">
<h1 style="font: 600 1.75rem Georgia, serif">{title}</h1><p>{words}</p>
<p><a href="/">Go to Sourcebook</a></p></body></html>"""
_PAGE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
}

_STATUS_OF_CODE = {
    "bad_input": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "unreadable": 422,
    "password_needed": 422,
    "over_budget": 429,
    "too_many_requests": 429,
    "model_failed": 502,
    "search_failed": 502,
    "unavailable": 503,
    "bad_settings": 503,
}
_CODE_OF_STATUS = {status: code for code, status in _STATUS_OF_CODE.items()}


def allowed_methods(api: FastAPI, path: str) -> set[str]:
    """As in OpenAPI, the path with the fewest parameters is the one that is meant."""
    fitting = [route for route in iter_route_contexts(api.routes) if route.path_regex.match(path)]
    fewest = min((len(route.param_convertors) for route in fitting), default=0)
    meant = (route for route in fitting if len(route.param_convertors) == fewest)
    return {method for route in meant for method in route.methods or ()}


async def refuse_other_methods(request: Request) -> None:
    """So that `DELETE /eval/cases` is not taken for the deletion of a run named "cases"."""
    if request.path_params and request.method not in allowed_methods(
        request.app, request.scope["path"]
    ):
        raise HTTPException(405)


class Problem(BaseModel):
    code: str
    message: str


class ErrorReply(BaseModel):
    error: Problem


class _Failure(JSONResponse):
    """Whoever follows a link in a browser gets a page. A client with a token never does."""

    def __init__(self, problem: Problem, headers: Mapping[str, str] | None) -> None:
        status = _STATUS_OF_CODE.get(problem.code, 500)
        super().__init__(ErrorReply(error=problem).model_dump(), status, headers)
        self._problem, self._given = problem, headers or {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        accepted = request.headers.get("accept", "")
        by_link = request.method == "GET" and "authorization" not in request.headers
        if not (by_link and "text/html" in accepted and "json" not in accepted):
            await super().__call__(scope, receive, send)
            return
        title, words = "This link does not work", escape(self._problem.message)
        if self.status_code == 401:
            title, words = "You are not signed in", "Sign in, then open this link again."
        elif self.status_code >= 429:
            title = "This cannot be opened now"
        page, headers = _PAGE.format(title=title, words=words), {**_PAGE_HEADERS, **self._given}
        await HTMLResponse(page, self.status_code, headers)(scope, receive, send)


def error_response(
    code: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    # A message may quote input, and JSON input can hold surrogates that UTF-8 cannot.
    problem = Problem(code=code, message=message.encode(errors="replace").decode())
    return _Failure(problem, headers)


def handle_errors(api: FastAPI) -> None:
    @api.exception_handler(SourcebookError)
    async def expected(request: Request, error: SourcebookError) -> JSONResponse:
        if isinstance(error, Unavailable) and request.scope["path"].startswith(_FOR_STRANGERS):
            return error_response(error.code, "The database is not available.")
        headers = {}
        if isinstance(error, BudgetSpent):
            headers = {"Retry-After": str(error.retry_after), **DO_NOT_RETRY}
        return error_response(error.code, str(error), headers)

    @api.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        problems = []
        for problem in error.errors():
            where = ".".join(str(part) for part in problem["loc"][1:])
            if problem["type"] == "json_invalid" or not where:
                problems.append("The body must be a JSON object, sent as application/json")
            else:
                problems.append(f"{where}: {problem['msg']}")
        return error_response("bad_input", "; ".join(problems[:10]))

    @api.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        # FastAPI reports an upload that it could not spool as a malformed body.
        if disk_was_full(error):
            return error_response("unavailable", DISK_FULL)
        code, headers = _CODE_OF_STATUS.get(error.status_code, "failed"), error.headers
        if code == "method_not_allowed":
            headers = {"Allow": ", ".join(sorted(allowed_methods(api, request.scope["path"])))}
        return error_response(code, error.detail, headers)

    @api.exception_handler(Exception)
    async def unexpected(_request: Request, error: Exception) -> JSONResponse:
        if disk_was_full(error):
            return error_response("unavailable", DISK_FULL)
        return error_response("failed", UNEXPECTED)
