"""Read-only links."""

from fastapi import APIRouter

router = APIRouter(tags=["sharing"])
# Outside /api and the guard: the address is the key.
open_router = APIRouter(tags=["sharing"])
