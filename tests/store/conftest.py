from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from pellucid.cases import Case, CaseSet, Column, Picture
from pellucid.config import Config
from pellucid.documents import Document
from pellucid.methods.protocol import ChoquetIndex, LatticeSummary, SavedModel
from pellucid.results import Estimate, HeldOut, Outcome
from pellucid.store import Store
from pellucid.store.datasets import ImportReport, NewDataset
from pellucid.store.files import FileStore
from pellucid.store.publishing import NewRun, publish_run
from pellucid.study.records import Study, TrainedModel


@pytest.fixture
def new_config(request, tmp_path_factory):
    def make(database):
        config = Config.load(tmp_path_factory.mktemp("home"))
        if database == "sqlite":
            return config
        return replace(config, database_url=request.getfixturevalue("postgres").new_database())

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, new_config):
    return new_config(request.param)


@pytest.fixture
def store(config):
    with closing(Store(config)) as opened:
        yield opened


@pytest.fixture
def add_dataset(store, tmp_path):
    """Case k of any data set has the same image, filled with k."""
    staging = FileStore(str(tmp_path / "staging"))

    def add(name="slides", shades=(1, 2, 3), **fields):
        pictures = {
            shade: Picture(staging.put(np.full((4, 6), shade, np.uint8)), 4, 6, box=(0, 1, 2, 3))
            for shade in shades
        }
        cases = [
            Case(f"case {shade}", "benign", f"p{shade // 2}", (picture,), {"age": 40.0 + shade})
            for shade, picture in pictures.items()
        ]
        new = NewDataset(
            **{"name": name, "owner": "a", "origin": "test", "cohort": name, "family": name} | fields
        )
        return store.datasets.add(
            new, CaseSet(cases, [Column("age", "feature", True)], staging), ImportReport(), staging
        )

    return add


@pytest.fixture
def claim_job(store):
    def claim(kind="train", request=None, **links):
        job = store.jobs.add(kind, "a", "A job", request or {"any": 1}, **links)
        return store.claims.claim(job.id, "worker")

    return claim


@pytest.fixture
def new_run():
    def make(dataset, head=b"head", parent_id=None):
        outcome = Outcome(
            classes=("benign", "malignant"),
            positive="malignant",
            split="patient",
            protocol="2 folds by patient",
            cases=3,
            patients=2,
            metrics={"accuracy": Estimate(value=0.75, low=0.5, high=0.9)},
        )
        held_out = HeldOut(
            "case 1", "p0", 0, 0, 1, "benign", "malignant", "benign", (0.25, 0.75), ("malignant",), False
        )
        parts = {"backbone": b"shared weights", "lattice": head}
        saved = SavedModel(
            parts, LatticeSummary("lattice", 3, 2, 4), [ChoquetIndex("all", 0, "age", None, 1.0)]
        )
        study = Study(
            outcome, [held_out], Document({"found": 1}), {"final": TrainedModel(saved, np.arange(3))}
        )
        marks = {"final": np.array([7], np.uint64)}
        return NewRun("lattice", dataset, [], parent_id, {"seed": 0}, {"device": "cpu"}, study, marks)

    return make


@pytest.fixture
def add_run(store, claim_job, new_run):
    return lambda dataset, **details: publish_run(store, claim_job(), new_run(dataset, **details))
