"""What runs at every click: the session check, the menu, and the page that the address names."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module

import streamlit as st

from pellucid.client import Client
from pellucid.errors import AccessError
from pellucid.reports.elements import Phrase
from pellucid.store.accounts import Role
from pellucid_dashboard import addresses, layout, session
from pellucid_dashboard.blocks import sentences
from pellucid_dashboard.markup import LOGO, SCRIPT, STYLE
from pellucid_dashboard.web.cookies import form_token


@dataclass(frozen=True)
class Page:
    module: str
    title: str
    role: Role = "viewer"
    under: str | None = None  # the entry of the menu that it belongs to, if it is not one itself


PAGES = {
    "": Page("start", "Start", under=""),
    "datasets": Page("datasets", "Data sets"),
    "dataset": Page("dataset", "Data set", under="datasets"),
    "import": Page("importing", "Import", "member", under="datasets"),
    "train": Page("train", "Train", "member"),
    "runs": Page("runs", "Runs"),
    "run": Page("run", "Run", under="runs"),
    "compare": Page("compare", "Compare runs", under="runs"),
    "explain": Page("explain", "Explain", "member"),
    "cases": Page("cases", "Cases"),
    "case": Page("case", "Case", under="cases"),
    "jobs": Page("jobs", "Jobs"),
    "job": Page("job", "Job", under="jobs"),
    "admin": Page("admin", "Admin", "admin"),
    "account": Page("account", "Your account", under="account"),
}


def main() -> None:
    with sentences():
        client = session.signed_in_client()
        pages = {
            path: st.Page(
                partial(_open, page, client), title=page.title, url_path=path or "start", default=not path
            )
            for path, page in PAGES.items()
        }
        current = st.navigation(list(pages.values()), position="hidden")
        addresses.register(pages, current.url_path)
        _frame(client, current.url_path)
        current.run()


def _frame(client: Client, path: str) -> None:
    st.set_page_config(f"{PAGES[path].title} · Pellucid", LOGO, "wide")
    st.html(f"<style>{STYLE}</style>")
    entries = [
        Phrase(page.title, href=f"/{each}")
        for each, page in PAGES.items()
        if page.under is None and client.user.may(page.role)
    ]
    layout.part("menu", entries, f"/{PAGES[path].under or path}", client.user, form_token(session.token()))
    # The script runs again, and so scrolls to the top, whenever its text changes.
    st.html(f"<script>{SCRIPT}// {addresses.jumps()}</script>", unsafe_allow_javascript=True)
    session.show_confirmation()


def _open(page: Page, client: Client) -> None:
    if not client.user.may(page.role):
        raise AccessError(f"This page needs the {page.role} role. Ask an admin for it.")
    import_module(f"pellucid_dashboard.pages.{page.module}").page(client)
