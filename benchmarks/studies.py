"""Studies of the real methods on the public data sets, without a database."""

import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import MissingDataError, real_data
from pellucid import data
from pellucid.cache import ArrayCache
from pellucid.cases import CaseSet
from pellucid.methods import open_method, settings_class
from pellucid.methods.protocol import Method, Workspace
from pellucid.methods.settings import RunSettings
from pellucid.pixels import MemoryPixels
from pellucid.results import FINAL
from pellucid.store.files import FileStore
from pellucid.study import Study, cross_validate
from pellucid.study.diagnosing import Diagnoser
from pellucid.study.external import evaluate
from pellucid.study.records import Ancestry


@cache
def imported(name: str, **options: Any) -> CaseSet:
    return data.read_dataset(real_data(name), MemoryPixels(), data.ImportOptions(**options)).cases


def downloaded(variable: str) -> CaseSet:
    """The set in the folder that a variable names. Its pixels stay on disk, since they may not fit memory."""
    if not os.environ.get(variable):
        raise MissingDataError(f"{variable} does not name the download's folder")
    return data.read_dataset(Path(os.environ[variable]), FileStore(f"{_kept()}/pixels")).cases


def workspace() -> Workspace:
    return Workspace(ArrayCache(_kept() / "features"))


def _kept() -> Path:
    """Where what one benchmark computes waits for the next."""
    return Path(
        os.environ.get("PELLUCID_BENCHMARK_CACHE") or Path(tempfile.gettempdir(), "pellucid-benchmarks")
    )


def opened(name: str, **given: Any) -> tuple[Method, RunSettings]:
    settings = settings_class(name).parse(given)
    return open_method(name, settings, workspace()), settings


def study(name: str, cases: CaseSet, **given: Any) -> Study:
    method, settings = opened(name, **given)
    return cross_validate(method, cases, settings)


def continued(name: str, cases: CaseSet, earlier: Study, same_cases: bool = False, **given: Any) -> Study:
    """A study that starts from an earlier one's networks."""
    rows = np.arange(len(cases))
    seen = {model: np.isin(rows, each.trained_on) & same_cases for model, each in earlier.models.items()}
    method, settings = opened(name, **given)
    ancestry = Ancestry(seen, lambda model: earlier.models[model].saved.parts)
    return cross_validate(method, cases, settings, ancestry=ancestry)


def applied(name: str, earlier: Study, cases: CaseSet) -> Study:
    """An earlier study's final model on other people's cases."""
    method, _ = opened(name)
    diagnoser = Diagnoser.load(method, earlier.models[FINAL].saved.parts)
    return evaluate(diagnoser, method, cases, np.zeros(len(cases), bool))
