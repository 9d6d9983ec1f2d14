"""Before a report or grid is made or extended: see the plan and its cost, change it, run it.

The plan is a job's result and its id is in the address, so a refresh plans nothing again.
"""

import re
import uuid

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.errors import SourcebookError
from core.types import DocumentFilter, Estimate, Plan, ResearchQuestion, Thread, User
from core.types.answers import EARLIER_ANSWER, MOST_COLUMNS, MOST_SUB_QUESTIONS
from core.ui.answer.turn import estimate_line, render_question, spending
from core.ui.ask import asking
from core.ui.settings.connections import how_to_get_a_model
from core.ui.shell.following import follow_job
from core.ui.shell.markup import dotted, join, tag
from core.ui.shell.navigation import RESEARCH
from core.ui.shell.widgets import errors_shown, notice, show, working
from core.wording import counted, dollars


def was_run(question: ResearchQuestion, thread: Thread | None) -> bool:
    """Back leads to the plan of a report that has begun, which must not be paid for twice."""
    if thread is None:
        return False
    return bool(thread.running) or all(turn.id != question.replaces for turn in thread.turns)


def without_line(lines: list[str], place: int) -> list[str]:
    """A sub-question may stand on an earlier one, so those after the gap are renumbered."""

    def renumbered(found: re.Match[str]) -> str:
        other = int(found[1]) - 1
        return f"({lines[place]})" if other == place else f"(answer {other + (other < place)})"

    return [EARLIER_ANSWER.sub(renumbered, line) for line in lines[:place] + lines[place + 1 :]]


def plan_review(user: User, job_id: str, question: ResearchQuestion, thread: Thread | None) -> None:
    show(render_question(question.text), tag("p", "sb-muted", _places(question)))
    if refusal := asking.take_refusal(question.thread_id or ""):
        asking.show_refusal(refusal)
    try:
        plan = running_app().research.planned(user, job_id)
    except SourcebookError as error:
        if question.attachments and _asked_for_a_password(user, job_id, question):
            return
        show(notice("error", str(error), "No plan was made"))
        with st.container(horizontal=True):
            if st.button("Try again", type="primary"):
                asking.send(user, question)
            _way_back(question)
        return
    if plan is None:
        follow_job(job_id, lambda _draft: _planning(question))
        return
    with st.container(key="plan"):
        settled = _editor(user, job_id, question, plan)
        _outlook(user, settled, plan)
    if thread and thread.turns[-1].id != question.replaces:
        show(notice("warning", "The new report replaces the old one and the questions after it."))
    with st.container(horizontal=True):
        if st.button("Start research", type="primary", icon=":material/play_arrow:"):
            _start(user, settled)
        _other_shape(user, question, plan)
        _way_back(question)


def _asked_for_a_password(user: User, job_id: str, question: ResearchQuestion) -> bool:
    app, upload = running_app(), question.attachments or ""
    if not (locked := app.library.locked(user, upload)):
        return False
    title = "This file needs a password" if len(locked) == 1 else "These files need a password"
    reasons = [f"{file.name}: {file.reason}" for file in app.library.wait(user, upload).skipped]
    show(notice("warning", "\n".join(reasons), title))
    with st.form(f"password-{job_id}", border=False):
        password = st.text_input("Password", type="password", autocomplete="off")
        submitted = st.form_submit_button("Open the file", type="primary")
    _way_back(question)
    if submitted:
        with errors_shown():
            report = app.library.wait(user, upload)
            read = [*(f.name for f in report.added), *(f.name for f in report.unchanged)]
            documents = list(dict.fromkeys(question.documents + read))
            again = {
                "documents": documents,
                "attachments": app.library.unlock(user, upload, password),
            }
            asking.send(user, question.model_copy(update=again))
    return True


def _planning(question: ResearchQuestion) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(working("Reading the files and planning" if question.attachments else "Planning"))
        _way_back(question)


def _places(question: ResearchQuestion) -> str:
    documents = f"the collection “{question.collection}”"
    places = {"documents": documents, "web": "the web", "both": f"{documents} and the web"}
    limited = question.within(question.scope).sentence()
    return f"Searches {places[question.scope or 'documents']}. {limited}".strip()


def _editor(user: User, job_id: str, question: ResearchQuestion, plan: Plan) -> ResearchQuestion:
    """The question as it would be run now."""
    has_model = bool(running_app().chat.models())
    if plan.table:
        value = "a short value, cited and checked" if has_model else "the words that best match"
        documents = counted(plan.documents, "document")
        _explain("A grid", f"It reads {documents}. Each gets a row, and each cell {value}.")
        columns = _columns(f"columns-{job_id}", plan.columns or [question.text])
        return question.model_copy(update={"table": True, "plan": None, "columns": columns})
    if not has_model:
        _explain(
            "Quotations, not a written report",
            "Sourcebook will search, follow the names and titles that it finds to further "
            "searches, and give cited quotations. A plan and a written report need a language "
            f"model. {how_to_get_a_model(user)}",
        )
        return question.model_copy(update={"table": False})
    _explain("The plan", "Each sub-question is researched on its own. Change them as you like.")
    lines = _lines(job_id, plan.plan)
    return question.model_copy(update={"table": False, "plan": lines})


def _explain(title: str, text: str) -> None:
    show(tag("h3", "sb-section", title), tag("p", "sb-plan-lead", text))


def _columns(key: str, first: list[str]) -> list[str]:
    typed = st.text_area(
        f"Columns, one on each line, up to {MOST_COLUMNS}",
        "\n".join(first),
        key=key,
        height=max(150, 24 * len(first) + 70),
        placeholder="Monthly rent\nNotice period",
        persist_state="session",
    )
    return (typed or "").splitlines()


def grid_editor(user: User, thread: Thread) -> None:
    """Under a thread's latest grid. Only the cells that it lacks are paid for."""
    turn = next((each for each in reversed(thread.turns) if each.answer.columns), None)
    if turn is None or thread.running:
        return
    app, grid = running_app(), turn.answer
    question = ResearchQuestion(text=turn.question, thread_id=thread.id, scope="documents")
    question.model = grid.model if grid.model in app.chat.models() else None
    question.replaces = turn.id if turn is thread.turns[-1] else None
    question.strict = True if grid.withheld else None
    with st.expander("Add columns or documents", icon=":material/add:"), errors_shown():
        question.columns = _columns(f"columns-{turn.id}", grid.columns)
        question.documents, question.filter = grid.documents, grid.filter
        if grid.documents or grid.filter:
            held = [each.name for each in app.library.documents(user, thread.collection)]
            rows = {row.document for row in grid.table or []}
            # A stopped grid has no rows for its later documents.
            rows |= set() if grid.filter else set(grid.documents)
            others = [name for name in held if name not in rows]
            more = st.multiselect("More documents", others, key=f"rows-{turn.id}")
            # A removed document loses its row. With none left, the old limit names the fault.
            if (more or grid.documents) and (kept := [n for n in held if n in rows] + more):
                question.documents = kept
                question.filter = DocumentFilter()
        else:
            st.caption("Documents that have joined the collection get a row too.")
        # Always drawn, so that the button does not move between the field's blur and its click.
        with st.container(key="outlook"), errors_shown():
            estimate = app.research.estimate(user, question)
            show(_cost(estimate, Plan(plan=[], table=True)))
        if st.button("Fill in the grid", type="primary"):
            _start(user, question)


def _lines(job_id: str, first: list[str]) -> list[str]:
    # A field keeps what was typed into it, so a changed list is drawn as a new edition of fields.
    edition, given = st.session_state.setdefault(f"plan-{job_id}", ("first", first))
    lines, removed = [], None
    for place, line in enumerate(given):
        name, key = f"Sub-question {place + 1}", f"{job_id}-{edition}-{place}"
        with st.container(horizontal=True, wrap=False, key=f"plan-line-{place}"):
            typed = st.text_area(
                name,
                line,
                key=key,
                height="content",
                placeholder="Another sub-question",
                label_visibility="collapsed",
                persist_state="session",
            )
            lines.append(typed or "")
            if st.button(
                f"Remove {name.lower()}",
                icon=":material/close:",
                type="tertiary",
                key=f"remove-{key}",
                disabled=len(given) == 1,
            ):
                removed = place
    full = len(lines) >= MOST_SUB_QUESTIONS
    added = st.button("Add a sub-question", icon=":material/add:", type="tertiary", disabled=full)
    if added or removed is not None:
        changed = [*lines, ""] if removed is None else without_line(lines, removed)
        st.session_state[f"plan-{job_id}"] = (uuid.uuid4().hex, changed)
        st.rerun()
    return lines


def _outlook(user: User, question: ResearchQuestion, plan: Plan) -> None:
    if plan.notices:
        show(notice("warning", text) for text in plan.notices)
    # Always drawn, so that the buttons below do not move between a field's blur and their click.
    with st.container(key="outlook"), errors_shown():
        changed = question.columns != plan.columns if plan.table else question.plan != plan.plan
        estimate = running_app().research.estimate(user, question) if changed else plan.estimate
        show(_cost(estimate, plan))


def _cost(estimate: Estimate, plan: Plan) -> Markup:
    if not estimate.calls:
        return tag("div", "sb-estimate", tag("b", "", "No model is called."))
    caps = running_app().settings()
    limits = (
        None if plan.table else counted(caps.research_max_steps, "step"),
        f"{caps.research_max_seconds:g} s",
        counted(caps.research_max_tokens, "token"),
        None if estimate.cost_usd is None else dollars(caps.research_max_usd),
    )
    small_print = join(
        f"Caps: {dotted(*limits)}. At a cap, it reports what it has found.",
        f" Planning used {spending(plan.usage)}." if plan.usage.calls else None,
    )
    return tag(
        "div",
        "sb-estimate",
        tag("b", "", "Estimate: "),
        estimate_line(estimate),
        tag("p", "sb-muted", small_print),
    )


def _start(user: User, question: ResearchQuestion) -> None:
    thread_id = question.thread_id or ""
    try:
        running_app().research.start(user, question)
    except SourcebookError as error:
        asking.refuse(question, error)
        st.rerun()
    st.switch_page(RESEARCH, query_params={"thread": thread_id})


def _other_shape(user: User, question: ResearchQuestion, plan: Plan) -> None:
    """The question decides between a report and a grid, and may be misread."""
    label = "Make it a report" if plan.table else "Make it a grid"
    hint = None if plan.table else "Reads every chosen document, and gives each a row."
    other = {"table": not plan.table, "plan": None, "columns": None}
    if question.scope != "web" and st.button(label, help=hint):
        asking.send(user, question.model_copy(update=other))


def _way_back(question: ResearchQuestion) -> None:
    if not st.button("Back", type="tertiary"):
        return
    if question.replaces:
        st.switch_page(RESEARCH, query_params={"thread": question.thread_id or ""})
    asking.take_back(question)
