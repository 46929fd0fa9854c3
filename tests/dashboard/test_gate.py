"""What the server answers, request by request, without a browser."""

import re

import psutil
import pytest
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.web.server.starlette import starlette_routes
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from pellucid_dashboard.app import PAGES
from pellucid_dashboard.web import downloads


def every_route():
    """Streamlit's are read from its own table, so that one added by a later version is asked for too."""
    theirs = [value for name, value in vars(starlette_routes).items() if re.match("_?(BASE_)?ROUTE_", name)]
    assert any(route.startswith("media/") for route in theirs)
    ours = [*PAGES, "sign-out", *(route.path[1:] for route in downloads.ROUTES)]
    others = [
        "index.html",
        "favicon.png",
        "manifest.json",
        "auth/login",
        "oauth2callback",
        "_stcore/agent/mcp",
    ]
    tricks = ["sign-in/../media/1", "healthz/1", "sign-in/", "/sign-in"]
    return ["/" + re.sub(r"{.*?}", "1", path) for path in (*theirs, *ours, *others, *tricks)]


def ask(site, method, path, **options):
    options["headers"] = {"origin": site.url} | options.get("headers", {})
    return requests.request(method, site.url + path, allow_redirects=False, timeout=60, **options)


def open_socket(site, cookies, origin=None):
    header = "; ".join(f"{name}={value}" for name, value in cookies.items())
    address = site.url.replace("http", "ws") + "/_stcore/stream"
    return connect(address, origin=origin or site.url, additional_headers={"cookie": header}, proxy=None)


def submit_form(site, path="/sign-in", headers=None, **fields):
    form = ask(site, "GET", "/sign-in")
    proof = re.search(r'name="proof" value="(\w+)"', form.text)[1]
    data = {"proof": proof, "name": "vera", "password": site.password} | fields
    return ask(site, "POST", path, data=data, cookies=form.cookies, headers=headers or {})


def test_no_route_is_served_signed_out(site):
    script = re.search(r'src="\.(/static/.*?)"', ask(site, "GET", "/", cookies=site.cookies("vera")).text)[1]
    stale = dict.fromkeys(site.cookies("vera"), "no such session")
    for path in [script, *every_route()]:
        for method in ("GET", "POST", "PUT", "DELETE", "OPTIONS"):
            answer = ask(site, method, path, cookies=stale if method == "GET" else None)
            assert (answer.status_code, answer.text) == (401, "Sign in first."), f"{method} {path}"
        answer = ask(site, "GET", path, headers={"accept": "text/html"})
        assert answer.headers["location"].startswith("/sign-in") and not answer.content
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site, {})


def test_the_health_check_says_nothing(site):
    answer = ask(site, "GET", "/healthz")
    assert (answer.status_code, answer.content) == (204, b"")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9", 200),
        ("[::1]:9", 200),
        ("Lab.Example", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("other.example@localhost", 400),
    ],
)
def test_only_known_host_names_are_answered(site, host, status):
    assert ask(site, "GET", "/sign-in", headers={"host": host, "origin": None}).status_code == status


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:9", "null"])
def test_other_origins_are_refused_even_with_a_session(site, origin):
    cookies = site.cookies("mia")
    assert ask(site, "GET", "/", cookies=cookies, headers={"origin": origin}).status_code == 403
    assert submit_form(site, headers={"origin": origin}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site, cookies, origin)


def test_forms_need_the_proof_that_this_browser_was_given(site):
    assert submit_form(site).status_code == 303
    assert submit_form(site, proof="0" * 64).status_code == 403
    assert submit_form(site, headers={"origin": None}).status_code == 403
    cookies = site.cookies("vera")
    assert ask(site, "POST", "/sign-out", cookies=cookies, data={"proof": "é"}).status_code == 403
    assert ask(site, "GET", "/", cookies=cookies).status_code == 200


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_tls(site):
    plain = submit_form(site).headers["set-cookie"]
    assert "HttpOnly" in plain and "SameSite=lax" in plain and "Secure" not in plain
    assert "Secure" in submit_form(site, headers={"x-forwarded-proto": "https"}).headers["set-cookie"]


def test_signing_in_leads_only_to_this_site(site):
    cookies = site.cookies("vera")
    for wanted in ("//other.example", "https://other.example", "/\\other.example", "/\t/other.example"):
        assert (
            ask(site, "GET", "/sign-in", params={"next": wanted}, cookies=cookies).headers["location"] == "/"
        )
    assert submit_form(site, "/sign-in?next=/run%3Fid%3D3").headers["location"] == "/run?id=3"


def test_an_open_websocket_is_closed_at_its_next_message_after_sign_out(site):
    cookies, rerun = site.cookies("vera"), BackMsg()
    rerun.rerun_script.query_string = ""
    with open_socket(site, cookies) as stream:
        stream.send(rerun.SerializeToString())
        assert stream.recv(60)
        site.client.sign_out(*cookies.values())
        stream.send(rerun.SerializeToString())
        with pytest.raises(ConnectionClosed, match="1008"):
            while True:
                stream.recv(60)


def test_a_missing_download_is_a_sentence(site):
    answer = ask(site, "GET", "/files/run-999999.zip", cookies=site.cookies("vera"))
    assert (answer.status_code, answer.text[:23]) == (404, "There is no run 999999.")
    assert answer.headers["cache-control"] == "no-store"


def test_it_listens_on_loopback_only(site):
    children = psutil.Process(site.server.process.pid).children(recursive=True)
    listening = [
        each.laddr.ip for child in children for each in child.net_connections() if each.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
