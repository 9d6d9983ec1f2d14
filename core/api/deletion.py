"""What a deletion leaves, and purging it."""

from fastapi import APIRouter
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook
from core.types.deletion import Erased, Leftover

router = APIRouter(tags=["erasing"])


class PurgeRequest(Body):
    documents: list[str] = Field([], description="Names of removed documents.")
    threads: list[str] = Field([], description="Ids of deleted threads.")
    all: bool = Field(False, description="All leftovers but earlier versions of documents.")


@router.get("/leftovers")
def leftovers(app: Sourcebook, user: Caller) -> list[Leftover]:
    """Where words of removed documents and deleted threads remain."""
    return app.erasing.leftovers(user)


@router.post("/purge")
def purge(body: PurgeRequest, app: Sourcebook, user: Caller) -> Erased:
    """Take leftovers out for good: all of those named, or none if one is unknown."""
    return app.erasing.purge(user, body.documents, body.threads, body.all)
