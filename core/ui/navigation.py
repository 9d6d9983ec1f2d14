"""The pages, and moving between them."""

import threading
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import Page

from core.config import ROOT

HOME, ASK, DOCUMENTS, SETTINGS = (
    ROOT / "pages" / f"{name}.py" for name in ("home", "ask", "documents", "settings")
)
_MENU = {
    HOME: ("Home", "home"),
    ASK: ("Ask", "add_comment"),
    DOCUMENTS: ("Documents", "folder_open"),
    SETTINGS: ("Settings", "tune"),
}

_declared = threading.Event()


def current_page() -> Page:
    # An icon given to st.Page is fetched from Google as the favicon, so `menu` draws the icons.
    pages = [st.Page(file, title=title, default=file == HOME) for file, (title, _) in _MENU.items()]
    page = st.navigation(pages, position="hidden")
    _declared.set()
    return page


def menu() -> None:
    with st.container(gap=None, key="menu"):
        for file, (title, symbol) in _MENU.items():
            st.page_link(file, label=title, icon=f":material/{symbol}:", width="stretch")


def insist_on_home_script() -> None:
    """Until a process has declared its pages, Streamlit runs a deep link's file without Home.py."""
    if not _declared.is_set():
        current_page()
        st.rerun()


def open_thread(thread_id: str) -> NoReturn:
    st.switch_page(ASK, query_params={"thread": thread_id})
