"""Whether the profile is public, and how to put it on a site."""

from urllib.parse import urljoin

import streamlit as st

from core.app import running_app
from core.types import User
from core.types.profile import Overview
from core.ui.answer.turn import copy_button
from core.ui.profile.texts import row
from core.ui.profile.visitor import PATH
from core.ui.shell.markup import dotted, icon, new_tab_link, tag
from core.ui.shell.widgets import errors_shown, notice, show
from core.wording import counted


def standing(overview: Overview, unanswered: int) -> None:
    words = dotted(
        overview.name,
        "fictional sample" if overview.is_sample else None,
        "published" if overview.published else "only you can see it",
        counted(unanswered, "unanswered question") if unanswered else None,
    )
    link = new_tab_link("sb-tool sb-outlined", PATH, "Try it as a visitor", icon("open_in_new"))
    show(tag("div", "sb-list-head", tag("span", "sb-muted", words[0].upper() + words[1:]), link))


def exposed_details(overview: Overview) -> None:
    rows = [row(each.text, dotted(each.kind, *each.places)) for each in overview.exposed]
    withheld = (tag("li", "", line.lstrip("# "), dir="auto") for line in overview.withheld)
    show(
        tag("h3", "sb-label", "Addresses and numbers that visitors can get"),
        tag("ul", "sb-list sb-profile-list", rows) if rows else None,
        tag(
            "p",
            "sb-muted sb-profile-note",
            "To keep one back, edit the text or answer that holds it." if rows else "None found.",
        ),
        [
            tag("h3", "sb-label", "Kept from visitors, as other people's details"),
            tag("ul", "sb-muted", withheld),
        ]
        if overview.withheld
        else None,
    )


def sharing(user: User, overview: Overview) -> None:
    app = running_app()
    settings = app.settings()
    address = urljoin(settings.public_url or st.context.url or "/", PATH)
    if overview.published:
        show(notice("success", f"Anyone who can reach {address} may ask.", "Published"))
    else:
        text = "Once you publish, visitors can be shown any part of this profile, and nothing else."
        show(notice("info", text, "Not published"))
    exposed_details(overview)
    with errors_shown():
        label = "Stop publishing" if overview.published else "Publish"
        if st.button(label, type="secondary" if overview.published else "primary"):
            app.setup.save(user, {"PROFILE_PUBLISHED": "false" if overview.published else "true"})
            app.profile.warm_up()
            st.rerun()
    code = f'<iframe src="{address}" title="Ask me" width="100%" height="640"></iframe>'
    sites = ", ".join(settings.profile_allowed_origins) or "none yet"
    show(
        tag("h3", "sb-label", "Embed it in your site"),
        tag("p", "", tag("code", "sb-secret", code), copy_button(code, "Copy", "Copy the HTML")),
        tag("p", "sb-muted", f"Sites that may embed it: {sites}. Name them in Settings › Profile."),
    )
