"""The question box, with the choices that go with a question."""

import re
from typing import cast

import streamlit as st

from core.app import running_app
from core.types import (
    DEFAULT_COLLECTION,
    CollectionInfo,
    Question,
    Recency,
    ResearchQuestion,
    Scope,
    Thread,
    User,
    WebFilters,
)
from core.ui.asking import send, show_refusal, take_refusal
from core.ui.navigation import open_thread
from core.wording import counted

_MOST_OFFERED = 5000
_SCOPES: dict[Scope, str] = {"documents": "Documents", "web": "Web", "both": "Both"}
_RECENCY: dict[str, str] = {
    "any": "Any time",
    "day": "Past day",
    "week": "Past week",
    "month": "Past month",
    "year": "Past year",
}


def composer(
    user: User, thread_id: str, thread: Thread | None, *, research: bool = False
) -> Question:
    """Draw the choices and the box at the foot of the page, and return the choices."""
    refusal = take_refusal(thread_id)
    with st.bottom:
        if refusal:
            show_refusal(refusal)
        with st.container(key="composer"):
            offered = running_app().library.collections(user, team=True)
            options = _options(user, thread_id, thread, offered)
            if research:
                options = ResearchQuestion(**dict(options) | {"suggest": False})
            prompt = "Ask a follow-up" if thread else "Ask a question"
            text = refusal.text if refusal else ""
            prompt = "Ask a research question" if research else prompt
            # Attached files join the collection, which only its owner may change.
            own = any(info.name == options.collection and not info.shared_by for info in offered)
            _question_box(user, options, prompt, text, takes_files=own)
    return options


def _options(
    user: User, thread_id: str, thread: Thread | None, offered: list[CollectionInfo]
) -> Question:
    """The row of choices, as a question that lacks only its text."""
    app = running_app()
    row = st.container(horizontal=True, wrap=False, vertical_alignment="center", key="options")
    scope_slot = row.container(width="content")
    with row:
        collection = _collection(offered, thread_id, thread)
        with scope_slot:
            scope = _scope(user, thread_id, thread, collection)
        documents = [] if scope == "web" else _documents(user, thread_id, collection)
        web = WebFilters() if scope == "documents" else _web_filters(thread_id)
        model = _model(app.chat.models())
        strict, second_opinion = _checks() if model else (None, None)
    if scope != "documents" and app.settings().search_provider == "off":
        remedy = "Turn it on in Settings" if user.is_owner else "Ask the owner to turn it on"
        st.caption(f"Web search is off. {remedy}, or add documents and ask those.")
    if thread and scope != "web" and all(info.name != thread.collection for info in offered):
        st.caption("This thread's collection was deleted or unshared. A follow-up asks another.")
    return Question(
        text="",
        thread_id=thread_id,
        scope=scope,
        collection=collection,
        documents=documents,
        model=model,
        web=web,
        strict=strict,
        second_opinion=second_opinion,
        suggest=True,
    )


def ask_about(collection: str, names: list[str]) -> None:
    """Open a new thread that is limited to these documents."""
    thread_id = running_app().chat.new_thread_id()
    keep_documents(thread_id, collection, names)
    open_thread(thread_id)


def keep_documents(thread_id: str, collection: str, names: list[str]) -> None:
    st.session_state[f"chosen-{thread_id}"] = (collection, names)


def _question_box(
    user: User, options: Question, prompt: str, text: str, *, takes_files: bool
) -> None:
    """`text` puts a question that could not be sent back into the box."""
    key = f"question-{options.thread_id}"
    if text:
        st.session_state[key] = text
    if takes_files:
        entry = st.chat_input(prompt, key=key, accept_file="multiple")
        typed, attached = (entry.text, entry.files) if entry else (None, [])
    else:
        typed, attached = st.chat_input(prompt, key=key), []
    if typed is None:
        return
    files = [(file.name, file.getvalue()) for file in attached]
    # A file sent on its own is most often a request to be told what is in it.
    asked = typed.strip() or ("Summarise this document." if files else "")
    send(user, options.model_copy(update={"text": asked}), files)


def _collection(found: list[CollectionInfo], thread_id: str, thread: Thread | None) -> str:
    names = [collection.name for collection in found]
    if len(names) < 2:
        return names[0] if names else DEFAULT_COLLECTION
    preferred = [thread.collection] if thread else []
    preferred += st.session_state.get(f"chosen-{thread_id}", ())[:1]
    preferred += [collection.name for collection in found if collection.documents]
    start = next((name for name in preferred if name in names), names[0])
    return st.selectbox(
        "Collection",
        names,
        names.index(start),
        key=f"collection-{thread_id}",
        label_visibility="collapsed",
        icon=":material/folder_open:",
        filter_mode=None,
        width=185 if any(info.shared_by for info in found) else 145,
    )


def _scope(user: User, thread_id: str, thread: Thread | None, collection: str) -> Scope:
    chat = running_app().chat
    usual = thread.scope if thread else chat.default_scope(user, collection)
    # The key holds the stored scope, so that a change made elsewhere resets the control.
    chosen = st.segmented_control(
        "Search in",
        list(_SCOPES),
        default=usual,
        required=True,
        format_func=_SCOPES.__getitem__,
        key=f"scope-{thread_id}-{usual}-{bool(thread)}",
        # Until there is a thread to keep the choice, it has to outlast a visit to the plan.
        persist_state=None if thread else "session",
        label_visibility="collapsed",
        wrap=False,
    )
    if thread and chosen != thread.scope:
        chat.set_scope(user, thread_id, chosen)
        st.rerun()
    return chosen


def _documents(user: User, thread_id: str, collection: str) -> list[str]:
    library = running_app().library
    key, kept = f"only-these-{thread_id}-{collection}", f"chosen-{thread_id}"
    # Kept apart from the widget, whose state is dropped whenever it is not drawn.
    within, names = st.session_state.get(kept, (collection, []))
    names = st.session_state.get(key, names if within == collection else [])
    offered = sorted({*library.names(user, collection, limit=_MOST_OFFERED), *names}, key=str.lower)
    if len(offered) < 2 and not names:
        return []
    st.session_state[key] = names
    label = counted(len(names), "document") if names else "All documents"
    with st.popover(label, icon=":material/description:", key="chosen-documents", size="medium"):
        chosen = st.multiselect(
            "Ask only these documents",
            offered,
            key=key,
            placeholder="All documents",
            filter_mode="contains",
            width=320,
        )
    st.session_state[kept] = (collection, chosen)
    return chosen


def _model(models: list[str]) -> str | None:
    if not models:
        return None
    return st.selectbox(
        "Model",
        models,
        key="model",
        label_visibility="collapsed",
        icon=":material/neurology:",
        filter_mode=None,
        width=200,
        persist_state="session",
    )


def _checks() -> tuple[bool, bool]:
    usual = running_app().settings().check_strict
    # The key holds the saved default, so that a change in Settings resets the toggle.
    key = f"strict-{usual}"
    label = "Strict" if st.session_state.get(key, usual) else "Checks"
    with st.popover(label, icon=":material/fact_check:", key="checks", size="medium"):
        strict = st.toggle("Strict mode", usual, key=key, persist_state="session")
        st.caption("Withholds claims that do not pass. The text waits for the check.", width=280)
        second_opinion = second_opinion_toggle("ask")
        st.caption("Asks the strong model about close calls, at one call each.", width=280)
    return strict, second_opinion


def second_opinion_toggle(page: str) -> bool:
    usual = running_app().settings().check_second_opinion
    key = f"second-opinion-{page}-{usual}"
    return st.toggle("Second opinion", usual, key=key, persist_state="session")


def _web_filters(thread_id: str) -> WebFilters:
    keys = {name: f"{name}-{thread_id}" for name in ("only", "never", "recency", "images")}
    active = sum(st.session_state.get(key) not in (None, "", "any", False) for key in keys.values())
    label = f"Filters ({active})" if active else "Filters"
    with st.popover(label, icon=":material/filter_list:", key="web-filters", size="medium"):
        only = _domains("Only these sites", keys["only"], "python.org, wikipedia.org")
        never = _domains("Never these sites", keys["never"], "example.com")
        recency = st.selectbox(
            "Published",
            list(_RECENCY),
            format_func=_RECENCY.__getitem__,
            key=keys["recency"],
            filter_mode=None,
            persist_state="session",
        )
        images = st.toggle(
            "Show images",
            key=keys["images"],
            help="With Tavily. Your browser loads each image from the site that holds it.",
            persist_state="session",
        )
    return WebFilters(
        domains=only,
        exclude_domains=never,
        recency=None if recency == "any" else cast(Recency, recency),
        images=images,
    )


def _domains(label: str, key: str, example: str) -> list[str]:
    typed = st.text_input(label, key=key, placeholder=example, persist_state="session")
    return re.findall(r"[^\s,;]+", typed or "")
