"""Who is signed in. Every page, fragment and dialog asks again each time it runs."""

import streamlit as st

from core.app import running_app
from core.types import User
from core.ui import navigation


def signed_in_user() -> User | None:
    accounts = running_app().accounts
    cookie = st.context.cookies.get(accounts.cookie_name)
    return accounts.user_for_cookie(cookie) if cookie else None


def require_user() -> User:
    """The user; with none, the run starts again from Home.py, which shows the sign-in form."""
    navigation.insist_on_home_script()
    user = signed_in_user()
    if user is None:
        st.rerun()
    return user
