"""Saved questions that run on a schedule, and what each run found."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from core.types.answers import Answer
from core.types.basics import Scope

Outcome = Literal["news", "nothing_new", "failed"]
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class DigestRequest(BaseModel):
    question: str
    schedule: str = Field(
        "daily", description="Such as `hourly`, `daily 17:30`, `weekly fri` or five cron fields."
    )
    time_zone: str = Field("UTC", description="Such as `Europe/Oslo`.")
    scope: Scope | None = None
    collection: str | None = None


class DigestRun(BaseModel):
    id: str
    outcome: Outcome
    summary: str = Field(description="Such as `New: 2 claims and 1 source`.")
    answer: Answer = Field(description="Only the claims, sources and passages that were new.")
    created_at: datetime


class Digest(BaseModel):
    id: str
    question: str
    scope: Scope
    collection: str
    schedule: str = Field(description="Five cron fields.")
    schedule_words: str
    time_zone: str
    paused: bool
    running: bool
    next_run_at: datetime | None = Field(description="Null while it is paused.")
    last_run_at: datetime | None
    last_outcome: Outcome | None
    feed_path: str
    feed_url: str
    created_at: datetime

    def local_time(self, moment: datetime) -> str:
        """Such as "5 Mar 2026, 08:00", in the digest's time zone."""
        local = moment.astimezone(ZoneInfo(self.time_zone))
        return f"{local.day} {local:%b %Y, %H:%M}"


class DigestHistory(Digest):
    runs: list[DigestRun] = Field(description="Newest first.")
