"""One's own password."""

import streamlit as st

from pellucid.client import Client
from pellucid.errors import InputError
from pellucid_dashboard import layout
from pellucid_dashboard.pages.admin import new_password


def page(client: Client) -> None:
    layout.title(client.user.name, client.user.role.capitalize(), "A new password signs you out everywhere.")
    with st.form("password", width=420):
        old = st.text_input("Current password", type="password", autocomplete="current-password")
        new, again = new_password("New password"), new_password("New password again")
        clicked = st.form_submit_button("Change the password", type="primary")
    if clicked:
        if new != again:
            raise InputError("The two new passwords differ. Type them again.")
        client.change_password(old, new)
        st.rerun()
