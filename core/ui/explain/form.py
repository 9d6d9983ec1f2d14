"""The Explain page's form. Files are read, and the cost is estimated, beside the page."""

import logging
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.errors import PasswordNeeded, SourcebookError
from core.types import Estimate, User
from core.types.explain import LEVELS, ExplainConfig, Material
from core.ui.answer.sources import whereabouts
from core.ui.answer.turn import estimate_line
from core.ui.explain.job import open_job
from core.ui.settings.connections import model_needed
from core.ui.shell.markup import tag
from core.ui.shell.widgets import errors_shown, notice, show, working

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_POLL_SECONDS = 0.3
_beside = ThreadPoolExecutor(4, "explain-form")


def explain_form(user: User, thread_id: str | None, earlier: str | None) -> None:
    """`earlier` is the job whose source and choices it starts from."""
    explaining = running_app().explaining
    if not explaining.has_model():
        model_needed(user, "Explain")
        return
    kept = _taken_over(user, earlier) if earlier else []
    readers = _thread(user, thread_id) if thread_id else _paste_or_upload()
    if kept:
        names = [f"{n}. {m.sources[0].url or m.sources[0].name}" for n, m in enumerate(kept, 1)]
        for name in st.multiselect("Sources kept from before", names, names):
            readers[earlier, name] = kept[names.index(name)].model_copy
    listing = st.empty() if thread_id else None
    config = _choices()
    reading = {key: _started(key, read) for key, read in readers.items()}
    preparing = None
    if reading and config:
        key = (*reading, config.model_dump_json())
        preparing = _started(key, partial(_prepare, list(reading.values()), config))
        reading[key] = preparing
        wait([preparing], _POLL_SECONDS)
    st.session_state["explain-work"] = reading
    prepared = _outcome(preparing)
    if prepared and listing:
        with listing:
            show(_thread_sources(prepared[0][0]))
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Explain", type="primary")
        if preparing and not preparing.done():
            # The click that also committed the text comes before the text has been read.
            st.session_state["explain-wanted"] = pressed or st.session_state.get("explain-wanted")
            _wait_for(preparing)
            return
        if prepared:
            show(tag("p", "sb-muted", _expected(prepared[1])))
        elif preparing and not preparing.exception():
            st.rerun()
    if st.session_state.pop("explain-wanted", False) or pressed:
        if prepared and config:
            _start(user, prepared[0], config)
        elif not preparing:
            lacking = "Choose at least one level." if reading else "Paste a text, or add a file."
            show(notice("error", lacking))


def _taken_over(user: User, job_id: str) -> list[Material]:
    """Fills the form from a job, once. Returns its sources that were not pasted."""
    with errors_shown():
        if st.session_state.get("explain-from", [None])[0] != job_id:
            text, others, config = running_app().explaining.source_of(user, job_id)
            st.session_state.update(
                {
                    "explain-from": (job_id, others),
                    "explain-text": text,
                    "explain-levels": config.levels,
                    "explain-audience": config.audience or "",
                    "explain-language": config.language or "",
                    "explain-quotations": config.anchors == "quotations",
                }
            )
        return list(st.session_state["explain-from"][1])
    return []


def _thread(user: User, thread_id: str) -> dict[Hashable, Callable[[], Material]]:
    app = running_app()
    with errors_shown():
        key = (thread_id, app.chat.thread(user, thread_id).updated_at)
        return {key: partial(app.explaining.from_thread, user, thread_id)}
    return {}


def _paste_or_upload() -> dict[Hashable, Callable[[], Material]]:
    """How to read each part of the material, by what identifies it."""
    explaining = running_app().explaining
    text = st.text_area(
        "Text to explain",
        key="explain-text",
        placeholder="A study, a report, an article: anything with substance.",
        height=220,
        persist_state="session",
    )
    files = st.file_uploader("Or files", accept_multiple_files=True, key="explain-files")
    password = None
    if files and st.session_state.get("explain-locked"):
        password = st.text_input("Password of the file", type="password", autocomplete="off")
    readers: dict[Hashable, Callable[[], Material]] = {
        (file.file_id, password): partial(explaining.read, file.name, file.getvalue(), password)
        for file in files
    }
    return {text: partial(explaining.paste, text), **readers} if text.strip() else readers


def _choices() -> ExplainConfig | None:
    kept: dict[str, Any] = {"persist_state": "session"}
    st.session_state.setdefault("explain-levels", list(LEVELS))
    with st.expander("Levels, audience and language"):
        levels = st.pills(
            "Levels",
            LEVELS,
            selection_mode="multi",
            format_func=str.capitalize,
            key="explain-levels",
            **kept,
        )
        left, right = st.columns(2)
        audience = left.text_input(
            "Audience", placeholder="Anyone", max_chars=300, key="explain-audience", **kept
        )
        language = right.text_input(
            "Language", placeholder="The source's", max_chars=60, key="explain-language", **kept
        )
        label = "The source has no figures: hold the briefing to three quotations instead"
        quotations = st.toggle(label, key="explain-quotations", **kept)
    if not levels:
        return None
    return ExplainConfig(
        levels=levels,
        audience=audience or None,
        language=language or None,
        anchors="quotations" if quotations else "figures",
    )


def _started(key: Hashable, work: Callable[[], Result]) -> Future[Any]:
    """Work that an earlier run of the page began is not begun again."""
    begun: dict[Hashable, Future[Any]] = st.session_state.get("explain-work", {})
    return begun.get(key) or _beside.submit(work)


def _prepare(
    reading: list[Future[Material]], config: ExplainConfig
) -> tuple[list[Material], Estimate]:
    materials = [each.result() for each in reading]
    return materials, running_app().explaining.estimate(materials, config)


def _outcome(preparing: Future[Result] | None) -> Result | None:
    """Its result if it has one; its error is shown."""
    if not (preparing and preparing.done()):
        return None
    error = preparing.exception()
    if isinstance(error, PasswordNeeded) and not st.session_state.get("explain-locked"):
        st.session_state["explain-locked"] = True
        st.rerun()
    if error and not isinstance(error, SourcebookError):
        logger.error("Material could not be prepared.", exc_info=error)
        error = SourcebookError("Something went wrong on the server. Its log says what.")
    if error:
        show(notice("error", str(error)))
    return None if error else preparing.result()


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for(preparing: Future[Any]) -> None:
    if preparing.done():
        st.rerun()
    show(working("Reading the source"))


def _expected(estimate: Estimate) -> str:
    if not estimate.calls:
        return "This looks too thin. Explain will say what to add, at no cost."
    return f"Estimate: {estimate_line(estimate)}"


def _thread_sources(material: Material) -> Markup:
    rows = (
        tag(
            "li",
            "",
            tag(
                "div",
                "sb-grow",
                tag("span", "sb-name", source.title or source.name),
                tag("span", "sb-muted", whereabouts(source)),
            ),
        )
        for source in material.sources
    )
    lead = ("Explains the sources behind ", tag("q", "", material.title), ", each read in full.")
    return tag(
        "div",
        "sb-report",
        tag("p", "", lead),
        tag("ul", "sb-list", rows),
        (notice("warning", text) for text in material.notices),
    )


def _start(user: User, materials: list[Material], config: ExplainConfig) -> None:
    # The id is settled first, so a second click that interrupts this run finds the same job.
    job_id = st.session_state.setdefault("explain-next", str(uuid.uuid4()))
    with errors_shown():
        running_app().explaining.create(user, lambda: materials, config, job_id)
        running_app().explaining.start(user, job_id)
        open_job(job_id)
