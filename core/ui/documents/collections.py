"""Choosing, making, sharing and deleting collections, and their embedding."""

import time
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import DEFAULT_COLLECTION, CollectionInfo, User
from core.ui import deletion
from core.ui.shell.markup import dotted, tag, time_left
from core.ui.shell.navigation import DOCUMENTS, HOME
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    errors_shown,
    notice,
    progress_bar,
    section,
    show,
)
from core.wording import counted

_POLL_SECONDS = 1.5


def collection_picker(user: User) -> CollectionInfo:
    """The chosen collection. The address holds it, so that it survives a refresh."""
    found = {info.name: info for info in running_app().library.collections(user, team=True)}
    names, asked = list(found), st.query_params.get("collection", DEFAULT_COLLECTION)
    current = found.get(asked, found[DEFAULT_COLLECTION])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Collection",
            names,
            names.index(current.name),
            key=f"collection-from-{current.name}",
            icon=":material/folder_open:",
        )
        if st.button("New collection", icon=":material/create_new_folder:"):
            _create()
        if not current.shared_by:
            _owners_tools(current)
    if chosen != current.name:
        st.query_params["collection"] = chosen
        st.rerun()
    if current.shared_by:
        show(notice("info", f"Shared by {current.shared_by}. You can read it and ask about it."))
    elif current.shared:
        show(notice("info", f"Everyone on the team can read this, as {user.name}/{current.name}."))
    return current


def way_to_documents(user: User) -> None:
    """For a question page, while there is no document to ask about."""
    if not any(info.documents for info in running_app().library.collections(user, team=True)):
        with st.container(horizontal=True, horizontal_alignment="center"):
            st.page_link(DOCUMENTS, label="Add documents", icon=":material/upload_file:")
            st.page_link(HOME, label="Start with a sample", icon=":material/library_books:")


def shared_with(user: User) -> None:
    """Links to the collections that others share, if there are any."""
    found = running_app().library.collections(user, team=True)
    if rows := [_shared_row(info) for info in found if info.shared_by]:
        listing = tag("ul", "sb-list", rows, aria_label="Shared with you")
        head = tag("div", "sb-list-head sb-jobs-head", section("Shared with you"))
        if click := clickable(head, listing, key="shared-collections"):
            st.switch_page(DOCUMENTS, query_params={"collection": click.value})


def _shared_row(info: CollectionInfo) -> Markup:
    address = f"/documents?{urlencode({'collection': info.name})}"
    link = tag("a", "sb-name", info.name, href=address, data_action="open", data_value=info.name)
    size = tag("span", "sb-muted", counted(info.documents, "document"))
    return tag("li", "", tag("div", "sb-grow sb-job", link, size))


def _owners_tools(collection: CollectionInfo) -> None:
    name = collection.name
    if st.button("Unshare" if collection.shared else "Share", icon=":material/group:"):
        (_unshare if collection.shared else _share)(name)
    if st.button("Embedding", icon=":material/tune:"):
        embedding_settings(name)
    if name != DEFAULT_COLLECTION and st.button("Delete", icon=":material/delete:"):
        _delete(name)


@dialog("Share with the team?")
def _share(name: str) -> None:
    effect = (
        " will be open to everyone who can sign in. They can search it, ask about it and open its "
        "files, those you add later included. Only you can change it. Your threads stay private."
    )
    _set_shared(name, effect, "Share", shared=True)


@dialog("Stop sharing?")
def _unshare(name: str) -> None:
    effect = " becomes private at once. The team's earlier answers keep the passages they cited."
    _set_shared(name, effect, "Unshare", shared=False)


def _set_shared(name: str, effect: str, verb: str, *, shared: bool) -> None:
    user = require_user()
    show(tag("p", "", tag("q", "", name), effect))
    if confirmed(verb):
        with errors_shown():
            running_app().people.share_collection(user, name, shared)
            st.rerun()


@dialog("New collection")
def _create() -> None:
    user = require_user()
    with st.form("new-collection", border=False):
        name = st.text_input("Name").strip()
        if confirmed("Create", st.form_submit_button):
            running_app().library.create_collection(user, name)
            st.query_params["collection"] = name
            st.rerun()


@dialog("Delete collection?")
def _delete(name: str) -> None:
    if deletion.delete_collection(require_user(), name):
        st.query_params.pop("collection", None)
        st.rerun()


def embedding_state(user: User, collection: str) -> None:
    info = _info(user, collection)
    if advice := running_app().indexing.advice(user, collection):
        show(notice("info", f"{advice} The model can be changed under Embedding."))
    if info and info.embedded < info.passages:
        _watch(collection)
    else:
        st.session_state.pop(f"embedding-{collection}", None)


def embedding_progress(user: User, collection: str) -> bool:
    """Show the progress, if there is any to show."""
    info, key = _info(user, collection), f"embedding-{collection}"
    if info is None or info.embedded >= info.passages:
        return False
    now = time.monotonic()
    since, first = st.session_state.get(key, (now, info.embedded))
    # Until the count moves, the embedder may be loading or waiting its turn.
    if info.embedded <= first:
        since, first = st.session_state[key] = now, info.embedded
    st.session_state.setdefault(key, (since, first))
    done = info.embedded - first
    left = (now - since) / done * (info.passages - info.embedded) if done else None
    count = f"{info.embedded:,} of {counted(info.passages, 'passage')} embedded"
    words = tag(
        "div",
        "",
        "Search by meaning follows as they are embedded.",
        progress_bar(info.embedded, info.passages, "Passages embedded"),
        tag("span", "sb-muted", dotted(count, time_left(left))),
    )
    show(notice("info", words, "Added documents are searchable by keyword now"))
    return True


def _info(user: User, collection: str) -> CollectionInfo | None:
    found = running_app().library.collections(user)
    return next((info for info in found if info.name == collection), None)


@st.fragment(run_every=_POLL_SECONDS)
def _watch(collection: str) -> None:
    if not embedding_progress(require_user(), collection):
        st.rerun()


@dialog("Embedding model")
def embedding_settings(collection: str) -> None:
    user, indexing = require_user(), running_app().indexing
    if (info := _info(user, collection)) is None:
        st.rerun()
    labels = {choice.name: choice.label for choice in indexing.models()}
    labels.setdefault(info.embedding_model, info.embedding_model)
    facts = dotted(
        counted(info.documents, "document"),
        f"{counted(info.passages, 'passage')} of up to {info.chunk_size:,} characters",
        "" if info.search_method == "fusion" else f"searched by {info.search_method}",
        "searches reranked" * info.rerank_searches,
        "answers not reranked" * (not info.rerank_answers),
        "citation repair off" * (not info.repair_citations),
    )
    show(tag("p", "", tag("q", "", collection)), tag("p", "sb-muted", facts))
    if advice := indexing.advice(user, collection):
        show(notice("info", advice))
    model = st.selectbox(
        "Model",
        list(labels),
        list(labels).index(info.embedding_model),
        format_func=lambda name: labels.get(name, name),
        accept_new_options=user.is_owner,
    )
    st.caption(
        "Choose one, or type the name of another. "
        * user.is_owner
        + "A change embeds every passage again; until then they are found by keyword. "
        "A hosted model is sent their text."
    )
    if confirmed("Change the model", disabled=model == info.embedding_model):
        with st.spinner("Loading the model. The first time, it is downloaded."):
            indexing.change_model(user, collection, model or "")
        st.rerun()
