"""Moving between the page's views."""

from typing import NoReturn
from urllib.parse import parse_qsl, urlencode

import streamlit as st
from markupsafe import Markup

from core.ui.shell.markup import Child, tag
from core.ui.shell.widgets import Click, clickable

_TABS = {"results": "Results", "new": "New run", "cases": "Test cases", "history": "History"}


def go(**place: str | int) -> NoReturn:
    st.query_params.from_dict({name: str(value) for name, value in place.items()})
    st.rerun()


def link(classes: str, *children: Child, current: bool = False, **place: str | int) -> Markup:
    """A link to another view, for use inside `navigable`."""
    query = urlencode(place)
    return tag(
        "a",
        classes,
        *children,
        href=f"?{query}",
        data_action="go",
        data_value=query,
        aria_current="page" if current else None,
    )


def navigable(*children: Child, key: str) -> Click | None:
    """As `clickable`, but it follows links itself."""
    click = clickable(*children, key=f"evaluation-{key}")
    if click and click.action == "go":
        go(**dict(parse_qsl(click.value)))
    return click


def tabs() -> str:
    """Show the tabs, and return the open one."""
    view = st.query_params.get("view", "")
    view = view if view in _TABS else "results"
    links = (link("", title, current=name == view, view=name) for name, title in _TABS.items())
    navigable(tag("nav", "sb-eval-tabs", links, aria_label="Evaluation"), key="tabs")
    return view
