"""The documents of a collection: search, paging, the text as read, the original, changes."""

import math
from typing import Literal

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import CollectionInfo, DocumentFilter, DocumentInfo, User
from core.types.library import CORRECTABLE, LONGEST_CORRECTION, Correctable
from core.ui import deletion
from core.ui.ask.composer import ask_about
from core.ui.shell.markup import (
    button,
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
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    empty_state,
    errors_shown,
    notice,
    show,
)
from core.wording import counted

_PAGE_SIZE = 25
_TEXT_PAGE_SIZE = 40_000
_Order = Literal["newest", "name", "size", "date", "author"]
_ORDERS: dict[_Order, str] = {
    "newest": "Newest first",
    "name": "By name",
    "size": "Largest first",
    "date": "By date",
    "author": "By author",
}
_OPEN = "correcting"


def older_readers(user: User, collection: CollectionInfo) -> None:
    """Says so if they read any of the documents, unless those are being read again."""
    if not (count := collection.read_by_older_readers):
        return
    title = (
        f"{counted(count, 'document')} here {'was' if count == 1 else 'were'} read by older readers"
    )
    gain = "Today's are better at tables, figures and titles."
    if collection.shared_by:
        show(notice("info", f"{gain} Only its owner can have them read again.", title))
        return
    uploads = running_app().library.uploads(user, collection.name)
    if any(each.reread and each.state in ("waiting", "reading") for each in uploads):
        return
    again = button("sb-tool sb-outlined", icon("refresh"), "Read again", data_action="older")
    words = tag("p", "", f"{gain} Your answers and corrections stay."), again
    if clickable(notice("info", words, title), key="older-readers"):
        with errors_shown():
            running_app().library.start_reread(user, (), collection.name, older=True)
            st.rerun()


def document_list(user: User, collection: str, *, changeable: bool) -> None:
    library = running_app().library
    if not library.count(user, collection):
        lead = "Drop files or a folder above, then ask about them."
        lead = lead if changeable else "Its owner has not added any."
        show(empty_state("folder_open", "No documents yet", lead))
        return
    with st.container(horizontal=True):
        search = st.text_input(
            "Search documents",
            type="search",
            placeholder="Search by name, title, organisation or author",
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
        only = _filter()
    with errors_shown():
        _matches(user, collection, search, order, only, changeable)


def _filter() -> DocumentFilter:
    keys = {name: f"documents-{name}" for name in DocumentFilter.model_fields}
    active = sum(bool(st.session_state.get(key)) for key in keys.values())
    label = f"Filters ({active})" if active else "Filters"
    with st.popover(label, icon=":material/filter_list:", key="document-filters"):
        return DocumentFilter(
            title=st.text_input("Title contains", key=keys["title"]).strip(),
            author=st.text_input("Author contains", key=keys["author"]).strip(),
            since=st.text_input("Dated from", key=keys["since"], placeholder="2024-03-01").strip(),
            until=st.text_input("Dated up to", key=keys["until"], placeholder="2025").strip(),
        )


def _matches(
    user: User, collection: str, search: str, order: _Order, only: DocumentFilter, changeable: bool
) -> None:
    library = running_app().library
    total = library.count(user, collection, search, only)
    if not total:
        show(empty_state("search_off", "No document matches", "Try a shorter part of the name."))
        return
    rows = st.container()
    offset = _offset(total, _PAGE_SIZE, f"page-{collection}-{search}-{order}-{only}")
    documents = library.documents(
        user, collection, search=search, order=order, limit=_PAGE_SIZE, offset=offset, only=only
    )
    with rows:
        listing = tag("ul", "sb-list", (_row(document, changeable) for document in documents))
        click = clickable(_head(total, changeable), listing, key="documents")
    if click is None:
        correction_dialog(collection)
    elif click.action == "read":
        _read(click.value, collection)
    elif click.action == "ask":
        ask_about(user, collection, click.ticked)
    elif click.action == "correct":
        begin_correction(click.value, collection)
    elif click.action == "reread-all":
        _reread([], collection)
    elif click.action == "reread":
        if names := [click.value] if click.value else click.ticked:
            _reread(names, collection)
    elif click.action == "remove-all":
        _remove(library.names(user, collection, search, only), collection)
    elif names := [click.value] if click.value else click.ticked:
        _remove(names, collection)


def _reread(names: list[str], collection: str) -> None:
    user, library = require_user(), running_app().library
    _, begun = library.start_reread(user, names, collection)
    if len(begun.skipped) + begun.without_original < (
        len(names) or library.count(user, collection)
    ):
        st.rerun()
    st.toast(begun.skipped[0].reason if begun.skipped else "No original files are kept of these.")


def _offset(total: int, page_size: int, key: str) -> int:
    pages = math.ceil(total / page_size)
    return (st.pagination(pages, key=key) - 1) * page_size if pages > 1 else 0


def _head(total: int, changeable: bool) -> Markup:
    every = tag("input", type="checkbox", data_tick_all=True, aria_label="Select all on this page")
    changes = (
        button("sb-tool sb-if-ticked", icon("refresh"), "Read again", data_action="reread"),
        button("sb-tool sb-if-ticked", icon("delete"), "Remove selected", data_action="remove"),
        button("sb-tool sb-if-all-ticked", f"Remove all {total:,}", data_action="remove-all")
        if total > _PAGE_SIZE
        else None,
        button(
            "sb-tool sb-unless-ticked", icon("refresh"), "Read all again", data_action="reread-all"
        ),
    )
    return tag(
        "div",
        "sb-list-head",
        tag("h2", "sb-label", every, counted(total, "document")),
        button("sb-tool sb-if-ticked", icon("add_comment"), "Ask these", data_action="ask"),
        changes if changeable else None,
    )


def _row(document: DocumentInfo, changeable: bool) -> Markup:
    name = document.name
    facts = dotted(
        counted(document.passages, "passage"),
        file_size(document.size) if document.size else None,
        f"added {day(document.added_at)}",
        "read by older readers" if document.read_by_older_readers else None,
        "corrected" if document.corrected else None,
    )
    about = dotted(
        document.title if document.title != name else None, *document.beyond_title(), document.date
    )
    return tag(
        "li",
        "",
        tag("input", type="checkbox", value=name, aria_label=f"Select {name}"),
        tag(
            "div",
            "sb-grow",
            button("sb-name", name, data_action="read", data_value=name, title="The text as read"),
            tag("span", "sb-muted", about) if about else None,
            tag("span", "sb-muted", facts),
            (tag("span", "sb-state sb-warning", icon("warning"), n) for n in document.notices),
        ),
        tag("div", "sb-row-tools", _original(document), _changes(document) if changeable else None),
    )


def _changes(document: DocumentInfo) -> list[Markup]:
    name = document.name
    tools = (
        ("edit", f"Correct the title, organisation or period of {name}", "correct"),
        ("refresh", f"Read {name} again", "reread"),
        ("delete", f"Remove {name}", "remove"),
    )
    return [
        icon_button(symbol, label, data_action=action, data_value=name)
        for symbol, label, action in tools
        if action != "reread" or document.has_original
    ]


def _original(document: DocumentInfo) -> Markup | None:
    page = document.url if site_of(document.url) else None
    href = original_url(document.id) if document.has_original else page
    if href is None:
        return None
    label = f"Open the original of {document.name}"
    return new_tab_link("sb-tool", href, icon("open_in_new"), aria_label=label, title=label)


@dialog("Text as read", width="large")
def _read(name: str, collection: str) -> None:
    user = require_user()
    text = running_app().library.text(user, name, collection)
    body = st.container()
    start = _offset(len(text), _TEXT_PAGE_SIZE, f"text-page-{name}")
    part = text[start : start + _TEXT_PAGE_SIZE]
    with body:
        show(tag("h3", "sb-label", name), tag("div", "sb-text", part, tabindex=0, dir="auto"))


@dialog("Remove from the collection?")
def _remove(names: list[str], collection: str) -> None:
    if deletion.remove_documents(require_user(), names, collection):
        st.rerun()


def begin_correction(name: str, collection: str) -> None:
    st.session_state[_OPEN] = name, collection
    st.rerun()


def correction_dialog(collection: str) -> None:
    """The page runs again when embedding ends, which must not close the dialog as one types."""
    name, its_collection = st.session_state.get(_OPEN, ("", None))
    if its_collection == collection:
        _correct(name, collection)


def _close() -> None:
    st.session_state.pop(_OPEN, None)


@dialog("What is this document?", on_dismiss=_close)
def _correct(name: str, collection: str) -> None:
    user, library = require_user(), running_app().library
    document = library.document(user, name, collection)
    show(tag("p", "", tag("q", "", name)))
    with st.form(f"correct-{document.id}", border=False):
        typed = {
            field: st.text_input(
                field.capitalize(), getattr(document, field), max_chars=LONGEST_CORRECTION
            )
            for field in CORRECTABLE
        }
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            saved = confirmed("Save", st.form_submit_button)
            reset = bool(document.corrected) and st.form_submit_button("Use what was read")
    if saved or reset:
        wanted: dict[Correctable, str | None] = {
            field: None if reset else value
            for field, value in typed.items()
            if reset or value != getattr(document, field)
        }
        library.correct(user, name, wanted, collection)
        _close()
        st.rerun()
