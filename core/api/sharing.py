"""Read-only links."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook
from core.api.documenting import file_reply
from core.errors import BadInput, NotFound
from core.types.exports import HTML_POLICY
from core.types.sharing import Link

router = APIRouter(tags=["sharing"])
# Outside /api and the guard: the address is the key.
open_router = APIRouter(tags=["sharing"])

# Nothing may keep, index or pass on an address that is a secret.
SECRET_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": f"{HTML_POLICY}; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow, noarchive",
}


async def _origin(request: Request) -> str:
    return str(request.base_url)


Origin = Annotated[str, Depends(_origin)]


class ShareRequest(Body):
    thread_id: str | None = None
    turn_id: str | None = Field(None, description="Only this answer or report of the thread.")
    explainer_id: str | None = Field(None, description="An approved explainer's job id.")


@router.post("/shares")
def create_share(body: ShareRequest, app: Sourcebook, user: Caller, origin: Origin) -> Link:
    """Make a link. If there is one already, it is returned unchanged."""
    if body.thread_id is not None and body.explainer_id is None:
        return app.sharing.share_thread(user, body.thread_id, body.turn_id, origin)
    if body.explainer_id is not None and body.thread_id is None and body.turn_id is None:
        return app.sharing.share_explainer(user, body.explainer_id, origin)
    raise BadInput("Give either threadId, with or without turnId, or explainerId.")


@router.get("/shares")
def list_shares(app: Sourcebook, user: Caller, origin: Origin) -> list[Link]:
    return app.sharing.links(user, origin)


@router.post("/shares/{share_id}/update")
def update_share(share_id: UUID, app: Sourcebook, user: Caller, origin: Origin) -> Link:
    """Let a link show its thread or turn as it stands now."""
    return app.sharing.update(user, str(share_id), origin)


@router.delete("/shares/{share_id}")
def revoke_share(share_id: UUID, app: Sourcebook, user: Caller) -> dict[str, str]:
    app.sharing.revoke(user, str(share_id))
    return {"revoked": str(share_id)}


@open_router.head("/shared/{token}", include_in_schema=False)
@open_router.get(
    "/shared/{token}",
    response_class=Response,
    responses=file_reply("text/html")
    | {404: {"description": "No such link", "content": {"text/html": {}, "application/json": {}}}},
)
def shared_page(token: str, app: Sourcebook) -> Response:
    """What a link shows. It needs no sign-in."""
    try:
        page, status = app.sharing.page(token), 200
    except NotFound:
        page, status = app.sharing.dead_end(), 404
    return Response(page, status, SECRET_HEADERS, "text/html")
