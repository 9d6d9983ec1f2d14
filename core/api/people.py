"""The team's accounts."""

from fastapi import APIRouter

router = APIRouter(tags=["people"])
