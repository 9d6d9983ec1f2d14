"""The question box, with the choices that go with a question."""

from contextlib import suppress

import streamlit as st

from core.app import running_app
from core.errors import SourcebookError
from core.types import DEFAULT_COLLECTION, Depth, Question, ResearchQuestion, User
from core.types.limits import Choices, Limits
from core.ui.ask.asking import Refusal, send, show_refusal, take_refusal
from core.ui.ask.choices import Picker
from core.ui.shell.navigation import open_thread
from core.ui.shell.widgets import notice, show

_MOST_NAMES = 10


def composer(
    user: User, thread_id: str, *, begun: bool, research: ResearchQuestion | None = None
) -> Question:
    """Draw the choices and the box at the foot of the page, and return the choices."""
    refusal = take_refusal(thread_id)
    with st.bottom:
        _ask_about_new_versions(user, thread_id)
        if refusal:
            show_refusal(refusal)
        with st.container(key="composer"):
            picker = Picker(user, thread_id, begun=begun)
            options = research or Question(text="", suggest=True)
            with st.container(horizontal=True, vertical_alignment="center", key="options"):
                picker.controls()
                options.model = _model(running_app().chat.models())
                if options.model:
                    options.depth, options.strict, options.second_opinion = _manner(bool(research))
            picker.remarks()
            options = picker.applied_to(options)
            prompt = "Ask a follow-up" if begun else "Ask a question"
            prompt = "Ask a research question" if research else prompt
            prompt = "Ask it of every document" if research and research.table else prompt
            text = refusal.text if refusal else ""
            # Attached files join the collection, which only its owner may change.
            _question_box(user, options, prompt, text, takes_files=picker.owns_collection)
    return options


def ask_about_taken(names: list[str], note: str = "") -> str | None:
    """Returns "replace", "keep" or "cancel", once one is pressed."""
    title = "This name is taken" if len(names) == 1 else f"{len(names)} names are taken"
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    show(notice("warning", f"{', '.join(names[:_MOST_NAMES])}{more}. {note}", title))
    with st.container(horizontal=True):
        pressed = {
            "replace": st.button("Replace", type="primary"),
            "keep": st.button("Keep both"),
            "cancel": st.button("Cancel", type="tertiary"),
        }
    return next((choice for choice, was in pressed.items() if was), None)


def ask_about(user: User, collection: str, names: list[str]) -> None:
    """Open a new thread that is limited to these documents."""
    chat = running_app().chat
    thread_id, limits = chat.new_thread_id(), Limits(documents=names)
    chat.choose(user, thread_id, Choices(scope="documents", collection=collection, limits=limits))
    open_thread(thread_id)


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
    question = options.model_copy(update={"text": typed.strip()})
    # A file sent on its own is most often a request to be told what is in it, and in it alone.
    if files and not question.text:
        question.text, question.documents = "Summarise this document.", []
    # A question that waited for a choice gives way to this one.
    st.session_state.pop(f"unsent-{question.thread_id}", None)
    # Sending meets the same fault, and gives the question back.
    with suppress(SourcebookError):
        collection = question.collection or DEFAULT_COLLECTION
        if files and (taken := running_app().library.taken_names(user, files, collection)):
            st.session_state[f"unsent-{question.thread_id}"] = question, files, taken
            st.rerun()
    send(user, question, files)


def _ask_about_new_versions(user: User, thread_id: str) -> None:
    if not (unsent := st.session_state.get(key := f"unsent-{thread_id}")):
        return
    question, files, taken = unsent
    if choice := ask_about_taken(taken, f"“{question.text}” is sent once you choose."):
        del st.session_state[key]
        if choice == "cancel":
            st.session_state[f"refusal-{thread_id}"] = Refusal(question.text, "")
            st.rerun()
        send(user, question, files, replace=choice == "replace")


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


def _manner(research: bool) -> tuple[Depth, bool, bool]:
    """The depth, strict mode and second opinions. The button names what is not as usual."""
    usual = running_app().settings().check_strict
    # The key holds the saved default, so that a change in Settings resets the toggle.
    key = f"strict-{usual}"
    quick = not research and st.session_state.get("quick", False)
    on = ["quick"] * quick + ["strict"] * st.session_state.get(key, usual)
    label = ", ".join(on).capitalize() or "Options"
    with st.popover(label, icon=":material/tune:", key="manner", size="medium"):
        if not research:
            quick = st.toggle("Quick answer", key="quick", persist_state="session")
            st.caption("One search and few passages. Cheaper, and misses more.", width=280)
        strict = st.toggle("Strict mode", usual, key=key, persist_state="session")
        st.caption("Withholds claims that do not pass. The text waits for the check.", width=280)
        second_opinion = second_opinion_toggle("ask")
        _, every = running_app().checking.second_opinions()
        which = "the claims that code cannot settle" if every else "close calls"
        st.caption(f"The strong model judges {which}, in one more call.", width=280)
    return "quick" if quick else "thorough", strict, second_opinion


def second_opinion_toggle(page: str) -> bool:
    usual, _ = running_app().checking.second_opinions()
    key = f"second-opinion-{page}-{usual}"
    return st.toggle("Second opinion", usual, key=key, persist_state="session")
