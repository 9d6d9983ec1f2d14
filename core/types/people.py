"""The team's accounts, as the owner sees them."""

from datetime import datetime

from pydantic import BaseModel


class Account(BaseModel):
    name: str
    is_owner: bool
    disabled: bool
    created_at: datetime
