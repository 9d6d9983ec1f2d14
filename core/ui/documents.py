"""The documents of a collection: search, paging, the text as read, the original, removal."""

import math
from typing import Literal

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import DocumentInfo, User
from core.ui.markup import (
    button,
    counted,
    day,
    dotted,
    file_size,
    icon,
    icon_button,
    new_tab_link,
    original_url,
    site_of,
    tag,
)
from core.ui.session import require_user
from core.ui.widgets import clickable, confirmed, empty_state, errors_shown, show

_PAGE_SIZE = 25
_TEXT_PAGE_SIZE = 40_000
_ORDERS: dict[Literal["newest", "name", "size"], str] = {
    "newest": "Newest first",
    "name": "By name",
    "size": "Largest first",
}


def document_list(user: User, collection: str) -> None:
    library = running_app().library
    if not library.count(user, collection):
        lead = "Drop PDF, Markdown, text or HTML files above, then ask about them."
        show(empty_state("folder_open", "No documents yet", lead))
        return
    with st.container(horizontal=True):
        search = st.text_input(
            "Search documents",
            type="search",
            placeholder="Search by name or title",
            label_visibility="collapsed",
            live=True,
        )
        order = st.selectbox(
            "Order",
            list(_ORDERS),
            format_func=_ORDERS.__getitem__,
            label_visibility="collapsed",
            filter_mode=None,
            width=160,
        )
    total = library.count(user, collection, search)
    if not total:
        show(empty_state("search_off", "No document matches", "Try a shorter part of the name."))
        return
    rows = st.container()
    offset = _offset(total, _PAGE_SIZE, f"page-{collection}-{search}-{order}")
    documents = library.documents(
        user, collection, search=search, order=order, limit=_PAGE_SIZE, offset=offset
    )
    with rows:
        click = clickable(_head(total), tag("ul", "sb-list", map(_row, documents)), key="documents")
    if click and click.action == "read":
        _read(click.value, collection)
    elif click and (names := [click.value] if click.value else click.ticked):
        _remove(names, collection)


def _offset(total: int, page_size: int, key: str) -> int:
    pages = math.ceil(total / page_size)
    return (st.pagination(pages, key=key) - 1) * page_size if pages > 1 else 0


def _head(total: int) -> Markup:
    every = tag("input", type="checkbox", data_tick_all=True, aria_label="Select all on this page")
    return tag(
        "div",
        "sb-list-head",
        tag("h2", "sb-label", every, counted(total, "document")),
        button("sb-tool sb-if-ticked", icon("delete"), "Remove selected", data_action="remove"),
    )


def _row(document: DocumentInfo) -> Markup:
    name = document.name
    facts = dotted(
        document.title if document.title != name else None,
        counted(document.passages, "passage"),
        file_size(document.size) if document.size else None,
        day(document.added_at),
    )
    return tag(
        "li",
        "",
        tag("input", type="checkbox", value=name, aria_label=f"Select {name}"),
        tag(
            "div",
            "sb-grow",
            button("sb-name", name, data_action="read", data_value=name, title="The text as read"),
            tag("span", "sb-muted", facts),
            (tag("span", "sb-state sb-warning", icon("warning"), n) for n in document.notices),
        ),
        _original(document),
        icon_button("delete", f"Remove {name}", data_action="remove", data_value=name),
    )


def _original(document: DocumentInfo) -> Markup | None:
    page = document.url if site_of(document.url) else None
    href = original_url(document.id) if document.has_original else page
    if href is None:
        return None
    label = f"Open the original of {document.name}"
    return new_tab_link("sb-tool", href, icon("open_in_new"), aria_label=label, title=label)


@st.dialog("Text as read", width="large")
def _read(name: str, collection: str) -> None:
    user = require_user()
    with errors_shown():
        text = running_app().library.text(user, name, collection)
        body = st.container()
        start = _offset(len(text), _TEXT_PAGE_SIZE, f"text-page-{name}")
        part = text[start : start + _TEXT_PAGE_SIZE]
        with body:
            show(tag("h3", "sb-label", name), tag("div", "sb-text", part, tabindex=0, dir="auto"))


@st.dialog("Remove from the collection?")
def _remove(names: list[str], collection: str) -> None:
    user = require_user()
    what = tag("q", "", names[0]) if len(names) == 1 else counted(len(names), "document")
    show(tag("p", "", what, " will be removed. Earlier answers keep the passages they cited."))
    if confirmed("Remove"):
        with errors_shown():
            running_app().library.remove(user, names, collection)
            st.rerun()
