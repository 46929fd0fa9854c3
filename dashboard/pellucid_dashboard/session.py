"""Who is at the browser."""

import streamlit as st

from pellucid.client import Client
from pellucid_dashboard.blocks import literal
from pellucid_dashboard.web.cookies import cookie_name


def token() -> str:
    return st.context.cookies.get(cookie_name("session", st.context.headers.get("host", "")), "")


def signed_in_client() -> Client:
    """Without a live session, the tab goes back to the sign-in form."""
    user = Client().session_user(token())
    if user is None:
        st.html("<script>location.reload()</script>", unsafe_allow_javascript=True)
        st.stop()
    return Client(user)


def record_view(client: Client, subject: str) -> None:
    """Once per tab and subject, since every click draws the page again."""
    seen = st.session_state.setdefault("viewed", set())
    if subject not in seen:
        client.record_view(subject)
        seen.add(subject)


def confirm(message: str) -> None:
    """Say that something is done, on the next page that is drawn."""
    st.session_state["confirmation"] = message


def show_confirmation() -> None:
    if message := st.session_state.pop("confirmation", None):
        st.toast(literal(message), icon=":material/check:")
