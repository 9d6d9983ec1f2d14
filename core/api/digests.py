"""Scheduled digests."""

from uuid import UUID

from fastapi import APIRouter, Response

from core.api.common import Body, Caller, Sourcebook
from core.api.documenting import file_reply
from core.api.sharing import SECRET_HEADERS, Origin
from core.types.digests import Digest, DigestHistory, DigestRequest

router = APIRouter(tags=["digests"])
# Outside /api and the guard: the address is the key.
open_router = APIRouter(tags=["digests"])

_ATOM = "application/atom+xml"


class NewDigest(Body, DigestRequest):
    pass


class DigestChange(Body):
    paused: bool | None = None
    schedule: str | None = None
    time_zone: str | None = None


@router.post("/digests")
def create_digest(body: NewDigest, app: Sourcebook, user: Caller, origin: Origin) -> Digest:
    """Save a question. It first runs at its next tick."""
    return app.digests.create(user, body, origin)


@router.get("/digests")
def list_digests(app: Sourcebook, user: Caller, origin: Origin) -> list[Digest]:
    return app.digests.listing(user, origin)


@router.get("/digests/{digest_id}")
def read_digest(digest_id: UUID, app: Sourcebook, user: Caller, origin: Origin) -> DigestHistory:
    return app.digests.history(user, str(digest_id), origin)


@router.patch("/digests/{digest_id}")
def change_digest(
    digest_id: UUID, body: DigestChange, app: Sourcebook, user: Caller, origin: Origin
) -> Digest:
    """Pause, resume or reschedule it."""
    app.digests.change(user, str(digest_id), **body.model_dump())
    return app.digests.digest(user, str(digest_id), origin)


@router.post("/digests/{digest_id}/run", status_code=202)
def run_digest(digest_id: UUID, app: Sourcebook, user: Caller, origin: Origin) -> Digest:
    """Queue a run, unless one is under way. Read the digest until it is no longer `running`."""
    app.digests.start(user, str(digest_id))
    return app.digests.digest(user, str(digest_id), origin)


@router.post("/digests/{digest_id}/feed")
def replace_feed(digest_id: UUID, app: Sourcebook, user: Caller, origin: Origin) -> Digest:
    """Give the feed a new address. The old one stops working."""
    app.digests.replace_feed(user, str(digest_id))
    return app.digests.digest(user, str(digest_id), origin)


@router.delete("/digests/{digest_id}")
def delete_digest(digest_id: UUID, app: Sourcebook, user: Caller) -> dict[str, str]:
    app.digests.delete(user, str(digest_id))
    return {"deleted": str(digest_id)}


@open_router.head("/feeds/{token}", include_in_schema=False)
@open_router.get("/feeds/{token}", response_class=Response, responses=file_reply(_ATOM))
def read_feed(token: str, app: Sourcebook, origin: Origin) -> Response:
    """A digest's news as Atom. It needs no sign-in."""
    return Response(app.digests.feed(token, origin), 200, SECRET_HEADERS, f"{_ATOM}; charset=utf-8")
