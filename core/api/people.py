"""The team's accounts, for the owner, and the collections that it shares."""

from fastapi import APIRouter
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook
from core.types import CollectionInfo
from core.types.people import Account, NewPassword, RemovedUser, RevokedTokens, TokenInfo

router = APIRouter(tags=["people"])


class NewUser(Body):
    name: str
    password: str
    full_name: str = ""


class UserChange(Body):
    disabled: bool


class PasswordReset(Body):
    password: str | None = Field(None, description="Unset: one is generated and returned.")
    revoke_tokens: bool = Field(False, description="Off: their API tokens go on working.")


class CollectionChange(Body):
    name: str
    shared: bool


@router.get("/users")
def list_users(app: Sourcebook, user: Caller) -> list[Account]:
    return app.people.listing(user)


@router.post("/users", status_code=201)
def add_user(body: NewUser, app: Sourcebook, user: Caller) -> Account:
    added = app.people.add(user, body.name, body.password, body.full_name)
    return app.people.account(user, added.name)


@router.patch("/users/{name}")
def change_user(name: str, body: UserChange, app: Sourcebook, user: Caller) -> Account:
    """Disabling ends the user's sessions and jobs, and suspends their tokens, links and digests."""
    (app.people.disable if body.disabled else app.people.enable)(user, name)
    return app.people.account(user, name)


@router.post("/users/{name}/reset")
def reset_password(
    name: str, app: Sourcebook, user: Caller, body: PasswordReset | None = None
) -> NewPassword:
    """Set the user's password, and sign them out everywhere."""
    body = body or PasswordReset.model_validate({})
    return app.people.reset(user, name, body.password, body.revoke_tokens)


@router.get("/users/{name}/tokens")
def list_tokens(name: str, app: Sourcebook, user: Caller) -> list[TokenInfo]:
    return app.people.tokens(user, name)


@router.delete("/users/{name}/tokens")
def revoke_tokens(
    name: str, app: Sourcebook, user: Caller, token: str | None = None
) -> RevokedTokens:
    """Revoke the user's API token of that name or, with no `token`, all of them."""
    return RevokedTokens(revoked=app.people.revoke_token(user, name, token))


@router.delete("/users/{name}")
def remove_user(name: str, app: Sourcebook, user: Caller, purge: bool = False) -> RemovedUser:
    """Delete the user with all of their data."""
    return RemovedUser(removed=name, **dict(app.erasing.user(user, name, purge)))


@router.get("/collections")
def list_collections(app: Sourcebook, user: Caller) -> list[CollectionInfo]:
    """The caller's own, then those that others share, which are named `OWNER/NAME`."""
    return app.library.collections(user, team=True)


@router.patch("/collections")
def change_collection(body: CollectionChange, app: Sourcebook, user: Caller) -> CollectionInfo:
    """Share one's own collection with the team, or end that."""
    return app.people.share_collection(user, body.name, body.shared)
