"""Adding, listing, searching and removing documents."""

import time
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, Path, Query, Response, UploadFile
from pydantic import BaseModel, Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.types import DEFAULT_COLLECTION, AddReport, CitedPages, DocumentFilter, DocumentInfo, Hit
from core.types.deletion import RemovedDocuments
from core.types.library import CORRECTABLE, RereadReport

router = APIRouter(tags=["library"])

_LARGEST_ID = 2**63 - 1


class SearchRequest(Body):
    query: str
    k: int = Field(10, ge=1, le=1000)
    collection: str | None = None
    documents: list[str] = Field([], description="Names of the only documents to search.")
    filter: DocumentFilter = DocumentFilter()


class PageRequest(Body):
    page: int = Field(ge=1)
    passage: str = Field("", max_length=50_000)
    quotes: list[str] = Field(
        [], max_length=100, description="Sentences of it to mark more boldly."
    )
    rows: list[Annotated[list[str], Field(max_length=200)]] = Field(
        [], max_length=500, description="Its table rows, each as its cells. Leave them out of it."
    )
    cells: list[tuple[int, int]] = Field(
        [], max_length=5000, description="The row and column, from 0, of each cell to mark boldly."
    )
    password: str | None = None


class RereadRequest(Body):
    collection: str | None = None
    documents: list[str] = Field([], description="Names of the only documents to read again.")
    older: bool = Field(False, description="Only those that older readers read.")
    password: str | None = None
    wait: bool = True


class Correction(Body):
    """A field that is left out stays as it is, and null brings back what was read."""

    name: str
    collection: str | None = None
    title: str | None = None
    organisation: str | None = None
    period: str | None = None


class Stopped(BaseModel):
    stopped: int = Field(description="Documents that were still to be read again.")


class SearchReply(BaseModel):
    hits: list[Hit]
    ms: float


@router.post("/ingest")
async def ingest(
    file: list[UploadFile],
    app: Sourcebook,
    user: Caller,
    collection: Annotated[str, Form()] = DEFAULT_COLLECTION,
    replace: Annotated[bool, Form()] = False,
    password: Annotated[str | None, Form()] = None,
    wait: Annotated[bool, Form()] = True,
) -> AddReport:
    """Add files, and reply when they are indexed; without `wait`, emptily once they are stored."""
    files = [(each.filename or "upload", await each.read()) for each in file]
    job_id = await wait_for(
        lambda: app.library.upload(user, files, collection, replace=replace, password=password)
    )
    return await wait_for(lambda: app.library.wait(user, job_id)) if wait else AddReport()


@router.post("/reread")
async def reread(body: RereadRequest, app: Sourcebook, user: Caller) -> RereadReport:
    """Read stored originals again, and reply when they are indexed; without `wait`, once queued."""
    collection = body.collection or DEFAULT_COLLECTION
    job_id, begun = await wait_for(
        lambda: app.library.start_reread(
            user, body.documents, collection, older=body.older, password=body.password
        )
    )
    if not body.wait:
        return begun
    return await wait_for(lambda: app.library.finished_reread(user, job_id, begun))


@router.delete("/reread")
def stop_reread(app: Sourcebook, user: Caller, collection: str = DEFAULT_COLLECTION) -> Stopped:
    """Leave the documents that have not been read again yet as they are."""
    return Stopped(stopped=app.library.stop_reread(user, collection))


@router.post("/search")
def search(body: SearchRequest, app: Sourcebook, user: Caller) -> SearchReply:
    started = time.perf_counter()
    collection = body.collection or DEFAULT_COLLECTION
    hits = app.library.search(
        user, body.query, collection, k=body.k, names=body.documents, only=body.filter
    )
    return SearchReply(hits=hits, ms=round((time.perf_counter() - started) * 1000, 2))


@router.get("/documents")
def list_documents(
    app: Sourcebook,
    user: Caller,
    collection: str = DEFAULT_COLLECTION,
    search: str = "",
    title: str = "",
    author: str = "",
    since: str = "",
    until: str = "",
    order: Literal["name", "newest", "size", "date", "author"] = "name",
    limit: Annotated[int | None, Query(ge=1, le=_LARGEST_ID)] = None,
    offset: Annotated[int, Query(ge=0, le=_LARGEST_ID)] = 0,
) -> list[DocumentInfo]:
    only = DocumentFilter(title=title, author=author, since=since, until=until)
    return app.library.documents(
        user, collection, search=search, order=order, limit=limit, offset=offset, only=only
    )


@router.patch("/documents")
def correct_document(body: Correction, app: Sourcebook, user: Caller) -> DocumentInfo:
    """Correct a document's title, organisation or period."""
    wanted = {name: getattr(body, name) for name in CORRECTABLE if name in body.model_fields_set}
    return app.library.correct(user, body.name, wanted, body.collection or DEFAULT_COLLECTION)


@router.delete("/documents")
def remove_documents(
    name: Annotated[list[str], Query()],
    app: Sourcebook,
    user: Caller,
    collection: str = DEFAULT_COLLECTION,
    purge: bool = False,
) -> RemovedDocuments:
    """Remove the named documents: all of them, or none if one is unknown."""
    return RemovedDocuments(removed=name, **dict(app.library.remove(user, name, collection, purge)))


@router.get("/documents/{document_id}/original", response_class=Response)
def original(
    document_id: Annotated[int, Path(ge=0, le=_LARGEST_ID)], app: Sourcebook, user: Caller
) -> Response:
    """The file as it was added. A PDF or plain text opens in the browser; the rest download."""
    name, media_type, data = app.library.original(user, document_id)
    inline = media_type in ("application/pdf", "text/plain")
    filename = quote(name.rpartition("/")[2], safe="")
    disposition = "inline" if inline else "attachment"
    headers = {"Content-Disposition": f"{disposition}; filename*=UTF-8''{filename}"}
    # Browsers' PDF viewers do not load in a sandbox, and keep a PDF's scripts from our origin.
    if media_type != "application/pdf":
        headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    return Response(data, media_type=media_type, headers=headers)


@router.post("/documents/{document_id}/page")
def cited_pages(
    document_id: Annotated[int, Path(ge=0, le=_LARGEST_ID)],
    body: PageRequest,
    app: Sourcebook,
    user: Caller,
) -> CitedPages:
    """A page of a PDF as a picture, with the place of a passage on it."""
    return app.library.cited_pages(
        user,
        document_id,
        body.page,
        body.passage,
        body.quotes,
        body.password,
        body.rows,
        body.cells,
    )
