"""A collection's embedding model, and how far its embedding has come."""

import time

import streamlit as st

from core.app import running_app
from core.types import CollectionInfo, User
from core.ui.shell.markup import dotted, tag, time_left
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown, notice, progress_bar, show
from core.wording import counted

_POLL_SECONDS = 1.5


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


@st.dialog("Embedding model")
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
    if st.button("Change the model", type="primary", disabled=model == info.embedding_model):
        with errors_shown():
            with st.spinner("Loading the model. The first time, it is downloaded."):
                indexing.change_model(user, collection, model or "")
            st.rerun()
