from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pellucid.methods.lattice import view
from pellucid.methods.lattice.attribute_view import gallery_photos
from pellucid.methods.lattice.findings import _hottest_box, _paired
from pellucid.methods.lattice.naming import display_of
from pellucid.methods.lattice.stored import Findings
from pellucid.results import FINAL
from pellucid.study import cross_validate
from pellucid.vision.geometry import Layout


@pytest.fixture(scope="module")
def trained(open_lattice, tissue):
    method = open_lattice(folds=3)
    return method, cross_validate(method, tissue, method.settings)


@pytest.fixture
def run(trained, tissue):
    method, study = trained
    return SimpleNamespace(
        settings=method.settings,
        findings=study.findings,
        names={},
        parts=lambda model=FINAL: study.models[model].saved.parts,
        case={case.key: case for case in tissue}.get,
        preview=tissue.pixels.get,
    )


def test_generated_tissue_is_diagnosed_and_its_patterns_recur(trained):
    _, study = trained
    findings = Findings.from_document(study.findings)
    assert study.outcome.metrics["accuracy"].value > 0.75
    assert sum(findings.rules.cases) == 60
    assert max(attribute.recurs for attribute in findings.attributes) >= 2


def test_random_labels_give_chance(open_lattice, tissue):
    areas = []
    for seed in range(3):
        labels = np.random.default_rng(seed).permutation([case.label for case in tissue]).tolist()
        shuffled = [replace(case, label=label) for case, label in zip(tissue, labels, strict=True)]
        method = open_lattice(folds=3)
        areas.append(
            cross_validate(method, replace(tissue, cases=shuffled), method.settings)
            .outcome.metrics["auc"]
            .value
        )
    assert np.mean(areas) == pytest.approx(0.5, abs=0.15)


def test_galleries_show_different_patients_who_have_the_attribute(run):
    display, attributes = display_of(run), Findings.from_document(run.findings).attributes
    for place, attribute in enumerate(attributes):
        keys = [patch.case for patch in attribute.gallery]
        assert (
            len({run.case(key).patient for key in keys}) == len(keys) == len(gallery_photos(run, attribute))
        )
        assert all(display.lattice.context.table[display.keys.index(key), place] for key in keys)
    fullest = max(attributes, key=lambda attribute: len(attribute.gallery))
    assert len(fullest.gallery) >= 3
    run.case = lambda key: None
    assert gallery_photos(run, fullest) == []


def test_a_patch_is_the_window_with_most_of_the_map():
    heat = np.zeros((10, 10), np.float32)
    heat[0, 0], heat[6:9, 2:5] = 2, 1
    assert _hottest_box(heat.ravel(), Layout(100, 100, np.array([[0, 0, 100, 100]]), (10, 10))) == (
        60,
        20,
        90,
        50,
    )


def test_matching_is_one_to_one_and_leaves_out_weak_pairs():
    assert _paired(np.array([[0.9, 0.8], [0.85, 0.1], [0.4, 0.4]]), 0.5) == [1, 0, None]


def test_names_reach_reasons_and_exports_and_only_matched_fold_attributes(trained, run, tissue):
    findings = Findings.from_document(run.findings)
    run.names = {attribute.id: f"look {place}" for place, attribute in enumerate(findings.attributes)}
    evidence = trained[0].load(run.parts()).explain(tissue.take([0]), {})
    assert "look " in view.reason(run, SimpleNamespace(model=FINAL, evidence=evidence))
    files = view.export_files(run)
    for name in ("rules.csv", "context.csv", "context.cxt", "lattice.dot"):
        assert "look " in files[name]
        assert "pattern " not in files[name]
    for fold, matches in findings.matches.items():
        for name, match in zip(display_of(run, fold).names, matches, strict=True):
            assert name.startswith("unmatched pattern ") if match is None else name == f"look {match}"


def test_attributes_given_one_name_stay_apart(run):
    run.names = {"pattern 1": "stroma", "pattern 2": "stroma"}
    assert display_of(run).names[:2] == ["stroma (pattern 1)", "stroma (pattern 2)"]
