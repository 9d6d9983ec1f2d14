"""The forms that test and save a group of settings."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from core.app import SettingField, running_app
from core.config import SEARCH_NAMES
from core.types import User
from core.ui.settings.connections import render_test_result
from core.ui.shell.markup import tag
from core.ui.shell.widgets import errors_shown, notice, show

_SELDOM_NEEDED = {
    "LLM_MODEL_SMALL",
    "LLM_MODEL_MID",
    "LLM_MODEL_STRONG",
    "LLM_CONTEXT_WINDOW",
    "TAVILY_BASE_URL",
}
_CHOICE_NAMES = {
    "": "Not set",
    "anthropic": "Anthropic",
    "openai": "OpenAI",
    "google": "Google Gemini",
    "openrouter": "OpenRouter",
    "xai": "xAI",
    "ollama": "Ollama",
    "openai-compatible": "OpenAI-compatible server",
    **SEARCH_NAMES,
    "off": "Off",
}


def settings_form(user: User, group: str, fields: Sequence[SettingField]) -> None:
    setup = running_app().setup
    # New widget keys after each save empty the box that a key was typed into.
    saves = st.session_state.setdefault("settings-saves", 0)
    fields = [field for field in fields if field.group == group]
    entered, version = {}, str(saves)
    if fields[0].name == "LLM_PROVIDER":
        # Outside the form, so that another provider empties the old one's boxes at once.
        provider, *fields = fields
        with st.container(gap="xxsmall"):
            chosen = entered[provider.name] = _input(provider, f"{provider.name}-{saves}")
        if chosen not in (None, provider.value):
            version, fields = f"{saves}-{chosen}", list(map(_emptied, fields))
    with st.form(f"settings-{group}", border=False):
        usual = st.grid(2, min_column_width=260)
        more = usual
        if any(field.name in _SELDOM_NEEDED for field in fields):
            more = st.expander("More settings").grid(2, min_column_width=260)
        for field in fields:
            with (more if field.name in _SELDOM_NEEDED else usual).container(gap="xxsmall"):
                entered[field.name] = _input(field, f"{field.name}-{version}")
        with st.container(horizontal=True):
            locked = all(field.from_environment for field in fields) and not any(entered.values())
            save = st.form_submit_button("Save", type="primary", disabled=locked)
            test = st.form_submit_button("Test")
    values = {name: value for name, value in entered.items() if value is not None}
    with errors_shown():
        if save:
            setup.save(user, values)
            st.session_state["settings-saves"] = saves + 1
            st.session_state[f"saved-{group}"] = True
            st.rerun()
        if test:
            with st.spinner("Testing"):
                result = setup.test(user, group, values)
            show(render_test_result(result))
    if st.session_state.pop(f"saved-{group}", False):
        show(notice("success", "Saved. The next question will use it."))


def _emptied(field: SettingField) -> SettingField:
    stays = field.from_environment or not field.is_for_one_provider
    return field if stays else replace(field, value="", is_set=False)


def _input(field: SettingField, key: str) -> str | None:
    """What was entered; None leaves the setting as it is."""
    if field.switch:
        is_on = st.toggle(
            field.label, field.value == "true", key=key, disabled=field.from_environment
        )
        _explain(field)
        if field.from_environment:
            _say_locked(field)
            return None
        return "true" if is_on else ""
    if field.from_environment:
        shown = "Hidden" if field.secret else _CHOICE_NAMES.get(field.value, field.value)
        st.text_input(
            field.label, shown, key=f"{key}-locked", disabled=True, icon=":material/lock:"
        )
        _say_locked(field)
        return None
    if field.secret:
        return _secret(field, key)
    value: str
    if field.choices:
        choices = ["", *field.choices]
        value = st.selectbox(
            field.label,
            choices,
            choices.index(field.value),
            format_func=lambda choice: _CHOICE_NAMES.get(choice, choice),
            key=key,
            filter_mode=None,
        )
    else:
        value = st.text_input(field.label, field.value, key=key) or ""
    _explain(field)
    return value


def _secret(field: SettingField, key: str) -> str | None:
    typed = st.text_input(
        field.label,
        key=key,
        type="password",
        autocomplete="off",
        placeholder="Saved. Type to replace it" if field.is_set else None,
    )
    if not field.is_set:
        _explain(field)
    elif st.checkbox("Forget the saved key", key=f"{key}-forget"):
        return typed
    return typed or None


def _say_locked(field: SettingField) -> None:
    st.caption(f"Locked: `{field.name}` is set in the environment.")


def _explain(field: SettingField) -> None:
    show(tag("p", "sb-muted", field.help))
