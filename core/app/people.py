"""The team: its accounts, which only the owner manages, and the collections that it shares."""

import re
from contextlib import suppress

from core.app.accounts import Accounts, checked_password, hash_password, new_password, require_owner
from core.app.library.collections import Collections
from core.errors import BadInput, Conflict, NotFound
from core.jobs.context import Context
from core.jobs.kinds import kinds_of
from core.store import accounts, jobs
from core.store.database import storable
from core.store.library import collections
from core.types import CollectionInfo, User
from core.types.people import Account, NewPassword, TokenInfo

_LONGEST_FULL_NAME = 100
# A name stands in addresses and before the slash of a shared collection's name.
_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")
_MANAGE = "manage users"


class People:
    def __init__(self, core: Context) -> None:
        self._core, self._db, self._accounts = core, core.db, Accounts(core)
        self._collections = Collections(core)

    def listing(self, owner: User) -> list[Account]:
        require_owner(owner, _MANAGE)
        return accounts.listing(self._db)

    def account(self, owner: User, name: str) -> Account:
        everyone, name = self.listing(owner), self._accounts.user_named(name).name
        return next(account for account in everyone if account.name == name)

    def add(self, owner: User, name: str, password: str, full_name: str = "") -> User:
        require_owner(owner, _MANAGE)
        name = name.strip().lower()
        if not _NAME.fullmatch(name):
            raise BadInput(
                "A user's name is 1 to 64 letters, digits and the signs . _ @ + -, "
                "and starts with a letter or digit."
            )
        full_name = " ".join(storable(full_name).split())
        if len(full_name) > _LONGEST_FULL_NAME:
            raise BadInput(f"A full name has at most {_LONGEST_FULL_NAME} characters.")
        if user := accounts.add(
            self._db, name, full_name, hash_password(checked_password(password))
        ):
            return user
        raise Conflict(f"There is already a user named {name!r}.")

    def disable(self, owner: User, name: str) -> None:
        """End the user's sessions and running jobs, and refuse their tokens. Their data stays."""
        user = self._member(owner, name, "The owner cannot be disabled.")
        accounts.disable(self._db, user.id)
        self._fail(accounts.jobs_of(self._db, user.id), "The account was disabled.")

    def enable(self, owner: User, name: str) -> None:
        require_owner(owner, _MANAGE)
        accounts.enable(self._db, self._accounts.user_named(name).id)

    def tokens(self, owner: User, name: str) -> list[TokenInfo]:
        require_owner(owner, _MANAGE)
        return self._accounts.tokens(self._accounts.user_named(name))

    def revoke_token(self, owner: User, name: str, token: str | None) -> list[str]:
        require_owner(owner, _MANAGE)
        return self._accounts.revoke_token(self._accounts.user_named(name), token)

    def reset(
        self, owner: User, name: str, password: str | None = None, revoke_tokens: bool = False
    ) -> NewPassword:
        """Set a user's password, or generate one, and sign them out."""
        refusal = "The owner's password is changed in Settings or with `sourcebook password`."
        user = self._member(owner, name, refusal)
        new = new_password() if password is None else checked_password(password)
        with accounts.locked_password(self._db, user.id) as stored:
            stored.replace(hash_password(new), "chosen")
            revoked = self._accounts.revoke_token(user, None) if revoke_tokens else []
        return NewPassword(
            name=user.name,
            password=new if password is None else None,
            revoked_tokens=revoked,
            working_tokens=[token.name for token in self._accounts.tokens(user)],
        )

    def share_collection(self, user: User, name: str, shared: bool = True) -> CollectionInfo:
        """Let everyone read one of the user's collections, or end that, mid-answer if need be."""
        collection = self._collections.find(user, name)
        collections.set_shared(self._db, collection.id, shared)
        if not shared:
            borrowing = accounts.jobs_borrowing(self._db, user, collection.name)
            self._fail(borrowing, "The collection is no longer shared.")
        return self._collections.info(user, collection.name)

    def _fail(self, running: list[tuple[str, str]], reason: str) -> None:
        for owner_id, job_id in running:
            with suppress(NotFound):
                job = jobs.owned(self._db, owner_id, job_id)
                kinds_of(self._core)[job.kind].fail(job, reason)

    def _member(self, owner: User, name: str, refusal: str) -> User:
        require_owner(owner, _MANAGE)
        user = self._accounts.user_named(name)
        if user.is_owner:
            raise BadInput(refusal)
        return user
