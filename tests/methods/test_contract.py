"""What every method owes the evaluation path and the pages, checked on small synthetic data."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from pellucid.cache import ArrayCache
from pellucid.data import synthetic
from pellucid.documents import Document
from pellucid.methods import method_names, method_view, open_method, settings_class
from pellucid.methods.protocol import Workspace
from pellucid.pixels import MemoryPixels, as_bytes
from pellucid.plots.blocks import Block, Chart, Table
from pellucid.progress import Progress
from pellucid.results import FINAL
from pellucid.study import cross_validate
from pellucid.study.cohort import Cohort, blinded
from pellucid.study.diagnosing import Diagnoser
from pellucid.study.fitting import Fitter

TINY_NETWORK = {"backbone": "test_resnet", "weights": "random", "image_size": 96}
FOLD = "r0f0"


@cache
def synthetic_cases(kind, seed=0):
    if kind == "tissue":
        return synthetic.tissue(MemoryPixels(), patients=12, per_patient=3, size=96, seed=seed)
    return synthetic.lesions(MemoryPixels(), patients=24, seed=seed)


@dataclass
class Trial:
    """A finished study, with the members that views read from a stored run."""

    method: str
    settings: object
    workspace: Workspace
    kind: str
    id = 1

    def __post_init__(self):
        self.cases, self.names = synthetic_cases(self.kind), {}
        self.study = cross_validate(self.open(), self.cases, self.settings)
        self.outcome, self.predictions = self.study.outcome, self.study.predictions
        self.findings = Document.from_bytes(self.study.findings.to_bytes())
        self.held = [each for each in self.predictions if each.fold == 0]
        self.held_cases = replace(self.cases, cases=[self.case(each.case) for each in self.held])

    def open(self):
        return open_method(self.method, self.settings, self.workspace)

    def parts(self, model=FINAL):
        return dict(self.study.models[model].saved.parts)

    def case(self, key):
        return next((case for case in self.cases if case.key == key), None)

    def preview(self, pixels):
        return as_bytes(self.cases.pixels.get(pixels))

    def explanation(self):
        diagnoser, case = Diagnoser.load(self.open(), self.parts(FOLD)), self.held_cases.take([0])
        evidence = Document.from_bytes(diagnoser.model.explain(blinded(case), {}).to_bytes())
        return SimpleNamespace(
            case=case[0], model=FOLD, diagnosis=diagnoser.diagnose(case)[0], evidence=evidence
        )


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(ArrayCache(tmp_path_factory.mktemp("cache")))


@pytest.fixture(
    scope="module", params=[f"{name}-{preset}" for name in method_names() for preset in ("default", "paper")]
)
def trial(request, workspace):
    name, preset = request.param.split("-")
    fields = settings_class(name).model_fields
    quick = {key: value for key, value in (TINY_NETWORK | {"epochs": 2}).items() if key in fields}
    given = {"preset": preset, "split": "patient", "folds": 2, "test_size": None, "inner_folds": 2, **quick}
    return Trial(
        name, settings_class(name).parse(given), workspace, "tissue" if "backbone" in fields else "lesions"
    )


def assert_drawable(sections):
    assert sections
    assert len({section.title for section in sections}) == len(sections)
    for block in (block for section in sections for block in section.blocks()):
        assert isinstance(block, Block)
        if isinstance(block, Chart):
            assert json.loads(block.figure.to_json())["layout"]
        if isinstance(block, Table):
            assert all(len(row) == len(block.header) for row in block.rows)


def test_every_case_gets_probabilities_that_agree_with_its_class(trial):
    assert sorted(each.case for each in trial.predictions) == sorted(case.key for case in trial.cases)
    for each in trial.predictions:
        assert sum(each.probabilities) == pytest.approx(1)
        assert (
            each.probabilities[trial.outcome.classes.index(each.predicted)] >= max(each.probabilities) - 1e-9
        )


def test_a_stored_model_repeats_its_held_out_predictions_together_and_one_by_one(trial):
    diagnoser = Diagnoser.load(trial.open(), trial.parts(FOLD))
    alone = [diagnoser.diagnose(trial.held_cases.take([row]))[0] for row in range(len(trial.held))]
    for diagnoses in (diagnoser.diagnose(trial.held_cases), alone):
        assert [each.predicted for each in diagnoses] == [each.predicted for each in trial.held]
        found = np.array([list(each.probabilities.values()) for each in diagnoses])
        assert found == pytest.approx(np.array([each.probabilities for each in trial.held]), abs=1e-3)


def test_a_model_is_the_same_when_its_held_out_cases_do_not_exist(trial):
    """So neither their labels nor their pixels or values can have reached it, and the seed fixes it."""
    rows = trial.study.models[FOLD].trained_on
    method, cohort = trial.open(), Cohort.gather(trial.cases.take(rows), trial.settings, {})
    method.prepare(blinded(cohort.cases), None, Progress())
    alone = method.fit(
        Fitter(method, cohort, trial.settings).task(FOLD, np.arange(len(rows)), None, Progress())
    )
    cases = blinded(trial.held_cases)
    assert alone.predict(cases).scores == pytest.approx(
        method.load(trial.parts(FOLD)).predict(cases).scores, abs=1e-6
    )


def test_predictions_read_neither_labels_nor_columns_that_are_not_features(trial):
    model, features = trial.open().load(trial.parts()), {column.name for column in trial.cases.features}
    lying = [
        replace(
            case,
            label="malignant",
            patient=None,
            values={k: v for k, v in case.values.items() if k in features},
        )
        for case in trial.held_cases
    ]
    expected = model.predict(trial.held_cases).scores
    assert np.array_equal(model.predict(replace(trial.cases, cases=lying)).scores, expected)


def test_the_final_model_takes_cases_that_were_never_prepared(trial):
    new = blinded(synthetic_cases(trial.kind, seed=1).take(range(3)))
    model = trial.open().load(trial.parts())
    prediction = model.predict(new)
    assert prediction.scores.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(prediction.embedding).all()
    assert len(prediction.embedding) == len(model.inputs(new)) == 3


def test_stored_parts_are_json_or_safetensors(trial):
    for content in trial.parts().values():
        header = (
            content[8 : 8 + int.from_bytes(content[:8], "little")] if content[4:8] == bytes(4) else content
        )
        assert json.loads(header) is not None


def test_the_run_is_described_drawn_and_exported(trial):
    view = method_view(trial.method)
    assert view.describe(trial).endswith(".")
    assert_drawable(view.run_sections(trial))
    assert all(isinstance(text, str) and text for text in view.export_files(trial).values())


def test_a_case_gets_a_reason_and_its_evidence_is_drawn(trial):
    view, explanation = method_view(trial.method), trial.explanation()
    assert explanation.diagnosis.predicted in view.reason(trial, explanation).lower()
    assert_drawable(view.case_sections(trial, explanation))


def test_settings_and_views_load_no_heavy_library():
    code = """
import sys
from pellucid.methods import method_names, method_view, settings_class
[settings_class(name) for name in method_names()]
print({"torch", "numba", "sklearn", "pandas", "scipy", "plotly"} & set(sys.modules))
[method_view(name) for name in method_names()]
print({"torch", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["set()", "set()"]
