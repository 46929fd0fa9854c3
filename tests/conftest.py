import os
from contextlib import closing
from pathlib import Path

import pytest

from tests import servers


@pytest.fixture(scope="session", autouse=True)
def no_real_store(tmp_path_factory):
    """Whatever the shell has set, no test touches the user's own store."""
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - servers.clean_environment().keys() - {"PELLUCID_DATA"}:
            patch.delenv(name)
        patch.setenv("PELLUCID_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("PELLUCID_DATA"):
        pytest.skip("PELLUCID_DATA is unset")
    return Path(os.environ["PELLUCID_DATA"]).resolve()


def started(server_class):
    try:
        return closing(server_class())
    except servers.MissingProgramError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres():
    with started(servers.Postgres) as server:
        yield server


@pytest.fixture
def redis():
    with started(servers.Redis) as server:
        yield server


@pytest.fixture(scope="session")
def start_server():
    return servers.running_server
