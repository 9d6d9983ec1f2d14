"""The FastAPI application, and the paths that it takes over from Streamlit."""

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.routing import Route

from core.api import (
    chat,
    check,
    deletion,
    digests,
    evaluation,
    explain,
    exports,
    library,
    openai,
    people,
    profile,
    research,
    session,
    sharing,
    usage,
)
from core.api.documenting import complete_document
from core.api.errors import ErrorReply, handle_errors, refuse_other_methods
from core.api.limits import BodyLimit
from core.api.openai import Chunk
from core.app import App


def create_api(app: App) -> FastAPI:
    api = FastAPI(
        title="Sourcebook",
        version="1",
        openapi_url="/api/openapi.json",
        # These two pages would load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": ErrorReply}, "5XX": {"model": ErrorReply}},
    )
    api.state.sourcebook = app
    api.add_middleware(BodyLimit)
    handle_errors(api)
    # The scheme is only declared here, for the OpenAPI document; the guard enforces it.
    shared = [Depends(HTTPBearer(auto_error=False)), Depends(refuse_other_methods)]
    guarded = APIRouter(prefix="/api", dependencies=shared)
    for subject in (
        *(chat, research, exports, explain, check, library, profile, evaluation),
        *(people, sharing, digests, usage, deletion),
    ):
        guarded.include_router(subject.router)
    api.include_router(guarded)
    api.include_router(openai.router, prefix="/v1", dependencies=shared)
    for router in (session.router, sharing.open_router, digests.open_router):
        api.include_router(router)
    complete_document(api, Chunk)
    return api


def routes_to(api: FastAPI) -> list[Route]:
    """Whole prefixes, so that an unknown API path gets an error and not Streamlit's page."""
    prefixes = ("/api", "/v1", "/auth", "/shared", "/feeds")
    paths = ["/healthz", *prefixes, *(prefix + "/{rest:path}" for prefix in prefixes)]
    return [Route(path, api) for path in paths]
