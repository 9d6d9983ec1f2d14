"""The sign-in page: streamlit-authenticator's form, checked by our accounts."""

import streamlit as st

from core.app import running_app
from core.ui.shell.account_forms import sign_in_form
from core.ui.shell.markup import tag
from core.ui.shell.widgets import asset, errors_shown, notice, show

_send_ticket = st.components.v2.component(
    "sourcebook_ticket", js=asset("ticket.js"), isolate_styles=False
)


def sign_in_page() -> None:
    with st.container(key="sign-in"):
        st.image(asset("logo.svg"), width=48)
        lead = "Cited answers from the web and from your own documents."
        show(tag("header", "sb-heading", tag("h1", "", "Sourcebook"), tag("p", "", lead)))
        if entered := sign_in_form():
            _sign_in(*entered)
        st.caption(
            "The owner can leave the name empty, and uses the password printed in the terminal "
            "at start, or `ACCESS_PASSWORD`. Anyone else gets theirs from the owner."
        )


def _sign_in(name: str, password: str) -> None:
    if not password:
        show(notice("error", "Enter your password."))
        return
    with errors_shown():
        ticket = running_app().accounts.sign_in(name, password, st.context.ip_address)
        _send_ticket(data={"ticket": ticket})
