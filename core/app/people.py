"""The team's accounts, which only the owner manages."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from core.app.accounts import Accounts, checked_password, require_owner
from core.app.accounts_secrets import hash_password, new_password
from core.app.context import Context
from core.errors import BadInput, Conflict, NotFound
from core.store import accounts, jobs, people
from core.types import User
from core.types.people import Account

if TYPE_CHECKING:
    from core.engine.worker import Handler

STOPPED = "This was stopped because the account was disabled."
# A name stands in addresses and before the slash of a shared collection's name.
_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")
_MANAGE = "manage users"


class People:
    def __init__(
        self, core: Context, handlers: Callable[[], Mapping[str, "Handler"]] = dict
    ) -> None:
        self._db, self._accounts, self._handlers = core.db, Accounts(core), handlers

    def listing(self, owner: User) -> list[Account]:
        require_owner(owner, _MANAGE)
        return people.listing(self._db)

    def account(self, owner: User, name: str) -> Account:
        everyone, name = self.listing(owner), self._accounts.user_named(name).name
        return next(account for account in everyone if account.name == name)

    def add(self, owner: User, name: str, password: str) -> User:
        require_owner(owner, _MANAGE)
        name = name.strip().lower()
        if not _NAME.fullmatch(name):
            raise BadInput(
                "A user's name is 1 to 64 letters, digits and the signs . _ @ + -, "
                "and starts with a letter or digit."
            )
        if user := people.add(self._db, name, hash_password(checked_password(password))):
            return user
        raise Conflict(f"There is already a user named {name!r}.")

    def disable(self, owner: User, name: str) -> None:
        """End the user's sessions and running jobs, and refuse their tokens. Their data stays."""
        user = self._member(owner, name, "The owner cannot be disabled.")
        people.disable(self._db, user.id)
        for job_id in people.running_jobs(self._db, user.id):
            with suppress(NotFound):
                job = jobs.owned(self._db, user.id, job_id)
                self._handlers()[job.kind].fail_job(job, STOPPED)

    def enable(self, owner: User, name: str) -> None:
        require_owner(owner, _MANAGE)
        people.enable(self._db, self._accounts.user_named(name).id)

    def reset(self, owner: User, name: str, password: str | None = None) -> str:
        """Set a user's password, or generate one, and sign them out. Returns the password."""
        refusal = "The owner's password is changed in Settings or with `sourcebook password`."
        user = self._member(owner, name, refusal)
        password = new_password() if password is None else checked_password(password)
        with accounts.locked_password(self._db, user.id) as stored:
            stored.replace(hash_password(password), "chosen")
        return password

    def _member(self, owner: User, name: str, refusal: str) -> User:
        require_owner(owner, _MANAGE)
        user = self._accounts.user_named(name)
        if user.is_owner:
            raise BadInput(refusal)
        return user
