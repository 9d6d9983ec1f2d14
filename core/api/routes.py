"""The FastAPI application, and the paths that it takes over from Streamlit."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.routing import Route

from core.api import digests, openai, session, sharing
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
    # Each module's `router` is found here, so that a new one is guarded without being listed.
    for module in iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        if router := getattr(import_module(module.name), "router", None):
            guarded.include_router(router)
    api.include_router(guarded)
    api.include_router(openai.v1_router, prefix="/v1", dependencies=shared)
    for router in (session.open_router, sharing.open_router, digests.open_router):
        api.include_router(router)
    complete_document(api, Chunk)
    return api


def routes_to(api: FastAPI) -> list[Route]:
    """Whole prefixes, so that an unknown API path gets an error and not Streamlit's page."""
    prefixes = ("/api", "/v1", "/auth", "/shared", "/feeds")
    paths = ["/healthz", *prefixes, *(prefix + "/{rest:path}" for prefix in prefixes)]
    return [Route(path, api) for path in paths]
