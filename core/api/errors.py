"""Every failure leaves as `{"error": {"code", "message"}}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from core.errors import DISK_FULL, BudgetSpent, SourcebookError, Unavailable, disk_was_full

UNEXPECTED = "Something went wrong on the server. Its log says what."
# OpenAI's clients send a request again after a 429 or a 5xx, unless told not to.
DO_NOT_RETRY = {"X-Should-Retry": "false"}

# Anyone may call these, and the cause of an outage names the database's address.
_FOR_STRANGERS = ("/auth/", "/feeds/", "/shared/")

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


def error_response(
    code: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    # A message may quote input, and JSON input can hold surrogates that UTF-8 cannot.
    problem = Problem(code=code, message=message.encode(errors="replace").decode())
    return JSONResponse(
        ErrorReply(error=problem).model_dump(), _STATUS_OF_CODE.get(code, 500), headers
    )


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
