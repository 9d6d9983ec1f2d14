"""Scheduled digests."""

from fastapi import APIRouter

router = APIRouter(tags=["digests"])
# Outside /api and the guard: the address is the key.
open_router = APIRouter(tags=["digests"])
