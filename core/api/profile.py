"""The one route that strangers may call, once the owner has published the profile."""

import logging
from functools import partial

import anyio.to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import Field

from core.api.common import Body, Sourcebook
from core.api.errors import error_response
from core.errors import Unavailable
from core.types import User
from core.types.profile import LONGEST_QUESTION, ProfileReply, TooManyRequests

logger = logging.getLogger(__name__)
router = APIRouter(tags=["profile"])

# Visitors have threads of their own, so that a crowd cannot hold up the owner's requests.
_threads = anyio.CapacityLimiter(8)


class ProfileQuestion(Body):
    question: str = Field(description=f"Up to {LONGEST_QUESTION} characters.")


@router.post("/cv/qa", response_model=ProfileReply)
async def ask(body: ProfileQuestion, app: Sourcebook, request: Request) -> JSONResponse:
    """Ask about the owner. Needs no sign-in while the profile is published."""
    user: User | None = request.state.user
    asking = (
        partial(app.profile.ask, user) if user and user.is_owner else app.profile.ask_as_visitor
    )
    try:
        reply = await anyio.to_thread.run_sync(
            asking, body.question, request.state.address, limiter=_threads
        )
    except TooManyRequests as error:
        return error_response(error.code, str(error), {"Retry-After": "60"})
    except Unavailable:
        if user:
            raise
        # The cause may name a server or a folder.
        logger.exception("A visitor's question failed.")
        return error_response("unavailable", "The profile cannot answer just now.")
    headers = {"X-QA-Cache": "hit" if reply.cached else "miss"}
    if reply.version:
        headers |= {"X-QA-Reactor": "1", "X-QA-Version": reply.version}
    return JSONResponse(reply.payload(), headers=headers)
