"""What a deletion leaves, and purging it."""

from fastapi import APIRouter

router = APIRouter(tags=["erasing"])
