"""Settings: the model, web search, the claim check, the profile, API tokens, and health."""

import streamlit as st

from core.app import running_app
from core.ui.connections import render_connections
from core.ui.session import require_user
from core.ui.settings import settings_form
from core.ui.tokens import token_manager
from core.ui.widgets import page_heading, show

user, setup = require_user(), running_app().setup

page_heading("Settings", "Changes apply at once. A value set in the environment always wins.")
fields = setup.fields(user)
model, search, check, profile, tokens, health = st.tabs(
    ["Model", "Web search", "Claim check", "Profile", "API tokens", "Health"]
)
with model:
    settings_form(user, "model", fields)
with search:
    settings_form(user, "search", fields)
with check:
    st.caption("Defaults for a model's answers. Each question can choose otherwise.")
    settings_form(user, "check", fields)
with profile:
    st.caption("Let visitors ask about you, and answer them from your CV.")
    settings_form(user, "profile", fields)
with tokens:
    st.caption("Scripts send a token as `Authorization: Bearer TOKEN` and act as you.")
    token_manager(user)
with health:
    st.caption("Calls every part for real, which spends one short model reply and one search.")
    if st.button("Check everything", icon=":material/stethoscope:"):
        with st.spinner("Checking"):
            connections = setup.doctor(user)
        show(render_connections(connections))
