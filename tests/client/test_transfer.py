"""Runs that start from other runs, through the store: nobody whom an ancestor saw is held out."""

import pytest

from pellucid import Client
from pellucid.data.examples import write_tissue
from pellucid.errors import InputError

TINY = {"backbone": "test_resnet", "weights": "random", "image_size": 96, "folds": 2, "calibrate": False}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transfer")
    client = Client(home=folder / "home")
    for seed, name in enumerate(["first", "second"]):
        client.import_dataset(write_tissue(folder / name, seed, patients=8), name)
    client.add_cases("second", "both", folder / "first")
    return client


def folds(run):
    return {frozenset(row.case for row in run.predictions if row.fold == fold) for fold in range(2)}


def test_pretrain_then_fine_tune_then_lattice(client):
    pretrained = client.train("first", "cnn", TINY | {"epochs": 1})
    tuned = client.train("second", "cnn", TINY | {"epochs": 1, "training": "last_block"}, parent=pretrained)
    lattice = client.train("second", "lattice", TINY | {"seed": 5}, parent=tuned)
    assert folds(lattice) == folds(tuned)
    report = client.export_files(lattice)["report.html"]
    assert "Beside the run that it started from" in report and f"{tuned.id}: {tuned.settings.TITLE}" in report

    client.name_attribute(lattice, "pattern 1", "crowded glands")
    client.delete_run(pretrained.id)
    grown = client.train("both", "lattice", TINY, parent=lattice)
    assert {row.case for row in grown.predictions} == {case.key for case in client.cases("second")}
    assert grown.outcome.training_only == len(client.cases("first"))
    assert grown.names == {"pattern 1": "crowded glands"}


def test_a_start_that_leaves_nobody_to_test_on_is_refused_when_submitted(client):
    by_image = client.train("first", "lattice", TINY | {"split": "image", "folds": 5})
    queued = len(client.jobs())
    with pytest.raises(InputError, match="trained on every patient"):
        client.submit_training("first", "lattice", TINY, parent=by_image)
    assert len(client.jobs()) == queued
