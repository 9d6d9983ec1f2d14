"""What surrounds every page: styles, scripts and the sidebar."""

from collections.abc import Callable

import streamlit as st

from core.app import running_app
from core.types import User
from core.ui.shell.markup import button, icon, tag
from core.ui.shell.navigation import menu
from core.ui.shell.widgets import asset, show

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
