"""One real server, with its workers and an account of each role, shared by all the browser tests."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from pellucid import Client
from tests import browsers
from tests.servers import Server
from tests.tables import write_table

PASSWORD = "a long enough password"


@dataclass
class Site:
    server: Server
    client: Client
    inbox: Path  # the one folder that accounts may import from
    password: str = PASSWORD

    @property
    def url(self):
        return self.server.url

    def cookies(self, name):
        return {
            f"pellucid_session_{self.url.rpartition(':')[2]}": self.client.sign_in(name, PASSWORD, "tests")
        }


@pytest.fixture(scope="session")
def site(tmp_path_factory, start_server):
    home, inbox = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("inbox")
    client = Client(home=home)
    for name, role in {"vera": "viewer", "mia": "member", "ada": "admin"}.items():
        client.add_user(name, role, PASSWORD)
    environment = {"PELLUCID_IMPORT_ROOTS": str(inbox), "PELLUCID_ALLOWED_HOSTS": "lab.example"}
    with start_server(home, env=environment) as server:
        yield Site(server, client, inbox)


@pytest.fixture(scope="session")
def context():
    """Shared, so that the browser fetches and compiles Streamlit's scripts once."""
    with browsers.chromium() as browser:
        yield browser.new_context(viewport={"width": 1300, "height": 1600})


@pytest.fixture
def new_tab(context):
    """After the test, no tab may have asked anything of another machine, or have met a script error."""
    tabs = []

    def open_tab():
        tabs.append(browsers.Tab(context))
        return tabs[-1]

    yield open_tab
    for page in context.pages:
        page.close()
    context.clear_cookies()
    local = ("http://127.0.0.1:", "data:", "blob:", "file:")
    assert [url for tab in tabs for url in tab.requested if not url.startswith(local)] == []
    assert [error for tab in tabs for error in tab.script_errors] == []


@pytest.fixture
def tab_of(site, context, new_tab):
    def signed_in(name, path="/"):
        ((cookie, token),) = site.cookies(name).items()
        context.add_cookies([{"name": cookie, "value": token, "url": site.url}])
        tab = new_tab()
        tab.page.goto(site.url + path)
        tab.page.wait_for_selector("h1")
        tab.settle()
        return tab

    return signed_in


@pytest.fixture(scope="session")
def table_run(site):
    """Owned by the local user, so that no member may change it."""
    dataset = site.client.import_dataset(write_table(site.inbox / "table.csv"), "Table")
    return site.client.train(dataset, "choquet", {"folds": 3})
