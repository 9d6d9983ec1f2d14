"""The test cases of a library: listing, editing, importing and drafting them."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.evals.drafts import MOST_DRAFTS
from core.evals.evaluation import Evaluation
from core.text.numbers import typed_number
from core.types import User
from core.types.evaluation import Case, CaseOrigin, SavedCase
from core.ui.answer.turn import spending
from core.ui.evaluation import words
from core.ui.evaluation.figures import badge
from core.ui.evaluation.parts import library_picker, link, navigable, page_of
from core.ui.exports import export_menu
from core.ui.settings.connections import model_needed
from core.ui.shell.following import follow_job
from core.ui.shell.markup import button, dotted, icon, icon_button, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    confirmed,
    dialog,
    empty_state,
    errors_shown,
    finish_dialog,
    notice,
    redraw,
    show,
    working,
)
from core.wording import counted

_JOB = "evaluation-drafting"
_ORIGINS: dict[CaseOrigin, str | None] = {
    "user": None,
    "imported": "Imported",
    "chat": "From an answer",
    "model-written": "Model-written",
}
_MOST_REASONS = 10


def cases_view(user: User) -> None:
    cases = Evaluation(running_app()).cases
    collection = library_picker(user)
    with st.container(horizontal=True):
        if st.button("Add a case", icon=":material/add:"):
            _edit(collection, None)
        if st.button("Import", icon=":material/upload:"):
            _import(collection)
        if collection and st.button("Draft with the model", icon=":material/edit_note:"):
            _draft(collection)
        seed = not collection and st.button("Restore shipped cases", icon=":material/history:")
    with st.container():
        if seed:
            added = cases.seed(user)
            show(
                notice(
                    "info", f"Restored {counted(added, 'case')}." if added else "None is missing."
                )
            )
        _drafting_state(user)
    if saved := cases.list(user, collection):
        _listing(collection, saved)
    else:
        text = "Add questions whose answers you know, or save an answer in Ask as a test case."
        show(empty_state("checklist", "No test cases yet", text))


def _listing(collection: str | None, saved: Sequence[SavedCase]) -> None:
    search = st.text_input(
        "Search cases",
        type="search",
        placeholder="Search by question, fact, document or kind",
        label_visibility="collapsed",
        live=True,
    ).casefold()
    found = [
        case
        for case in saved
        if search
        in " ".join(
            [case.question, case.kind, case.answer, *case.facts, *case.documents]
        ).casefold()
    ]
    place = st.container()
    page = found[page_of(len(found), f"cases-{collection}-{search}")]
    with place:
        rows = tag("ul", "sb-list", map(_row, page), aria_label="Test cases") if page else None
        click = navigable(_head(collection, len(found)), rows, key="cases")
    if click is None:
        return
    ids = [click.value] if click.value else click.ticked
    chosen = [case for case in saved if str(case.id) in ids]
    if chosen and click.action == "edit":
        _edit(collection, chosen[0])
    elif chosen:
        _remove([case.id for case in chosen])


def _head(collection: str | None, total: int) -> Markup:
    every = tag("input", type="checkbox", data_tick_all=True, aria_label="Select all on this page")
    url = Evaluation(running_app()).cases.export_url
    files = [("CSV", url(collection, "csv")), ("JSON Lines", url(collection, "jsonl"))]
    return tag(
        "div",
        "sb-list-head",
        tag("h2", "sb-label", every, counted(total, "case")),
        button("sb-tool sb-if-ticked", icon("delete"), "Remove selected", data_action="remove"),
        export_menu(("", files)),
        link("sb-tool", icon("play_arrow"), "Run these", view="new", collection=collection or ""),
    )


def _row(case: SavedCase) -> Markup:
    expected = dotted(
        *(f"“{fact}”" for fact in case.facts or filter(None, [case.answer[:200]])), *case.documents
    )
    origin = _ORIGINS[case.origin]
    return tag(
        "li",
        "",
        tag("input", type="checkbox", value=case.id, aria_label=f"Select {case.question}"),
        tag(
            "div",
            "sb-grow",
            tag("span", "sb-eval-open", case.question, dir="auto"),
            tag("span", "sb-muted", expected if case.answerable else "Should be declined"),
            tag("span", "sb-eval-badges", (badge(text) for text in (case.kind, origin) if text)),
        ),
        icon_button("edit", "Edit", data_action="edit", data_value=case.id),
        icon_button("delete", "Remove", data_action="remove", data_value=case.id),
    )


@dialog("Test case", width="medium")
def _edit(collection: str | None, saved: SavedCase | None) -> None:
    user, cases = require_user(), Evaluation(running_app()).cases
    old = saved or Case(question="")
    with st.form(f"case-{saved and saved.id}", border=False, enter_to_submit=False):
        question = st.text_area("Question", old.question, height=68)
        answerable = st.checkbox("The documents hold the answer", old.answerable)
        facts = st.text_area(
            "Expected facts, one a line",
            "\n".join(old.facts),
            placeholder="A few words each, exactly as the document has them",
            height=90,
        )
        any_fact = st.checkbox("These are wordings of one fact: any will do", old.any_fact)
        names = list(dict.fromkeys([*old.documents, *cases.documents(user, collection)]))
        documents = st.multiselect("Expected documents", names, old.documents, select_all=False)
        answer = st.text_input(
            "Reference answer", old.answer, placeholder="Optional. A model judges against it."
        )
        kind = st.text_input("Kind", old.kind, placeholder="Optional, such as two-step")
        if not confirmed("Save", st.form_submit_button):
            return
        case = Case(
            question=question,
            facts=[line.strip() for line in facts.splitlines() if line.strip()],
            documents=documents,
            answerable=answerable,
            kind=kind,
            any_fact=any_fact,
            answer=answer,
            evidence=[place for place in old.evidence if place.document in documents],
        )
        if saved:
            cases.update(user, saved.id, case)
        else:
            cases.add(user, case, collection)
        st.rerun()


@dialog("Import cases", on_dismiss=redraw)
def _import(collection: str | None) -> None:
    user = require_user()
    st.caption(
        "A spreadsheet, CSV or JSON Lines, with a `question` and its `expected answer`, `facts` or "
        "`documents`; `answerable` and `kind` are optional. Put `|` between several in one cell."
    )
    file = st.file_uploader("File of cases", label_visibility="collapsed")
    if not confirmed("Import the file", disabled=file is None) or file is None:
        return
    cases = Evaluation(running_app()).cases
    result = cases.import_file(user, file.name, file.getvalue(), collection)
    if not (result.skipped or result.notices):
        st.rerun()
    reasons, more = result.skipped[:_MOST_REASONS], len(result.skipped) - _MOST_REASONS
    lines = [*reasons, *[f"And {more:,} more."] * (more > 0), *result.notices]
    left_out = f", and left out {len(result.skipped):,}" * bool(reasons)
    title = f"Added {counted(result.added, 'case')}{left_out}"
    finish_dialog(notice("warning" if reasons else "success", "\n".join(lines), title))


@dialog("Remove cases?")
def _remove(ids: list[int]) -> None:
    user = require_user()
    show(tag("p", "", f"{counted(len(ids), 'case')} will be removed. Past runs stay as they are."))
    if confirmed("Remove"):
        Evaluation(running_app()).cases.remove(user, ids)
        st.rerun()


@dialog("Draft test cases")
def _draft(collection: str) -> None:
    user, app = require_user(), running_app()
    if not app.chat.models():
        model_needed(user, "Drafting")
        return
    text = (
        "The model writes questions from passages of this collection. They are marked "
        "model-written. Read them over: they tend to be easier than people's questions."
    )
    show(tag("p", "", text))
    typed = st.text_input("How many", "10")
    drafts = Evaluation(app).drafts
    count = 0
    with st.container(), errors_shown():
        wanted = int(typed_number(typed, 1, MOST_DRAFTS))
        show(tag("p", "sb-muted", words.likely_cost(drafts.estimate(user, collection, wanted))))
        count = wanted
    if confirmed("Draft", disabled=not count) and count:
        st.session_state[_JOB] = drafts.running(user) or drafts.queue(user, collection, count)
        st.rerun()


def _drafting_state(user: User) -> None:
    """The progress of a draft, and once, how it ended."""
    drafts = Evaluation(running_app()).drafts
    job_id = st.session_state.pop(_JOB, None) or drafts.running(user)
    if job_id is None:
        return
    state = drafts.progress(user, job_id)
    if state.running:
        st.session_state[_JOB] = job_id
        follow_job(job_id, lambda draft: show(working(draft.status or "Starting")))
    elif state.error:
        show(notice("error", state.error, "Drafting failed"))
    else:
        show(notice("success", state.status, dotted("Drafting is done", spending(state.usage))))
