"""Checking a draft against its sources, saved checks, and reviewing an answer's claims."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic import Base64Bytes, Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.api.documenting import download_reply
from core.api.exports import attachment
from core.errors import BadInput
from core.types import CheckReport, checks
from core.types.checks import LONGEST_SOURCES, LONGEST_TEXT, MOST_CLAIMS, MOST_SOURCES
from core.types.deletion import DeletedThread
from core.types.exports import CHECK_FORMATS

router = APIRouter(tags=["check"])


class DraftFile(Body):
    name: str
    content: Base64Bytes = Field(description=f"In Base64. Up to {checks.LARGEST_DRAFT_MB} MB.")


class CheckRequest(Body):
    text: str | None = Field(
        None, description=f"Up to {LONGEST_TEXT:,} characters and {MOST_CLAIMS} claims."
    )
    file: DraftFile | None = Field(None, description="The draft as a file, in place of `text`.")
    password: str | None = Field(None, description="For an encrypted `file`.")
    sources: list[str] | None = Field(
        None,
        max_length=MOST_SOURCES,
        description=f"A [2] in the text cites the second. {LONGEST_SOURCES:,} characters in all.",
    )
    collection: str | None = Field(None, description="Search it for each claim. Empty: none.")
    documents: list[str] | None = Field(None, description="The only documents to search.")
    second_opinion: bool | None = Field(None, description="Ask the strong tier about doubts.")
    save: bool = Field(False, description="Keep the result, which then has a `check_id`.")
    check_id: str | None = Field(
        None, description="Run this saved check again. What is left out stays as it was."
    )


class Review(Body):
    reviewed: bool


@router.post("/check")
async def check(body: CheckRequest, app: Sourcebook, user: Caller) -> CheckReport:
    """A verdict on each claim. `supported` means that a source says so.

    No text is stored unless the check is saved. Then it is finished even if the client goes away.
    """
    if body.file and body.text is not None:
        raise BadInput("Give the draft as either text or file.")
    request = checks.CheckRequest(
        checks.Attached(body.file.name, body.file.content) if body.file else body.text,
        body.sources,
        **body.model_dump(exclude={"text", "file", "sources", "save"}),
    )
    if body.save or body.check_id is not None:
        return await wait_for(lambda: app.checking.wait(user, app.checking.start(user, request)))
    return await wait_for(lambda: app.checking.run(user, request)[0])


@router.get("/checks")
def list_checks(
    app: Sourcebook, user: Caller, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[checks.CheckSummary]:
    """Newest first. A check is also a thread of the same id, to rename or share."""
    return app.checking.listing(user, limit)


@router.get("/checks/{check_id}")
def read_check(check_id: str, app: Sourcebook, user: Caller) -> checks.SavedCheck:
    return app.checking.saved(user, check_id)


@router.delete("/checks/{check_id}")
def delete_check(check_id: str, app: Sourcebook, user: Caller) -> DeletedThread:
    """With its drafts, source files, runs and links."""
    return DeletedThread(deleted=check_id, **dict(app.checking.delete(user, check_id)))


@router.get(
    "/checks/{check_id}/export", response_class=Response, responses=download_reply(CHECK_FORMATS)
)
def export_check(
    check_id: str,
    app: Sourcebook,
    user: Caller,
    format: Annotated[str, Query(description=f"One of: {', '.join(CHECK_FORMATS)}.")] = "md",
    turn: Annotated[str | None, Query(description="A run's id; unset, the latest.")] = None,
) -> Response:
    """`docx` is the draft with a comment on each doubtful sentence. Others list the verdicts."""
    thread = app.checking.thread(user, check_id)
    return attachment(app.exports.thread(user, thread.id, format, turn))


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
