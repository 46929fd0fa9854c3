import pytest

from pellucid.cache import ArrayCache
from pellucid.data import synthetic
from pellucid.methods.protocol import Workspace
from pellucid.pixels import MemoryPixels


@pytest.fixture(scope="session")
def tissue():
    return synthetic.tissue(MemoryPixels(), patients=12, per_patient=3, size=96, seed=0)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(ArrayCache(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def tiny():
    return {"backbone": "test_resnet", "weights": "random", "image_size": 64}
