"""What is on screen is in the address, so that any view can be reloaded, shared and gone back to."""

from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st

from pellucid.errors import NotFoundError

Parameter = str | int | None
_PAGES = "pages by path"


def address(page: str, **parameters: Parameter) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")})
    return f"/{page}?{query}" if query else f"/{page}"


def here(**changes: Parameter) -> str:
    """This page's address with some parameters changed, or removed by None."""
    return address(st.session_state["page"], **{**st.query_params.to_dict(), **changes})


def parse_number(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise NotFoundError("This link is incomplete or mistyped. Copy the whole address again.")
    return int(text)


def number(name: str = "id") -> int:
    return parse_number(st.query_params.get(name, ""))


def optional_number(name: str) -> int | None:
    return number(name) if name in st.query_params else None


def register(pages: "dict[str, st.Page]", current: str) -> None:
    st.session_state[_PAGES] = pages
    st.session_state["page"] = current


def jumps() -> int:
    """How often `go` has been called for this tab."""
    return st.session_state.get("jumps", 0)


def go(page: str, **parameters: Parameter) -> NoReturn:
    query = {name: str(value) for name, value in parameters.items() if value not in (None, "")}
    st.session_state["jumps"] = jumps() + 1
    st.switch_page(st.session_state[_PAGES][page], query_params=query)
