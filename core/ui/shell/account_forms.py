"""streamlit-authenticator's forms. Each returns what was submitted, for our accounts to check."""

from dataclasses import dataclass

import streamlit as st
from streamlit_authenticator import Authenticate

from core.app.accounts import SHORTEST_PASSWORD
from core.errors import BadInput


@dataclass(frozen=True)
class NewUser:
    name: str
    full_name: str
    password: str


class _Forms(Authenticate):  # type: ignore[misc]
    """The library's forms alone. Its cookie is readable by scripts and outlives a sign-out."""

    def __init__(self) -> None:
        self.attrs: dict[str, object] = {"login_sleep_time": 0, "password_instructions": None}
        self.cookie_controller = _NoCookie()
        self.authentication_controller = self.entered = _Entered()


class _NoCookie:
    def get_cookie(self) -> None:
        return None


class _Entered:
    """Takes the place of the library's checks and storage, and keeps the fields in their order."""

    fields: tuple[str, ...] = ()

    def login(self, *fields: str, **_options: object) -> bool:
        self.fields = fields
        return False

    register_user = reset_password = login


def sign_in_form() -> tuple[str, str] | None:
    """The name and the password."""
    forms = _Forms()
    forms.login(fields={"Form name": "Sign in", "Username": "Name", "Login": "Sign in"})
    return (fields[0], fields[1]) if (fields := forms.entered.fields) else None


def new_user_form(key: str) -> NewUser | None:
    forms = _Forms()
    labels = {
        "Form name": "Add a user",
        "First name": "First name (optional)",
        "Last name": "Last name (optional)",
        "Email": "Name to sign in with",
        "Password": f"Password ({SHORTEST_PASSWORD} characters or more)",
        "Register": "Add user",
    }
    with st.container(key="new-user-form"):
        forms.register_user(
            fields=labels, captcha=False, merge_username_email=True, password_hint=False, key=key
        )
    if not forms.entered.fields:
        return None
    first, last, _, name, password, repeated = forms.entered.fields[:6]
    return NewUser(name, f"{first} {last}", _repeated(password, repeated))


def change_password_form(key: str) -> tuple[str, str] | None:
    """The current password and the new one."""
    forms = _Forms()
    forms.attrs["password_instructions"] = "Spaces at either end are dropped."
    labels = {
        "Form name": "Change your password",
        "New password": f"New password ({SHORTEST_PASSWORD} characters or more)",
        "Reset": "Change password",
    }
    # The library draws this form only while the flag is set, and the sign-in form only while not.
    st.session_state["authentication_status"] = True
    try:
        with st.container(key="password-form"):
            forms.reset_password("", fields=labels, key=key)
    finally:
        del st.session_state["authentication_status"]
    if not forms.entered.fields:
        return None
    _, current, new, repeated = forms.entered.fields[:4]
    return current, _repeated(new, repeated)


def _repeated(password: str, again: str) -> str:
    if password != again:
        raise BadInput("The password and its repetition differ.")
    return password
