"""Read-only links."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class Link(BaseModel):
    """Whoever has its address may read what it shows, without signing in."""

    id: str
    kind: Literal["thread", "answer", "report", "check", "explainer"]
    title: str
    path: str
    url: str
    thread_id: str | None
    turn_id: str | None
    explainer_id: str | None = Field(description="The explainer's job id.")
    later_turns: int = Field(description="A thread's turns that stay private until an update.")
    earlier_version: bool = Field(False, description="It shows a turn that was redone since.")
    created_at: datetime
