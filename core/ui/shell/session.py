"""Who is signed in. Every page, fragment and dialog asks again each time it runs."""

import streamlit as st

from core.app import running_app
from core.types import User
from core.ui.shell import navigation


def session_cookie() -> str | None:
    return st.context.cookies.get(running_app().accounts.cookie_name)


def signed_in_user() -> User | None:
    user = running_app().accounts.user_for_cookie(session_cookie())
    # A page that reconnects keeps its state, but may bring the cookie of whoever signed in since.
    if user and st.session_state.setdefault("state-of", user.id) != user.id:
        st.session_state.clear()
        st.rerun()
    return user


def require_user() -> User:
    """The user; with none, the run starts again from Home.py, which shows the sign-in form."""
    navigation.insist_on_home_script()
    user = signed_in_user()
    if user is None:
        st.rerun()
    return user
