"""Middleware that every request passes: the right host, the right origin, and a live session."""

import re
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pellucid.client import Client
from pellucid.errors import UnavailableError
from pellucid.store.accounts import User
from pellucid_dashboard.web.cookies import read_cookie

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?")
_POLICY_VIOLATION = 1008
_HEADERS = {
    "content-security-policy": "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' blob: 'unsafe-inline' 'unsafe-eval'; object-src 'none'; form-action 'self'; "
    "base-uri 'self'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Gate:
    def __init__(self, app: ASGIApp, client: Client) -> None:
        self._app = app
        self._client = client
        self._hosts = {*_LOOPBACK, *client.config.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        answer = await self._own_answer(request)
        if scope["type"] == "http":
            return await (answer or self._app)(scope, receive, _with_headers(send, scope["path"]))
        if answer:
            return await WebSocketClose(_POLICY_VIOLATION)(scope, receive, send)
        return await self._app(scope, self._while_signed_in(request, receive, send), send)

    async def _own_answer(self, request: HTTPConnection) -> Response | None:
        """None for a request that may pass."""
        path, host = request.scope["path"], request.headers.get("host", "").lower()
        reads = request.scope.get("method") in ("GET", "HEAD")
        named = _HOST.fullmatch(host)
        if not named or self._hosts.isdisjoint({host, named[1].strip("[]")}):
            return PlainTextResponse("This host name is not in the server's PELLUCID_ALLOWED_HOSTS.", 400)
        # Browsers name the origin of every websocket and every request that changes something.
        origin = request.headers.get("origin", "").lower()
        if (origin or not reads) and origin not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if reads and path == "/healthz":
            return Response(status_code=204)
        if path == "/sign-in" and request.scope["type"] == "http":
            return None
        try:
            request.state.user = await self._user(request)
        except UnavailableError:
            return PlainTextResponse("The database cannot be reached. Try again in a moment.", 503)
        if request.state.user:
            return None
        if reads and "text/html" in request.headers.get("accept", ""):
            query = request.scope["query_string"].decode("latin-1")
            wanted = f"{path}?{query}" if query else path
            return RedirectResponse(
                "/sign-in" + ("" if wanted == "/" else f"?{urlencode({'next': wanted})}"), 303
            )
        return PlainTextResponse("Sign in first.", 401)

    async def _user(self, request: HTTPConnection) -> User | None:
        token = read_cookie(request, "session")
        return await run_in_threadpool(self._client.session_user, token) if token else None

    def _while_signed_in(self, request: HTTPConnection, receive: Receive, send: Send) -> Receive:
        """A websocket outlives its handshake, and each rerun, fragment and callback starts with a message."""

        async def checked() -> Message:
            message = await receive()
            if message["type"] != "websocket.receive":
                return message
            try:
                if await self._user(request) == request.state.user:
                    return message
            except UnavailableError:
                pass  # the browser connects again once the database is back
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
            return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}

        return checked


def _with_headers(send: Send, path: str) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_HEADERS)
            is_asset = path.startswith("/static/") and message["status"] == 200
            headers["cache-control"] = "private, max-age=31536000, immutable" if is_asset else "no-store"
        await send(message)

    return sending
