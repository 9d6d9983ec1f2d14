"""Checking any text against its sources, and reviewing an answer's claims."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.app.checking import LONGEST_SOURCES, LONGEST_TEXT, MOST_CLAIMS, MOST_SOURCES
from core.types import CheckReport

router = APIRouter(tags=["check"])


class CheckRequest(Body):
    text: str = Field(description=f"Up to {LONGEST_TEXT:,} characters and {MOST_CLAIMS} claims.")
    sources: list[str] = Field(
        min_length=1,
        max_length=MOST_SOURCES,
        description=f"A [2] in the text cites the second. {LONGEST_SOURCES:,} characters in all.",
    )
    second_opinion: bool | None = Field(None, description="Ask the strong tier about doubts.")


class Review(Body):
    reviewed: bool


@router.post("/check")
async def check(body: CheckRequest, app: Sourcebook, user: Caller) -> CheckReport:
    """A verdict on each claim. `supported` means that a source says so. No text is stored."""
    return await wait_for(
        lambda: app.checking.check(
            user, body.text, body.sources, second_opinion=body.second_opinion
        )
    )


@router.patch("/turns/{turn_id}/claims/{index}", status_code=204)
def review_claim(
    turn_id: str,
    index: Annotated[int, Path(ge=0, lt=2**31, description="Its place in the answer's claims.")],
    body: Review,
    app: Sourcebook,
    user: Caller,
) -> None:
    """Mark a claim as reviewed, or undo that. Its verdict stays."""
    app.chat.review(user, turn_id, index, body.reviewed)
