"""Accounts and the audit log."""

from functools import partial

import streamlit as st

from pellucid.client import Client
from pellucid.plots.blocks import Table, Text
from pellucid.reports.elements import Heading
from pellucid.store.accounts import MIN_PASSWORD_LENGTH, ROLES, User
from pellucid_dashboard import layout
from pellucid_dashboard.blocks import sentences, show
from pellucid_dashboard.session import confirm

_RIGHTS = {
    "viewer": "Reads and exports everything, and changes nothing",
    "member": "Also imports, trains, explains, reviews, and deletes their own work",
    "admin": "Also deletes anyone's work, and manages accounts",
}
_FIRST_ACCOUNT = (
    "There are no accounts, so whoever has the sign-in link is the admin. The first account, which should be "
    "your own, ends that: the link stops working, and everyone signs in with a password."
)


def page(client: Client) -> None:
    layout.title("Admin", "Who may sign in, and what they have done.")
    layout.tabs({"Accounts": partial(_accounts, client), "Audit log": partial(_audit_log, client)})


def new_password(label: str) -> str:
    hint = f"At least {MIN_PASSWORD_LENGTH} characters"
    return st.text_input(label, type="password", placeholder=hint, autocomplete="new-password")


def _accounts(client: Client) -> None:
    users = client.users()
    rows = [[user.name, user.role, _RIGHTS[user.role]] for user in users]
    show(Table(["Account", "Role", "Rights"], rows) if users else Text(_FIRST_ACCOUNT, "note"))
    left, right = st.columns(2, gap="large")
    with left, sentences():
        _add(client, is_first=not users)
    if others := [user for user in users if user.name != client.user.name]:
        with right, sentences():
            _change(client, others)


def _done(message: str) -> None:
    confirm(message)
    st.rerun()


def _add(client: Client, is_first: bool) -> None:
    show(Heading("Add an account"))
    with st.form("add account", border=False, clear_on_submit=True):
        name, password = st.text_input("Name", autocomplete="off"), new_password("Password")
        role = "admin" if is_first else st.selectbox("Role", ROLES, ROLES.index("member"))
        if st.form_submit_button("Add the account", type="primary"):
            _done(f"Added {client.add_user(name, role, password).name}.")


def _change(client: Client, users: list[User]) -> None:
    show(Heading("Change an account"))
    roles = {user.name: user.role for user in users}
    name = st.selectbox("Account", list(roles), key="account")
    with st.form(f"change {name}", border=False, clear_on_submit=True):
        password = new_password("New password (optional)")
        role = st.selectbox("New role", ROLES, ROLES.index(roles[name]))
        if st.form_submit_button("Save the changes"):
            if password:
                client.set_password(name, password)
            if role != roles[name]:
                client.set_role(name, role)
            _done(f"Saved {name}.")
    with st.popover("Remove…", type="tertiary"):
        st.write("Their open tabs are signed out. Their data sets and runs stay.")
        if st.button("Remove the account", type="primary"):
            client.remove_user(name)
            _done(f"Removed {name}.")


def _audit_log(client: Client) -> None:
    entries, has_more = layout.read_page(client.audit_log)
    rows = [[layout.when(entry.created), entry.owner, entry.action, entry.subject] for entry in entries]
    show(Table(["When", "Who", "Did", "What"], rows))
    layout.pager(has_more)
