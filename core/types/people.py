"""The team's accounts, as the owner sees them."""

from datetime import datetime

from pydantic import BaseModel, Field

from core.types.deletion import Erased


class Account(BaseModel):
    name: str
    full_name: str
    is_owner: bool
    disabled: bool
    created_at: datetime


class NewPassword(BaseModel):
    name: str
    password: str | None = Field(description="Null unless it was generated.")


class RemovedUser(Erased):
    removed: str
