"""Home: a question box, something to try, and what is connected."""

import streamlit as st

from core.app import running_app
from core.config import USUAL_KEY_NAMES
from core.types import DEFAULT_COLLECTION, Question
from core.ui.answer.turn import render_suggestions
from core.ui.ask.asking import ask_in_new_thread
from core.ui.ask.choices import collection_box, usual_collection
from core.ui.documents.collections import shared_with
from core.ui.settings.connections import local_model_finder, render_connections
from core.ui.shell import navigation
from core.ui.shell.markup import tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, errors_shown, notice, progress_bar, section, show

user, app = require_user(), running_app()

lead = "Answers from your documents and the web, with every claim checked against its source."
show(
    tag(
        "header", "sb-heading sb-hero", tag("h1", "", "Ask, and see the source"), tag("p", "", lead)
    )
)
with st.container(key="home-question"):
    text, offered = st.chat_input("Ask a question"), app.library.collections(user, team=True)
    collection = usual_collection(offered)
    if offered[1:]:
        with st.container(horizontal=True, key="options"):
            first = [info.name for info in offered].index(collection)
            collection = collection_box(
                offered, index=first, key="home-collection", persist_state="session"
            )
    if text:
        ask_in_new_thread(user, Question(text=text, collection=collection))

for provider in app.setup.found_keys(user):
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        found = f"{USUAL_KEY_NAMES[provider]} is set. It is not used until you say so."
        show(tag("strong", "", "A model key was found"), tag("p", "sb-muted", found))
        if st.button("Use this key", key=f"use-{provider}", type="primary"):
            with errors_shown():
                app.setup.use_found_key(user, provider)
                st.rerun()
local_model_finder(user)


@st.fragment(run_every=1.5)
def models_on_their_way() -> None:
    if not app.models.are_preparing:
        st.rerun()
    lines = [
        tag("div", "", each.text, progress_bar(round(100 * each.share_downloaded), 100, each.text))
        for each in app.models.unready()
        if not each.failed
    ]
    lead = "You can add documents and ask now. A question waits for the models that it needs."
    show(notice("info", [lead, *lines], "Getting the local models ready"))


unready = app.models.unready()
if unready and app.models.are_preparing:
    models_on_their_way()
elif failures := [each.text for each in unready if each.failed]:
    advice = "\n".join(failures) if user.is_owner else "Ask the owner to look at this page."
    show(notice("error", advice, "A local model is not ready"))
    if user.is_owner:
        st.button("Try again", key="prepare-models", on_click=app.models.prepare_behind)

shared_with(user)
sample = st.container()

show(section("What is connected"), render_connections(app.setup.status(user)))
with st.container(horizontal=True):
    st.page_link(navigation.DOCUMENTS, label="Add documents", icon=":material/upload_file:")
    if user.is_owner:
        st.page_link(navigation.SETTINGS, label="Connect a model or search", icon=":material/tune:")

# Last, because it may wait: the rest of the page is drawn by then.
with sample, errors_shown():
    if job := st.session_state.get("sample-job"):
        with st.spinner("Reading the sample library"):
            try:
                report = app.library.wait(user, job)
            finally:
                del st.session_state["sample-job"]
        show(notice("error", f"{file.name}: {file.reason}") for file in report.skipped)
    if app.library.has_sample(user):
        questions = render_suggestions("Try the sample library", app.library.sample_questions())
        if click := clickable(questions, key="sample-questions"):
            question = Question(text=click.value, scope="documents", collection=DEFAULT_COLLECTION)
            ask_in_new_thread(user, question)
    else:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            about = "A few short documents, with questions to try. It needs no key."
            show(tag("strong", "", "Start with a sample"), tag("p", "sb-muted", about))
            if st.button("Load the sample library", icon=":material/library_books:"):
                st.session_state["sample-job"] = app.library.load_sample(user)
                st.rerun()
