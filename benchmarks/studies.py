"""Studies of the real methods on the public data sets, without a database."""

import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness import real_data
from pellucid import data
from pellucid.cache import ArrayCache
from pellucid.cases import CaseSet
from pellucid.methods import open_method, settings_class
from pellucid.methods.protocol import Method, Workspace
from pellucid.methods.settings import RunSettings
from pellucid.pixels import MemoryPixels
from pellucid.study import Study, cross_validate


@cache
def imported(name: str, **options: Any) -> CaseSet:
    return data.read_dataset(real_data(name), MemoryPixels(), data.ImportOptions(**options)).cases


def workspace() -> Workspace:
    """Features are kept between benchmarks, in PELLUCID_BENCHMARK_CACHE or the temporary folder."""
    folder = os.environ.get("PELLUCID_BENCHMARK_CACHE") or Path(tempfile.gettempdir(), "pellucid-benchmarks")
    return Workspace(ArrayCache(Path(folder)))


def opened(name: str, **given: Any) -> tuple[Method, RunSettings]:
    settings = settings_class(name).parse(given)
    return open_method(name, settings, workspace()), settings


def study(name: str, cases: CaseSet, **given: Any) -> Study:
    method, settings = opened(name, **given)
    return cross_validate(method, cases, settings)
