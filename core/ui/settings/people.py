"""The owner's list of users, and each user's password and API tokens."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.types.people import Account
from core.ui import deletion
from core.ui.answer.turn import copy_button
from core.ui.shell.account_forms import change_password_form, new_user_form
from core.ui.shell.markup import button, day, dotted, icon, icon_button, join, tag
from core.ui.shell.session import require_user, session_cookie
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    errors_shown,
    finish_dialog,
    notice,
    redraw,
    show,
)
from core.wording import counted


def password_changer(user: User) -> None:
    accounts = running_app().accounts
    if accounts.password_is_fixed(user):
        st.caption("Your password is `ACCESS_PASSWORD`. Change it in the environment.")
        return
    with errors_shown():
        if entered := change_password_form(_form_key("password")):
            accounts.change_password(user, *entered, st.context.ip_address, session_cookie())
            said = "Your password is changed. Other browsers are signed out."
            if accounts.tokens(user):
                said += " Your API tokens go on working: revoke them under API tokens."
            _empty_form("password", said)
    _say_done("password")


def user_manager(owner: User) -> None:
    people = running_app().people
    click = clickable(tag("ul", "sb-list sb-people", map(_row, people.listing(owner))), key="users")
    with errors_shown():
        if new := new_user_form(_form_key("user")):
            added = people.add(owner, new.name, new.password, new.full_name)
            _empty_form("user", f"Added {added.name}. Give them the password yourself.")
    _say_done("user")
    if click and click.action == "enable":
        with errors_shown():
            people.enable(owner, click.value)
            st.rerun()
    elif click:
        dialogs = {"disable": _disable, "reset": _reset, "delete": _delete, "tokens": _tokens_of}
        dialogs[click.action](click.value)


def _form_key(form: str) -> str:
    return f"{form}-form-{st.session_state.get(f'{form}-forms-sent', 0)}"


def _empty_form(form: str, message: str) -> None:
    """By a new key, and only on success: a refused form keeps what was typed."""
    st.session_state[f"{form}-forms-sent"] = st.session_state.get(f"{form}-forms-sent", 0) + 1
    st.session_state[f"{form}-form-done"] = message
    st.rerun()


def _say_done(form: str) -> None:
    if message := st.session_state.pop(f"{form}-form-done", None):
        show(notice("success", message))


def _row(account: Account) -> Markup:
    name = account.name

    def tool(action: str, words: str) -> Markup:
        label = f"{words}: {name}"
        return button(
            "sb-tool sb-outlined", words, data_action=action, data_value=name, aria_label=label
        )

    about = dotted(account.full_name, "You" * account.is_owner, f"Added {day(account.created_at)}")
    tools = (
        tag("span", "sb-state sb-warning", icon("block"), "Disabled") if account.disabled else None,
        tool("tokens", counted(account.tokens, "API token")) if account.tokens else None,
        tool("reset", "Reset password"),
        tool("enable", "Enable") if account.disabled else tool("disable", "Disable"),
        icon_button("delete", f"Delete {name}", data_action="delete", data_value=name),
    )
    return tag(
        "li",
        "",
        tag("div", "sb-grow", tag("span", "sb-name", name), tag("span", "sb-muted", about)),
        None if account.is_owner else tag("span", "sb-people-tools", tools),
    )


@dialog("Disable user?")
def _disable(name: str) -> None:
    owner = require_user()
    effect = (
        " is signed out, and their running jobs stop. Their tokens, links and digests do not work "
        "until you enable them again. Nothing is deleted."
    )
    show(tag("p", "", tag("q", "", name), effect))
    if confirmed("Disable"):
        running_app().people.disable(owner, name)
        st.rerun()


@dialog("Reset password", on_dismiss=redraw)
def _reset(name: str) -> None:
    owner = require_user()
    effect = " is signed out, and gets a generated password for you to pass on."
    show(tag("p", "", tag("q", "", name), effect))
    people, revoke = running_app().people, False
    if tokens := [token.name for token in people.tokens(owner, name)]:
        listed = f"A new password does not stop their API tokens: {', '.join(tokens)}."
        show(tag("p", "sb-muted", listed))
        revoke = st.checkbox("Revoke their API tokens too")
    if confirmed("Reset"):
        new = people.reset(owner, name, revoke_tokens=revoke)
        fates = {"revoked": new.revoked_tokens, "still working": new.working_tokens}
        finish_dialog(
            shown_once(new.password or ""),
            (
                tag("p", "sb-muted", f"API tokens {fate}: {', '.join(names)}.")
                for fate, names in fates.items()
                if names
            ),
        )


@dialog("Revoke a user's tokens")
def _tokens_of(name: str) -> None:
    owner, people = require_user(), running_app().people
    show(tag("p", "", "These let scripts act as ", tag("q", "", name), " until they are revoked."))
    labels = {
        t.name: dotted(t.name, f"created {day(t.created_at)}") for t in people.tokens(owner, name)
    }
    chosen = st.multiselect(
        "Tokens to revoke", list(labels), list(labels), format_func=labels.__getitem__
    )
    if confirmed("Revoke", disabled=not chosen):
        for token in chosen:
            people.revoke_token(owner, name, token)
        st.rerun()


@dialog("Delete user?")
def _delete(name: str) -> None:
    if deletion.delete_user(require_user(), name):
        st.rerun()


def shown_once(secret: str) -> Markup:
    text = join(tag("code", "sb-secret", secret), copy_button(secret, "Copy", "Copy it"))
    return notice("success", text, "Copy it now: it will not be shown again")


def token_manager(user: User) -> None:
    accounts = running_app().accounts
    with (
        st.form("new-token", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Token name", placeholder="What will use it")
        create = st.form_submit_button("Create token", type="primary")
    with st.container(), errors_shown():
        if create:
            show(shown_once(accounts.create_token(user, name)))
    rows = [
        tag(
            "li",
            "",
            tag(
                "div",
                "sb-grow",
                tag("span", "sb-name", info.name),
                tag("span", "sb-muted", f"Created {day(info.created_at)}"),
            ),
            button("sb-tool sb-outlined", "Revoke", data_action="revoke", data_value=info.name),
        )
        for info in accounts.tokens(user)
    ]
    listing = tag("ul", "sb-list", rows) if rows else tag("p", "sb-muted", "No tokens yet.")
    if click := clickable(listing, key="tokens"):
        _revoke(click.value)


@dialog("Revoke token?")
def _revoke(name: str) -> None:
    user = require_user()
    show(tag("p", "", "Whatever uses ", tag("q", "", name), " will be refused from now on."))
    if confirmed("Revoke"):
        running_app().accounts.revoke_token(user, name)
        st.rerun()
