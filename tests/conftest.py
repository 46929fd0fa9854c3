import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("PELLUCID_DATA"):
        pytest.skip("PELLUCID_DATA is unset")
    return Path(os.environ["PELLUCID_DATA"]).resolve()
