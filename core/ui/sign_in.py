"""The sign-in page: streamlit-authenticator's form, checked by our accounts."""

import streamlit as st
from streamlit_authenticator import Authenticate

from core.app import running_app
from core.ui.markup import tag
from core.ui.widgets import asset, errors_shown, notice, show

_send_ticket = st.components.v2.component(
    "sourcebook_ticket", js=asset("ticket.js"), isolate_styles=False
)


class _Form(Authenticate):  # type: ignore[misc]
    """The library's form alone. Its cookie is readable by scripts and outlives a sign-out."""

    def __init__(self) -> None:
        self.attrs = {"login_sleep_time": 0}
        self.cookie_controller = _NoCookie()
        self.authentication_controller = self.entered = _Entered()


class _NoCookie:
    def get_cookie(self) -> None:
        return None


class _Entered:
    """Takes the place of the library's password check, and keeps what was submitted."""

    credentials: tuple[str, str] | None = None

    def login(self, name: str, password: str, *_limits: object, **_options: object) -> bool:
        self.credentials = (name, password)
        return False


def sign_in_page() -> None:
    with st.container(key="sign-in"):
        st.image(asset("logo.svg"), width=48)
        lead = "Cited answers from the web and from your own documents."
        show(tag("header", "sb-heading", tag("h1", "", "Sourcebook"), tag("p", "", lead)))
        form = _Form()
        form.login(fields={"Form name": "Sign in", "Username": "Name", "Login": "Sign in"})
        if form.entered.credentials:
            _sign_in(*form.entered.credentials)
        st.caption(
            "The owner can leave the name empty. The password is the one printed in the terminal "
            "at start, or `ACCESS_PASSWORD`."
        )


def _sign_in(name: str, password: str) -> None:
    if not password:
        show(notice("error", "Enter your password."))
        return
    with errors_shown():
        ticket = running_app().accounts.sign_in(name, password, st.context.ip_address)
        _send_ticket(data={"ticket": ticket})
