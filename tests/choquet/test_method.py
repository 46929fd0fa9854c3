import csv
import io
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pellucid.cache import ArrayCache
from pellucid.cases import Case, CaseSet, Column
from pellucid.data import synthetic
from pellucid.errors import InputError, LimitError
from pellucid.methods.choquet import view
from pellucid.methods.choquet.comparisons import ALL, CHOQUET, OWN, SELECTED, Comparison
from pellucid.methods.choquet.evidence import ChoquetEvidence
from pellucid.methods.choquet.method import Method
from pellucid.methods.choquet.settings import Settings
from pellucid.methods.protocol import Workspace
from pellucid.pixels import MemoryPixels
from pellucid.plots.blocks import Chart, Gallery, Text
from pellucid.results import FINAL
from pellucid.study import cross_validate
from pellucid.study.diagnosing import Diagnoser

CLASSES = ("benign", "malignant", "other")


@pytest.fixture
def table(planted):
    def make(columns=6, classes=2, **options):
        values, labels = planted(60, columns, classes=classes, **options)
        names = ["<b>size</b>", *(f"x{column}" for column in range(1, columns))]
        cases = [
            Case(f"c{row}", CLASSES[label], f"p{row % 30}", values=dict(zip(names, numbers, strict=True)))
            for row, (numbers, label) in enumerate(zip(values.tolist(), labels, strict=True))
        ]
        return CaseSet(cases, [Column(name, "feature", True) for name in names], MemoryPixels())

    return make


@pytest.fixture
def train(tmp_path):
    def run(cases, **given):
        settings = Settings.parse({"folds": 3, "calibrate": False} | given)
        settings.check_cases(cases)
        workspace = Workspace(ArrayCache(tmp_path))
        study = cross_validate(Method(settings, workspace), cases, settings)

        def load(name=FINAL):
            return Diagnoser.load(Method(settings, workspace), study.models[name].saved.parts)

        return SimpleNamespace(**vars(study), settings=settings, preview=cases.pixels.get, load=load)

    return run


def explain(run, case):
    diagnoser = run.load()
    return SimpleNamespace(
        case=case[0], diagnosis=diagnoser.diagnose(case)[0], evidence=diagnoser.model.explain(case, {})
    )


def blocks(sections):
    return [block for section in sections for block in section.blocks()]


@pytest.mark.parametrize(("given", "classes"), [({"calibrate": True}, 2), ({"preset": "paper"}, 2), ({}, 3)])
def test_a_table_is_learned_explained_and_shown(table, train, given, classes):
    cases = table(classes=classes, shift=2)
    run = train(cases, **given)
    assert run.outcome.metrics["accuracy"].value > 0.8

    explanation = explain(run, cases.take([1]))
    evidence = ChoquetEvidence.read(explanation.evidence)
    for label, score in enumerate(evidence.scores):
        assert sum(one.amount(label) for one in evidence.contributions) == pytest.approx(score, abs=1e-14)
        assert sum(one.push(label) for one in evidence.contributions) == pytest.approx(score - 0.5, abs=1e-14)
    strongest = max(evidence.contributions, key=lambda one: one.push(evidence.predicted))
    assert f"for {explanation.diagnosis.predicted} comes from {strongest.criterion} (" in view.reason(
        run, explanation
    )

    shown = blocks(view.run_sections(run) + view.case_sections(run, explanation))
    figures = [block.figure.to_json() for block in shown if isinstance(block, Chart)]
    assert len(figures) == 5
    assert not any("<b>" in str(json.loads(figure)) for figure in figures)

    rows = list(csv.DictReader(io.StringIO(view.export_files(run)["indices.csv"])))
    assert [float(row["value"]) for row in rows] == [one.value for one in run.models[FINAL].saved.indices]
    assert sum(
        float(row["value"]) for row in rows if row["stage"] == "Classifier" and not row["other"]
    ) == pytest.approx(1)


def test_a_wide_table_of_noise_is_screened_says_so_and_scores_chance(table, train):
    run = train(table(columns=600, informative=0), repeats=2)
    assert run.outcome.metrics["auc"].value < 0.68
    assert any(
        isinstance(one, Text) and "screened down to 40" in one.text for one in blocks(view.run_sections(run))
    )
    assert "screened down to 40" in view.describe(run)


def test_screening_between_stages_is_reported(table, train):
    cases = table(columns=30, informative=30, shift=0.4)
    columns = [replace(column, modality=f"m{place % 15}") for place, column in enumerate(cases.columns)]
    run = train(replace(cases, columns=columns), preset="paper", test_size=0.3)
    assert "screening took out 14" in view.describe(run)


def test_a_text_column_is_one_criterion_and_an_unknown_word_is_neutral(table, train):
    cases = table(informative=0)
    words = {"benign": ("Oval", "round "), "malignant": ("irregular", "Irregular")}
    worded = [
        replace(case, values={**case.values, "shape": words[case.label][row % 4 // 2]})
        for row, case in enumerate(cases)
    ]
    cases = CaseSet(worded, [*cases.columns, Column("shape", "feature", False)], cases.pixels)
    run = train(cases)
    assert run.outcome.metrics["accuracy"].value == 1
    explanation = explain(run, replace(cases, cases=[Case("new", values={"shape": "lobular"})]))
    shape = next(
        one for one in ChoquetEvidence.read(explanation.evidence).contributions if one.criterion == "shape"
    )
    assert (shape.value, shape.degrees) == ("lobular, unknown", [0.5, 0.5])
    assert "rests on no evidence" in view.reason(run, explanation)
    assert any("rests on no evidence" in note for note in explanation.diagnosis.notes)


def test_lesions_are_described_even_with_a_modality_missing(train):
    cases = synthetic.lesions(MemoryPixels(), patients=24, seed=0)
    run = train(cases)
    assert len(run.predictions) == len(cases)
    assert run.outcome.metrics["auc"].value > 0.75
    lone = replace(cases, cases=[replace(cases[0], pictures=cases[0].pictures[:1])])
    assert any(isinstance(block, Gallery) for block in blocks(view.case_sections(run, explain(run, lone))))
    unmarked = replace(cases[0], pictures=(replace(cases[0].pictures[0], mask=None, box=None),))
    with pytest.raises(InputError, match="no mask or box"):
        explain(run, replace(cases, cases=[unmarked]))


def test_comparisons_use_the_runs_own_folds(table, train):
    run = train(table(), compare=True, keep=3, folds=2, inner_folds=2)
    comparison = Comparison.model_validate(run.findings.data["comparison"])
    selectors = {one.inputs: one for one in comparison.selectors}
    sizes = dict.fromkeys([CHOQUET, "SFS", "SFFS", "SBS", "SFBS", OWN], 3) | {ALL: 6}
    assert {name: one.size for name, one in selectors.items()} == sizes
    assert selectors[OWN].accuracy == pytest.approx(run.outcome.metrics["accuracy"].value)
    gap = selectors["SFS"].balanced_accuracy - selectors[CHOQUET].balanced_accuracy
    assert selectors["SFS"].lead.value == pytest.approx(gap)
    assert [one.inputs for one in comparison.classifiers] == [ALL] * 5 + [SELECTED] * 5
    assert np.mean([one.accuracy for one in comparison.classifiers]) > 0.75
    assert len(view.run_sections(run)[-1].blocks()[1].rows) == 7


def test_unusable_data_is_refused_with_the_remedy(table, train):
    cases = table()
    with pytest.raises(InputError, match="no feature columns"):
        Settings().check_cases(replace(cases, columns=[]))
    with pytest.raises(InputError, match="no case has a mask"):
        Settings(inputs="both").check_cases(cases)
    with pytest.raises(LimitError, match="2,001"):
        Settings().check_cases(table(columns=2001))
    model = train(cases).load().model
    with pytest.raises(InputError, match="x1 is 'large'"):
        model.predict(replace(cases, cases=[Case("new", values={"x1": "large"})]))
    with pytest.raises(InputError, match="none of the columns"):
        model.predict(replace(cases, columns=[Column("other", "feature", True)]))
