"""Starting Streamlit with its unsafe defaults changed."""

import streamlit as st
from starlette.middleware import Middleware

from pellucid.client import Client
from pellucid.plots.style import ACCENT
from pellucid_dashboard.app import main
from pellucid_dashboard.blocks import show_failure
from pellucid_dashboard.web import downloads, signing_in
from pellucid_dashboard.web.gate import Gate

UPLOAD_LIMIT_MB = 2048

OPTIONS = {
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": UPLOAD_LIMIT_MB,
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "minimal",
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    # A full collection after each rerun would stall the next click.
    "runner.postScriptGC": False,
    "theme.base": "light",
    "theme.primaryColor": ACCENT,
    "theme.linkColor": ACCENT,
    "theme.textColor": "#1c2630",
    "theme.secondaryBackgroundColor": "#f5f7f9",
    "theme.borderColor": "#d5dce2",
    "theme.showWidgetBorder": True,
    "theme.baseRadius": "6px",
}


def serve(host: str, port: int) -> None:
    root = Client()  # keeps the store open for the clients that pages make
    app = st.App(
        main,
        routes=[*signing_in.routes(root), *downloads.ROUTES],
        middleware=[Middleware(Gate, client=root)],
        on_script_error=show_failure,
    )
    app.run(config={"server.address": host, "server.port": port, **OPTIONS})
