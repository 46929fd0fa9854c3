"""The session cookie, and the token that ties a form to the browser that was given it."""

import hashlib
from typing import Literal

from starlette.requests import HTTPConnection
from starlette.responses import Response

Purpose = Literal["session", "form"]


def cookie_name(purpose: Purpose, host: str) -> str:
    """Browsers share cookies between ports, so two servers on one machine need different names."""
    port = host.rpartition(":")[2]
    return f"pellucid_{purpose}_{port}" if port.isdecimal() else f"pellucid_{purpose}"


def read_cookie(request: HTTPConnection, purpose: Purpose) -> str:
    return request.cookies.get(cookie_name(purpose, request.headers["host"]), "")


def set_cookie(
    request: HTTPConnection, response: Response, purpose: Purpose, value: str, seconds: int
) -> None:
    # Lax, not Strict: a colleague's link in a mail should open without another sign-in.
    response.set_cookie(
        cookie_name(purpose, request.headers["host"]),
        value,
        max_age=seconds,
        httponly=True,
        samesite="lax",
        secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
    )


def form_token(cookie: str) -> str:
    return hashlib.sha256(f"form {cookie}".encode(errors="replace")).hexdigest()
