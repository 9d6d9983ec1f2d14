"""Which methods a path takes. Starlette names only those of the first route that fits."""

from fastapi import FastAPI, Request
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException


def allowed_methods(api: FastAPI, path: str) -> set[str]:
    """As in OpenAPI, the path with the fewest parameters is the one that is meant."""
    fitting = [route for route in iter_route_contexts(api.routes) if route.path_regex.match(path)]
    fewest = min((len(route.param_convertors) for route in fitting), default=0)
    meant = (route for route in fitting if len(route.param_convertors) == fewest)
    return {method for route in meant for method in route.methods or ()}


async def refuse_other_methods(request: Request) -> None:
    """So that `DELETE /eval/cases` is not taken for the deletion of a run named "cases"."""
    if request.path_params and request.method not in allowed_methods(
        request.app, request.scope["path"]
    ):
        raise HTTPException(405)
