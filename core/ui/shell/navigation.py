"""The pages, and moving between them."""

import threading
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import Page

from core.app import running_app
from core.config import ROOT
from core.types import User

_PAGES = ROOT / "pages"
HOME = _PAGES / "home.py"
ASK = _PAGES / "ask.py"
RESEARCH = _PAGES / "research.py"
EXPLAIN = _PAGES / "explain.py"
CHECK = _PAGES / "check.py"
DOCUMENTS = _PAGES / "documents.py"
EVALUATION = _PAGES / "evaluation.py"
PROFILE = _PAGES / "profile.py"
DIGESTS = _PAGES / "digests.py"
USAGE = _PAGES / "usage.py"
SETTINGS = _PAGES / "settings.py"
RATES_PATH = "claim-check"
_RATES = _PAGES / "claim_check.py"
_MENU = {
    HOME: ("Home", "home"),
    ASK: ("Ask", "add_comment"),
    RESEARCH: ("Research", "travel_explore"),
    EXPLAIN: ("Explain", "school"),
    CHECK: ("Check", "fact_check"),
    DIGESTS: ("Digests", "newspaper"),
    DOCUMENTS: ("Documents", "folder_open"),
    EVALUATION: ("Evaluation", "monitoring"),
    USAGE: ("Usage", "payments"),
    PROFILE: ("Profile", "badge"),
    SETTINGS: ("Settings", "tune"),
}

_declared = threading.Event()


def current_page() -> Page:
    # An icon given to st.Page is fetched from Google as the favicon, so `menu` draws the icons.
    pages = [st.Page(file, title=title, default=file == HOME) for file, (title, _) in _MENU.items()]
    pages.append(st.Page(_RATES, title="The claim check", url_path=RATES_PATH))
    page = st.navigation(pages, position="hidden")
    _declared.set()
    return page


def menu(user: User, new_thread_id: str) -> None:
    """Ask's link holds its id, since a bare /ask in the history would trap the Back button."""
    with st.container(gap=None, key="menu"):
        for file, (title, symbol) in _MENU.items():
            if file == PROFILE and not (user.is_owner and running_app().settings().profile_enabled):
                continue
            query = {"thread": new_thread_id} if file == ASK else None
            icon = f":material/{symbol}:"
            st.page_link(file, label=title, icon=icon, width="stretch", query_params=query)


def insist_on_home_script() -> None:
    """Until a process has declared its pages, Streamlit runs a deep link's file without Home.py."""
    if not _declared.is_set():
        current_page()
        st.rerun()


def open_thread(thread_id: str) -> NoReturn:
    st.switch_page(ASK, query_params={"thread": thread_id})
