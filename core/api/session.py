"""The routes that need no sign-in: health, and setting and clearing the cookie."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from core.api.common import Body, Sourcebook, wait_for
from core.errors import Unavailable

open_router = APIRouter(tags=["open"])


class Ticket(Body):
    ticket: str


class SignedIn(BaseModel):
    user: str | None


@open_router.head("/healthz", include_in_schema=False)
@open_router.get("/healthz")
async def health(app: Sourcebook) -> dict[str, str]:
    """200 when ready to answer."""
    if not await wait_for(app.healthy):
        raise Unavailable("Sourcebook is not ready to answer.")
    return {"status": "ok"}


@open_router.get("/auth/session")
def read_session(app: Sourcebook, request: Request, response: Response) -> SignedIn:
    """Whom the cookie signs in, if anyone. Open pages ask, and close when their session ends."""
    user = app.accounts.user_for_cookie(request.cookies.get(app.accounts.cookie_name))
    response.headers["Cache-Control"] = "no-store"
    return SignedIn(user=user.name if user else None)


@open_router.post("/auth/session", status_code=204)
def open_session(body: Ticket, app: Sourcebook, request: Request, response: Response) -> None:
    """Trade the sign-in page's one-time ticket for the session cookie."""
    cookie = app.accounts.open_session(body.ticket)
    app.accounts.sign_out(request.cookies.get(app.accounts.cookie_name))
    response.set_cookie(
        app.accounts.cookie_name,
        cookie,
        max_age=int(app.accounts.session_lifetime.total_seconds()),
        httponly=True,
        samesite="lax",
        # Behind a proxy only the browser's Origin shows that it came by HTTPS.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
    )


@open_router.post("/auth/sign-out", status_code=204)
def sign_out(app: Sourcebook, request: Request, response: Response) -> None:
    app.accounts.sign_out(request.cookies.get(app.accounts.cookie_name))
    response.delete_cookie(app.accounts.cookie_name, httponly=True, samesite="lax")
