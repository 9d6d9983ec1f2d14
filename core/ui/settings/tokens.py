"""Bearer tokens for the HTTP API."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.ui.answer.turn import copy_button
from core.ui.shell.markup import button, day, join, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, confirmed, errors_shown, notice, show


def shown_once(secret: str) -> Markup:
    text = join(tag("code", "sb-secret", secret), copy_button(secret, "Copy", "Copy it"))
    return notice("success", text, "Copy it now: it will not be shown again")


def token_manager(user: User) -> None:
    accounts = running_app().accounts
    with (
        st.form("new-token", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Token name", placeholder="What will use it")
        create = st.form_submit_button("Create token", type="primary")
    with st.container(), errors_shown():
        if create:
            show(shown_once(accounts.create_token(user, name)))
    rows = [
        tag(
            "li",
            "",
            tag(
                "div",
                "sb-grow",
                tag("span", "sb-name", info.name),
                tag("span", "sb-muted", f"Created {day(info.created_at)}"),
            ),
            button("sb-tool sb-outlined", "Revoke", data_action="revoke", data_value=info.name),
        )
        for info in accounts.tokens(user)
    ]
    listing = tag("ul", "sb-list", rows) if rows else tag("p", "sb-muted", "No tokens yet.")
    if click := clickable(listing, key="tokens"):
        _revoke(click.value)


@st.dialog("Revoke token?")
def _revoke(name: str) -> None:
    user = require_user()
    show(tag("p", "", "Whatever uses ", tag("q", "", name), " will be refused from now on."))
    if confirmed("Revoke"):
        with errors_shown():
            running_app().accounts.revoke_token(user, name)
            st.rerun()
