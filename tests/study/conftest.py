"""A small real method and synthetic tables, so that the study is tested apart from the product's methods."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from pellucid.cases import Case, CaseSet, Column
from pellucid.documents import Document
from pellucid.methods.protocol import Prediction, SavedModel
from pellucid.pixels import MemoryPixels

FEATURES = ("a", "b", "c")


@dataclass
class Centroids:
    centres: np.ndarray
    log: list
    validation = None

    def inputs(self, cases):
        self.log.extend(case.label for case in cases)
        return np.array([[case.values[name] for name in FEATURES] for case in cases])

    def embed(self, cases):
        return self.predict(cases).embedding

    def predict(self, cases):
        rows = self.inputs(cases)
        distances = np.square(rows[:, None] - self.centres).sum(axis=2)
        scores = np.exp(distances.min(axis=1, keepdims=True) - distances)
        return Prediction(
            scores / scores.sum(axis=1, keepdims=True), scores.argmax(axis=1), rows.astype("f4")
        )

    def save(self):
        return SavedModel({"centres": Document(arrays={"centres": self.centres}).to_bytes()})


class NearestCentroid:
    """Keeps the tasks that it was given, and every label that it was shown outside them."""

    def __init__(self):
        self.tasks, self.labels_shown, self.prepared_from = {}, [], None

    def left_out(self, cases):
        return {case.key: "It has no measurements." for case in cases if "a" not in case.values}

    def prepare(self, cases, parent, progress):
        self.labels_shown.extend(case.label for case in cases)
        self.prepared_from = parent

    def fit(self, task):
        assert task.name not in self.tasks
        self.tasks[task.name] = task
        rows = Centroids(None, []).inputs(task.cases)
        centres = np.array([rows[task.labels == k].mean(axis=0) for k in range(len(task.classes))])
        return Centroids(centres, self.labels_shown)

    def load(self, parts):
        return Centroids(Document.from_bytes(parts["centres"]).arrays["centres"], self.labels_shown)

    def summarise(self, folds, final, progress):
        return Document({"folds": [fold.name for fold in folds]})


def table(patients=30, per_patient=3, classes=("benign", "malignant"), gap=2.0, seed=0, prefix="p"):
    rng = np.random.default_rng(seed)
    cases = []
    for patient in range(patients):
        label = patient % len(classes)
        centre = rng.normal(0, 0.5, 3) + np.array([gap * label, 0, 0])
        for image in range(per_patient):
            values = dict(zip(FEATURES, rng.normal(centre, 0.7).tolist(), strict=True))
            values["site"] = ["north", "south", "east"][patient // len(classes) % 3]
            cases.append(Case(f"{prefix}{patient}-{image}", classes[label], f"{prefix}{patient}", (), values))
    columns = [*(Column(name, "feature", True) for name in FEATURES), Column("site", "metadata", False)]
    return CaseSet(cases, columns, MemoryPixels())


@pytest.fixture(scope="session")
def toy():
    return SimpleNamespace(method=NearestCentroid, table=table)
