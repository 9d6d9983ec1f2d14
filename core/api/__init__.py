"""The HTTP API. `Guard` must wrap whatever serves it."""

from core.api.guard import Guard
from core.api.routes import create_api, routes_to

__all__ = ["Guard", "create_api", "routes_to"]
