"""What model calls have cost."""

from fastapi import APIRouter

router = APIRouter(tags=["usage"])
