"""Every dialog and number field of the pages, found by reading their source."""

import ast

import pytest
from streamlit.testing.v1 import AppTest

from core.config import ROOT

FRAME = ROOT / "core" / "ui" / "shell" / "widgets.py"
PAGES = {
    path: ast.parse(path.read_text(encoding="utf-8"))
    for folder in ("core/ui", "pages")
    for path in (ROOT / folder).rglob("*.py")
    if path != FRAME
}


def calls(node):
    return [ast.unparse(each) for each in ast.walk(node) if isinstance(each, ast.Call)]


def with_helpers(function, module):
    """Its calls, and those of the module's functions that it calls."""
    own = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
    made = calls(function)
    names = {call.partition("(")[0] for call in made} & own.keys()
    return made + [call for name in names for call in calls(own[name])]


def test_every_dialog_leaves_its_main_button_and_cancel_to_the_frame():
    dialogs = {
        f"{path.name}: {each.name}": with_helpers(each, module)
        for path, module in PAGES.items()
        for each in ast.walk(module)
        if isinstance(each, ast.FunctionDef)
        and any("dialog" in ast.unparse(mark) for mark in each.decorator_list)
    }
    assert len(dialogs) > 30
    own_making = ("st.dialog(", "type='primary'", "'Cancel'", "'Close'")
    assert {
        name: call
        for name, made in dialogs.items()
        for call in made
        if any(sign in call for sign in own_making)
    } == {}


def test_no_page_has_a_field_that_drops_commas_and_signs():
    assert not [path.name for path, page in PAGES.items() if "number_input" in ast.unparse(page)]


def page(kind):
    import streamlit as st

    from core.errors import NotFound
    from core.ui.shell.widgets import confirmed, dialog

    @dialog("A dialog", on_dismiss=lambda: st.session_state.update(closed=True))
    def opened():
        if kind == "failing":
            raise NotFound("It is gone.")
        if kind == "asking":
            confirmed("Go")
        if kind == "form":
            with st.form("form"):
                confirmed("Go", st.form_submit_button)

    if "closed" not in st.session_state:
        opened()


@pytest.mark.parametrize(
    ("kind", "buttons"),
    [
        ("asking", ["Go", "Cancel"]),
        ("form", ["Go", "Cancel"]),
        ("showing", ["Close"]),
        ("failing", ["Close"]),
    ],
)
def test_a_dialog_has_one_button_that_leaves_it(kind, buttons):
    app = AppTest.from_function(page, args=(kind,), default_timeout=60).run()
    assert not app.exception
    assert [each.label for each in app.button] == buttons
    assert not app.button[-1].click().run().button
