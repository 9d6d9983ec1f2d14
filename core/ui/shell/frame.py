"""What surrounds every page: styles, scripts, and the sidebar or else the sign-in form."""

from collections.abc import Callable

import streamlit as st

from core.app import running_app
from core.types import User
from core.ui.shell.account_forms import sign_in_form
from core.ui.shell.markup import button, icon, tag
from core.ui.shell.navigation import menu
from core.ui.shell.widgets import asset, errors_shown, notice, show

_LOGO = asset("logo.svg")
# Later sheets build on base.css.
_SHEETS = (
    *("base", "answer", "tables", "marks", "lists", "research", "explain", "profile", "evaluation"),
    *("digests", "usage", "people"),
)
_STYLES = "".join(asset(f"{name}.css") for name in _SHEETS)
_page_script = st.components.v2.component(
    "sourcebook_page",
    js="".join(asset(f"{name}.js") for name in ("pdf", "folders", "claims", "session", "page")),
    isolate_styles=False,
)
_send_ticket = st.components.v2.component(
    "sourcebook_ticket", js=asset("ticket.js"), isolate_styles=False
)


def dress(title: str) -> None:
    st.set_page_config(
        page_title=f"{title} · Sourcebook",
        page_icon=_LOGO,
        initial_sidebar_state="auto",
        # The menu, which holds the choice of theme, is shown only when it has an item of ours.
        menu_items={"About": "**Sourcebook**: cited answers from the web and your own documents."},
    )
    st.html(f"<style>{_STYLES}</style>")
    _page_script(key="page-script")


def sidebar(user: User, thread_list: Callable[[], None]) -> None:
    st.logo(_LOGO, size="large")
    with st.sidebar:
        menu(user, running_app().chat.new_thread_id())
        thread_list()
        with st.container(key="account"):
            words = tag("span", "", "Sign out", aria_live="polite")
            sign_out = button("sb-tool", icon("logout"), words, data_sign_out=True)
            name = tag("span", "", icon("account_circle"), tag("span", "sb-who", user.name))
            show(tag("div", "sb-account", name, sign_out, data_signed_in=user.name))


def sign_in_page() -> None:
    with st.container(key="sign-in"):
        st.image(_LOGO, width=48)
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
