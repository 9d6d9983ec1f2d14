"""Moving between the page's views, and the widgets that several of them use."""

import math
from collections.abc import Sequence
from typing import NoReturn
from urllib.parse import parse_qsl, urlencode

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.types.evaluation import Metric
from core.ui.evaluation import words
from core.ui.evaluation.charts import Chart
from core.ui.shell.markup import Child, tag
from core.ui.shell.widgets import Click, clickable, section, show

_TABS = {"results": "Results", "new": "New run", "cases": "Test cases", "history": "History"}
_PAGE_SIZE = 10


def heading(title: str, lead: str = "") -> None:
    show(tag("div", "sb-eval-heading", section(title, lead)))


def chart_section(title: str, lead: str, chart: Chart | None) -> None:
    if chart is not None:
        heading(title, lead)
        st.altair_chart(chart, width="stretch")


def metric_picker(metrics: Sequence[Metric], first: str, key: str) -> Metric:
    by_name = {metric.name: metric for metric in metrics}
    names = sorted(by_name, key=lambda name: name != first)
    name = st.selectbox(
        "Figure",
        names,
        format_func=lambda name: by_name[name].label,
        key=key,
        filter_mode=None,
        width=320,
        persist_state="session",
    )
    return by_name[name]


def library_picker(user: User) -> str | None:
    """A collection's name, or None for the fictional library. The address holds it."""
    names = ["", *(info.name for info in running_app().library.collections(user))]
    current = st.query_params.get("collection", "")
    current = current if current in names else ""
    chosen = st.selectbox(
        "Collection",
        names,
        names.index(current),
        format_func=lambda name: name or words.FICTIONAL,
        key=f"evaluation-library-from-{current}",
    )
    if chosen != current:
        st.query_params["collection"] = chosen
        st.rerun()
    return chosen or None


def page_of(total: int, key: str) -> slice:
    pages = math.ceil(total / _PAGE_SIZE)
    page = st.pagination(pages, key=f"{key}-of-{pages}") if pages > 1 else 1
    return slice((page - 1) * _PAGE_SIZE, page * _PAGE_SIZE)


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
