"""Ways to put our own HTML on a page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar

import streamlit as st
from markupsafe import Markup

from core.errors import SourcebookError
from core.ui.shell.markup import Child, button, icon, join, tag

ASSETS = Path(__file__).parents[1] / "assets"

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Tone = Literal["info", "success", "warning", "error"]
_TONE_ICONS = {"info": "info", "success": "check_circle", "warning": "warning", "error": "error"}
_PAST_SHOWN = 8
_CANCEL, _CLOSE = "dialog-cancel", "dialog-close"
_HAS_CANCEL, _OUTCOME = "dialog-has-cancel", "dialog-outcome"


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


def past_list(
    noun: str, latest: Callable[[int], list[Item]], row: Callable[[Item], Markup]
) -> tuple[list[Item], str | None]:
    """A page's earlier work, with "Show more". Gives what was read, and a clicked row's value."""
    limit = st.session_state.get(f"{noun}-listed", _PAST_SHOWN)
    if not (items := latest(limit + 1)):
        return items, None
    click = clickable(
        tag("h2", "sb-label", f"Past {noun}"),
        tag("nav", "sb-past", map(row, items[:limit]), aria_label=f"Past {noun}"),
        button("sb-tool", "Show more", data_action="more") if len(items) > limit else None,
        key=f"past-{noun}",
    )
    if click and click.action == "more":
        st.session_state[f"{noun}-listed"] = limit + 3 * _PAST_SHOWN
        st.rerun()
    return items, click.value if click else None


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


def dialog(
    title: str,
    width: Literal["small", "medium", "large"] = "small",
    on_dismiss: Callable[[], None] | None = None,
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """Opens every dialog, shows its errors, and sees that it has one button that leaves it.

    That is the Cancel of `confirmed` or, where there is nothing to cancel, Close.
    """

    def decorate(body: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @wraps(body)
        def framed(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            state = st.session_state
            # Ahead of the body, which may not get as far as the button this time.
            if state.get(_CANCEL) or state.get(_CLOSE):
                if on_dismiss:
                    on_dismiss()
                st.rerun()
            state[_HAS_CANCEL] = False
            if outcome := state.pop(_OUTCOME, None):
                show(outcome)
            else:
                with errors_shown():
                    body(*args, **kwargs)
            if not state[_HAS_CANCEL]:
                st.button("Close", key=_CLOSE)

        return st.dialog(title, width=width, on_dismiss=on_dismiss or "ignore")(framed)

    return decorate


def redraw() -> None:
    """The `on_dismiss` of a dialog that changes the page behind it: any callback reruns it."""


def confirmed(verb: str, button: Callable[..., bool] = st.button, disabled: bool = False) -> bool:
    """A dialog's main button, and Cancel beside it. A form has its own kind of `button`."""
    with st.container(horizontal=True):
        pressed = button(verb, type="primary", disabled=disabled)
        st.session_state[_HAS_CANCEL] = True
        if button("Cancel", key=_CANCEL):
            st.rerun()
    return pressed


def finish_dialog(*outcome: Child) -> None:
    """Show what came of it in place of its body, since it can no longer be cancelled."""
    st.session_state[_OUTCOME] = join(*outcome)
    st.rerun(scope="fragment")
