"""Starting a run, with what it is likely to cost."""

from typing import NoReturn

import streamlit as st

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.text.numbers import typed_number
from core.types import User
from core.types.evaluation import AblationName, RunRequest, SuiteInfo
from core.ui.evaluation import words
from core.ui.evaluation.parts import go, library_picker
from core.ui.settings.connections import model_needed
from core.ui.shell.markup import dotted, tag
from core.ui.shell.widgets import empty_state, notice, show
from core.wording import counted

_ANSWERING = ("answers", "research")


def first_run_offer(user: User) -> None:
    text = (
        "Start with the fictional library: how often does search find the right passage, and "
        "which settings do best? It needs no key and takes a minute or two."
    )
    show(empty_state("monitoring", "Nothing measured yet", text))
    with st.container(horizontal=True, horizontal_alignment="center"):
        if st.button("Run the first evaluation", type="primary"):
            _start(user, Evaluation(running_app()).starter())
        if st.button("Choose what to measure"):
            go(view="new")


def new_run_view(user: User) -> None:
    evaluation = Evaluation(running_app())
    suites = {suite.name: suite for suite in evaluation.suites()}
    left, right = st.columns(2)
    name = left.selectbox(
        "What to measure",
        list(suites),
        format_func=lambda name: suites[name].title,
        filter_mode=None,
        key="evaluation-suite",
        persist_state="session",
    )
    suite = suites[name]
    with right:
        collection = library_picker(user) if suite.takes_collection else None
    show(tag("p", "sb-muted", suite.summary))
    if suite.needs_model and not running_app().chat.models():
        model_needed(user, "This suite")
        return
    request = _options(user, suite, collection, _ablations(suite))
    forecast = evaluation.estimate(user, request)
    size = dotted(
        forecast.dataset,
        counted(forecast.cases, "case"),
        counted(forecast.variants, "setting") if forecast.variants > 1 else None,
    )
    lines = [f"{words.likely_cost(forecast.estimate)}.", *forecast.notices]
    show(notice("info", "\n".join(lines), size))
    if st.button("Start the run", type="primary", icon=":material/play_arrow:"):
        _start(user, request)


def _ablations(suite: SuiteInfo) -> list[AblationName]:
    if not suite.ablations:
        return []
    return st.pills(
        "Settings to compare. With none, only the current settings are measured.",
        list(suite.ablations),
        selection_mode="multi",
        format_func=suite.ablations.__getitem__,
        key=f"ablations-{suite.name}",
        wrap=True,
    )


def _options(
    user: User, suite: SuiteInfo, collection: str | None, ablations: list[AblationName]
) -> RunRequest:
    app = running_app()
    request = RunRequest(suite=suite.name, collection=collection, ablations=ablations)
    if "embedding" in ablations:
        request.embedding_models = st.multiselect(
            "Embedding models to compare with the current one",
            [choice.name for choice in app.indexing.models()],
            max_selections=8,
            accept_new_options=user.is_owner,
            placeholder="Choose, or type a name" if user.is_owner else "Choose",
        )
    with st.expander("More options"):
        size = st.text_input("Use a sample of this many cases", placeholder="All").strip()
        if len(ablations) > 1:
            request.cross = st.toggle("Try every combination, not one change at a time")
        if suite.name == "claims" and app.chat.models():
            request.model_judges = st.toggle("Let the strong model judge, at one call a claim")
        elif suite.name != "retrieval" and app.chat.models():
            request.use_model = suite.needs_model or st.toggle("Use the language model", True)
            if request.use_model and suite.name in _ANSWERING:
                request.judge = st.toggle("Let a model judge the answers too", True)
        if collection is None and user.is_owner:
            label = "A data set on the server, instead of the shipped one"
            path = st.text_input(label, placeholder="A folder's path", key=f"data-{suite.name}")
            request.data = path.strip() or None
    request.size = int(typed_number(size, 1)) if size else None
    return request


def _start(user: User, request: RunRequest) -> NoReturn:
    """A second click opens the run that the first one started."""
    evaluation = Evaluation(running_app())
    recent = evaluation.history(user, request.suite, limit=5)
    same = (run for run in recent if run.state == "running" and run.request == request)
    go(run=(next(same, None) or evaluation.start(user, request)).run_id)
