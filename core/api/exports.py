"""Threads and reports as files."""

import re
import unicodedata
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from core.api.common import Caller, Sourcebook
from core.api.documenting import download_reply
from core.types.exports import FORMATS, Download

router = APIRouter(tags=["exports"])


def attachment(file: Download) -> Response:
    """A file that the browser saves, and never shows under our origin."""
    stem, dot, suffix = unicodedata.normalize("NFKD", file.name).rpartition(".")
    plain = (re.sub(r"[^A-Za-z0-9-]", "", stem).strip("-") or "sourcebook") + dot + suffix
    names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(file.name, safe='')}"
    headers = {
        "Content-Disposition": f"attachment; {names}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "private, no-store",
    }
    if file.notices:
        headers["X-Export-Notice"] = " ".join(file.notices)
    return Response(file.data, media_type=file.media_type, headers=headers)


@router.get(
    "/threads/{thread_id}/export", response_class=Response, responses=download_reply(FORMATS)
)
def export_thread(
    thread_id: str,
    app: Sourcebook,
    user: Caller,
    format: Annotated[str, Query(description=f"One of: {', '.join(FORMATS)}.")] = "md",
    turn: Annotated[str | None, Query(description="A turn's id; unset, every turn.")] = None,
) -> Response:
    """A thread or report with its references, quoted passages and verdicts, or its sources."""
    return attachment(app.exports.thread(user, thread_id, format, turn))
