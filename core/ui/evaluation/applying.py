"""Giving a collection the settings that a run found best."""

import streamlit as st

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import User
from core.types.evaluation import PER_QUESTION, Run
from core.ui.shell.markup import tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown, notice, show

_WINNERS = ""


def apply_offer(user: User, run: Run) -> None:
    if not any(variant.tuning for variant in run.variants):
        return
    winners = [
        f"{each.title}: {each.rows[each.best]}"
        for each in run.ablations
        if each.clear and each.best
    ]
    if run.recommended:
        show(notice("success", "\n".join(winners), "Better than the current settings"))
    elif run.state == "done" and not winners:
        show(notice("info", "No setting beats the current ones by more than noise."))
    if all(each.name in PER_QUESTION for each in run.ablations):
        return
    own = run.request.collection
    with st.container(horizontal=True):
        at_once = (
            own
            and run.recommended
            and st.button("Apply the winners to this collection", type="primary")
        )
        if st.button("Apply settings to a collection…", icon=":material/tune:"):
            _choose(run)
    if own and at_once:
        _apply(user, run, own, None)


@st.dialog("Apply settings")
def _choose(run: Run) -> None:
    user = require_user()
    names = [info.name for info in running_app().library.collections(user)]
    if not names:
        show(notice("info", "There is no collection yet. Add documents first."))
        return
    labels = {_WINNERS: "The winners together"} if run.recommended else {}
    labels |= {variant.key: variant.label for variant in run.variants if variant.tuning}
    key = st.selectbox("Settings", list(labels), format_func=labels.__getitem__)
    own = run.request.collection
    collection = st.selectbox("Collection", names, names.index(own) if own in names else 0)
    advice = (
        "A new chunk size or embedding model indexes the collection again. Its documents are "
        "found by keyword meanwhile."
    )
    if collection != own:
        advice += " This run measured other documents, so yours may do differently."
    show(tag("p", "sb-muted", advice))
    if st.button("Apply", type="primary"):
        _apply(user, run, collection, key or None)


def _apply(user: User, run: Run, collection: str, variant: str | None) -> None:
    with errors_shown():
        with st.spinner("Applying the settings"):
            changes = Evaluation(running_app()).apply(user, run.run_id, collection, variant)
        if changes:
            show(notice("success", "\n".join(changes), f"Applied to “{collection}”"))
        else:
            show(notice("info", f"“{collection}” has these settings already."))
