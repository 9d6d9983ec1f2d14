"""What a backup holds, and the report of writing or restoring one."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

VERSION = 1


class BackedUpTable(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: Literal["sourcebook-backup"]
    version: int
    created_at: datetime
    migrations: list[str]
    tables: dict[str, BackedUpTable]
    sequences: dict[str, int]
    documents: int = Field(0, description="In users' collections: not the profile's, nor copies.")
    originals: list[int] = Field(description="The ids of those whose bytes it holds.")


class BackupReport(BaseModel):
    file: str
    bytes: int
    created_at: datetime
    users: int
    documents: int
    originals: int
    threads: int
    migrated: list[str] = Field([], description="Applied after restoring an older backup.")
    notices: list[str] = []
