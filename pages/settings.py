"""Settings: everyone's password, tokens and links; for the owner, also services and users."""

import streamlit as st

from core.app import running_app
from core.ui.profile.sharing import exposed_details
from core.ui.settings.connections import render_connections
from core.ui.settings.forms import settings_form
from core.ui.settings.people import password_changer, token_manager, user_manager
from core.ui.sharing import link_manager
from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading, show

user, setup = require_user(), running_app().setup

own = ["Password", "API tokens", "Shared links"]
if user.is_owner:
    page_heading("Settings", "Changes apply at once. A value set in the environment always wins.")
    names = ["Model", "Web search", "Claim check", "Profile", "People", *own, "Health"]
else:
    page_heading("Settings", "Your own account. The owner sets up the model and web search.")
    names = own
tabs = dict(zip(names, st.tabs(names), strict=True))

with tabs["Password"]:
    password_changer(user)
with tabs["API tokens"]:
    st.caption("Scripts send a token as `Authorization: Bearer TOKEN` and act as you.")
    token_manager(user)
with tabs["Shared links"]:
    st.caption("Anyone who has one of these links can read what it shows, without signing in.")
    link_manager(user)

if user.is_owner:
    fields = setup.fields(user)
    with tabs["Model"]:
        settings_form(user, "model", fields)
    with tabs["Web search"]:
        settings_form(user, "search", fields)
    with tabs["Claim check"]:
        st.caption("Defaults for a model's answers. Each question can choose otherwise.")
        settings_form(user, "check", fields)
    with tabs["Profile"]:
        st.caption("Let visitors ask about you, and answer them from your CV.")
        settings_form(user, "profile", fields)
        if (profile := running_app().profile.overview(user)).exposed:
            exposed_details(profile)
    with tabs["People"]:
        st.caption("Each user's threads and documents are private, also from you.")
        user_manager(user)
    with tabs["Health"]:
        st.caption("Calls every part for real, which spends one short model reply and one search.")
        if st.button("Check everything", icon=":material/stethoscope:"):
            with st.spinner("Checking"):
                connections = setup.doctor(user)
            show(render_connections(connections))
