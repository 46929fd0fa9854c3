"""Signing in, by password or by the link of a server without accounts, and signing out."""

import hmac
import re
import secrets
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from pellucid.client import Client
from pellucid.errors import PellucidError
from pellucid.store.accounts import SESSION_SECONDS
from pellucid_dashboard.markup import templates
from pellucid_dashboard.web.cookies import Purpose, form_token, read_cookie, set_cookie

_OWN_PAGE = re.compile(r"/([\w-][\w./-]*)?(\?[!-~]*)?", re.ASCII)
_MOST_FORM_BYTES = 16_384


def routes(client: Client) -> list[Route]:
    return [
        Route("/sign-in", partial(_arrive, client), methods=["GET"]),
        Route("/sign-in", partial(_submit, client), methods=["POST"]),
        Route("/sign-out", partial(_sign_out, client), methods=["POST"]),
    ]


def _arrive(client: Client, request: Request) -> Response:
    try:
        if "token" in request.query_params:
            return _enter(request, client.sign_in_by_link(request.query_params["token"]))
        if client.session_user(read_cookie(request, "session")):
            return RedirectResponse(_destination(request), 303)
    except PellucidError as error:
        return _form(client, request, str(error))
    return _form(client, request)


async def _submit(client: Client, request: Request) -> Response:
    fields = await _own_form(request, "form")
    return await run_in_threadpool(_check, client, request, fields)


def _check(client: Client, request: Request, fields: QueryParams | None) -> Response:
    if fields is None:
        return _form(client, request, "The form has expired. Try again.")
    try:
        if "link" in fields:
            return _enter(request, client.sign_in_by_link(fields["link"].strip().rpartition("token=")[2]))
        address = request.client.host if request.client else ""
        return _enter(request, client.sign_in(fields.get("name", ""), fields.get("password", ""), address))
    except PellucidError as error:
        return _form(client, request, str(error))


async def _sign_out(client: Client, request: Request) -> Response:
    if await _own_form(request, "session") is None:
        return PlainTextResponse("The form has expired. Reload the page, and sign out again.", 403)
    await run_in_threadpool(client.sign_out, read_cookie(request, "session"))
    response = RedirectResponse("/sign-in", 303)
    set_cookie(request, response, "session", "", 0)
    return response


async def _own_form(request: Request, purpose: Purpose) -> QueryParams | None:
    """The fields, if this server gave the form to this browser."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MOST_FORM_BYTES:
            return None
    fields, cookie = QueryParams(body), read_cookie(request, purpose)
    genuine = hmac.compare_digest(fields.get("proof", "").encode(), form_token(cookie).encode())
    return fields if cookie and genuine else None


def _form(client: Client, request: Request, problem: str = "") -> Response:
    cookie = read_cookie(request, "form") or secrets.token_urlsafe()
    try:
        has_accounts = client.has_accounts()
    except PellucidError:
        return PlainTextResponse("The database cannot be reached. Try again in a moment.", 503)
    page = templates.get_template("sign_in.html").render(
        has_accounts=has_accounts, problem=problem, form=form_token(cookie), next=_destination(request)
    )
    response = HTMLResponse(page, 403 if problem else 200)
    set_cookie(request, response, "form", cookie, SESSION_SECONDS)
    return response


def _enter(request: Request, session: str) -> Response:
    response = RedirectResponse(_destination(request), 303)
    set_cookie(request, response, "session", session, SESSION_SECONDS)
    return response


def _destination(request: Request) -> str:
    """Never another site."""
    wanted = request.query_params.get("next", "/")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "/"
