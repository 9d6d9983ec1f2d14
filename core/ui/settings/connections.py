"""What is connected, and what to set to get more."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.app import Connection, running_app
from core.types import User
from core.ui.shell.markup import icon, tag
from core.ui.shell.navigation import SETTINGS
from core.ui.shell.widgets import Tone, errors_shown, notice, show

_STATES: dict[bool | None, tuple[str, str, Tone]] = {
    True: ("Ready", "check_circle", "success"),
    None: ("Not set up", "do_not_disturb_on", "info"),
    False: ("Problem", "error", "error"),
}
# As their tabs in Settings are named.
_TITLES = {"search": "Web search", "checker": "Claim check"}


def how_to_get_a_model(user: User) -> str:
    if not user.is_owner:
        return "Ask the owner to connect one."
    return "Connect one in Settings, or set LLM_PROVIDER."


def model_needed(user: User, feature: str) -> None:
    show(notice("info", how_to_get_a_model(user), f"{feature} needs a language model"))
    if user.is_owner:
        st.page_link(SETTINGS, label="Open Settings", icon=":material/tune:")


def local_model_finder(user: User) -> None:
    """No port is tried until the owner asks."""
    setup = running_app().setup
    if not setup.can_connect_local_model(user):
        return
    with st.container(border=True), errors_shown():
        with st.container(horizontal=True, vertical_alignment="center"):
            about = "If Ollama or LM Studio is running, one of its models can write the answers."
            show(tag("strong", "", "Use a model on this machine"), tag("p", "sb-muted", about))
            look = st.button("Look for local models", icon=":material/search:")
        if look:
            st.session_state.pop("local-models", None)
            st.session_state["local-models"] = setup.find_local_models(user)
        if found := st.session_state.get("local-models"):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                model = st.selectbox(
                    "Local model", found, format_func=lambda each: f"{each.name} ({each.server})"
                )
                use = st.button("Use this model", type="primary")
            if use:
                setup.use_local_model(user, model)
                del st.session_state["local-models"]
                st.rerun()


def render_connections(connections: Sequence[Connection]) -> Markup:
    return tag("ul", "sb-connections", map(_connection, connections))


def render_test_result(connection: Connection) -> Markup:
    text = "\n".join(line for line in (connection.summary, connection.advice) if line)
    return notice(_STATES[connection.ok][2], text)


def _connection(connection: Connection) -> Markup:
    words, symbol, tone = _STATES[connection.ok]
    title = _TITLES.get(connection.part, connection.part[:1].upper() + connection.part[1:])
    return tag(
        "li",
        "",
        tag(
            "header",
            "",
            tag("h3", "", title),
            tag("span", f"sb-state sb-{tone}", icon(symbol), words),
        ),
        tag("p", "", connection.summary),
        tag("p", "sb-muted", connection.advice) if connection.advice else None,
    )
