"""What the OpenAPI document says beyond the routes' signatures: streams, files and headers."""

from collections.abc import Iterable
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from core.types import Event
from core.types.exports import FORMATS

Described = dict[str, Any]
NDJSON = "application/x-ndjson"
_SCHEMAS = "#/components/schemas/"


def header(description: str, kind: str = "string", *, required: bool = True) -> Described:
    return {"description": description, "required": required, "schema": {"type": kind}}


EVENT_STREAM: dict[int | str, Described] = {
    200: {
        "description": "One event a line; the last is the result.",
        "content": {NDJSON: {"schema": {"type": "array", "items": {"$ref": f"{_SCHEMAS}Event"}}}},
        "headers": {"X-Job-Id": header("Follows or stops the job.")},
    }
}


def file_reply(*media_types: str) -> dict[int | str, Described]:
    """For a route's `responses`."""
    return {200: {"content": {each.partition(";")[0]: {} for each in media_types}}}


def download_reply(formats: Iterable[str], *others: str) -> dict[int | str, Described]:
    """For a route that gives an `attachment` in one of these export formats or media types."""
    reply = file_reply(*(FORMATS[name].media_type for name in formats), *others)
    reply[200]["headers"] = {
        "Content-Disposition": header("The file's name."),
        "X-Export-Notice": header("What the format could not hold.", required=False),
    }
    return reply


def _error(description: str, headers: Described | None = None) -> Described:
    content = {"application/json": {"schema": {"$ref": f"{_SCHEMAS}ErrorReply"}}}
    return {"description": description, "content": content, "headers": headers or {}}


_GUARD_REPLIES = {
    "401": _error("No valid token or cookie.", {"WWW-Authenticate": header("`Bearer`")}),
    "429": _error(
        "A rate limit or a budget is used up.", {"Retry-After": header("Seconds.", "integer")}
    ),
}


def complete_document(api: FastAPI, *unreferenced: type) -> None:
    """`unreferenced` are types that only a stream's description names."""
    generate = api.openapi

    def completed() -> Described:
        if api.openapi_schema is None:
            _complete(generate(), unreferenced)
        return generate()

    api.openapi = completed  # type: ignore[method-assign]


def _complete(document: Described, unreferenced: Iterable[type]) -> None:
    schemas = document["components"]["schemas"]
    kinds: dict[str, Any] = {"Event": Event, **{each.__name__: each for each in unreferenced}}
    for name, kind in kinds.items():
        schema = TypeAdapter[Any](kind).json_schema(
            mode="serialization", ref_template=_SCHEMAS + "{model}"
        )
        for other, definition in (schema.pop("$defs", {}) | {name: schema}).items():
            schemas.setdefault(other, definition)
    for option in schemas["Event"]["anyOf"]:
        # Without this, any line would pass for an event whose other fields are optional.
        event = schemas[option["$ref"].removeprefix(_SCHEMAS)]
        event["required"] = ["type", *event.get("required", [])]
    for operation in (each for path in document["paths"].values() for each in path.values()):
        replies = operation["responses"]
        if "security" in operation:
            replies |= _GUARD_REPLIES
        for status, description in (("4XX", "Refused."), ("5XX", "Failed.")):
            # FastAPI would give errors the media type of the route's own reply.
            replies[status] = _error(description)
