"""Ways to put our own HTML on a page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import streamlit as st
from markupsafe import Markup

from core.errors import SourcebookError
from core.ui.shell.markup import Child, icon, join, tag

ASSETS = Path(__file__).parents[1] / "assets"

Tone = Literal["info", "success", "warning", "error"]
_TONE_ICONS = {"info": "info", "success": "check_circle", "warning": "warning", "error": "error"}


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


_clickable = st.components.v2.component(
    "sourcebook_clickable", js=asset("clickable.js"), isolate_styles=False
)


@dataclass(frozen=True)
class Click:
    """The `data-action` and `data-value` of what was clicked, and the values of ticked boxes."""

    action: str
    value: str
    ticked: list[str]


def show(*children: Child) -> None:
    st.html(tag("div", "sb", *children))


def clickable(*children: Child, key: str) -> Click | None:
    """Show HTML, and report a click on an element that has `data-action`, once."""
    html = str(tag("div", "sb", *children))
    result = _clickable(key=key, data={"html": html}, on_click_change=lambda: None)
    return Click(**result["click"]) if result.get("click") else None


def notice(tone: Tone, text: Child, title: str = "") -> Markup:
    return tag(
        "div",
        f"sb-notice sb-{tone}",
        icon(_TONE_ICONS[tone]),
        tag("div", "", tag("strong", "", title) if title else None, tag("div", "sb-lines", text)),
        role="alert" if tone == "error" else "status",
    )


def working(text: str) -> Markup:
    return tag("div", "sb-working", tag("span", "sb-spinner"), text, role="status")


def progress_bar(done: int, total: int, label: str) -> Markup:
    return tag("progress", "", value=done, max=total, aria_label=label)


def empty_state(symbol: str, title: str, text: str) -> Markup:
    return tag("div", "sb-empty", icon(symbol), tag("h2", "", title), tag("p", "", text))


def page_heading(title: str, lead: str) -> None:
    show(tag("header", "sb-heading", tag("h1", "", title), tag("p", "", lead)))


def section(title: str, lead: str = "") -> Markup:
    return join(tag("h2", "sb-section", title), tag("p", "sb-muted", lead) if lead else None)


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show an error that was written for the user in place, and carry on after the block."""
    try:
        yield
    except SourcebookError as error:
        show(notice("error", str(error)))


def confirmed(verb: str, button: Callable[..., bool] = st.button) -> bool:
    """The two buttons of a dialog that asks first. Cancel closes it. A form has its own kind."""
    with st.container(horizontal=True):
        pressed = button(verb, type="primary")
        if button("Cancel"):
            st.rerun()
    return pressed
