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
    tokens: int = Field(description="How many API tokens they have.")


class TokenInfo(BaseModel):
    name: str
    created_at: datetime


class RevokedTokens(BaseModel):
    revoked: list[str]


class NewPassword(BaseModel):
    name: str
    password: str | None = Field(description="Null unless it was generated.")
    revoked_tokens: list[str] = []
    working_tokens: list[str] = Field([], description="A new password does not stop these.")


class RemovedUser(Erased):
    removed: str
