from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from pellucid.cases import Case, CaseSet, Column, Picture
from pellucid.errors import InputError
from pellucid.fca.selection import closest_correlations
from pellucid.methods import open_method, settings_class
from pellucid.methods.lattice import sight
from pellucid.methods.lattice.pattern_fitting import _probes
from pellucid.methods.lattice.patterns import Sorter
from pellucid.methods.lattice.stored import Evidence
from pellucid.pixels import MemoryPixels
from pellucid.study import cross_validate


def context(model):
    return model.decider.lattice.context


def table_cases(rows=120, noise=30):
    random = np.random.default_rng(0)
    cases = []
    for row in range(rows):
        size, shape = float(random.uniform(0, 10)), str(random.choice(["oval", "spiky"]))
        values = {"size": size, "shape": shape} | {f"noise {n}": float(random.random()) for n in range(noise)}
        cases.append(
            Case(str(row), "malignant" if size > 4 and shape == "spiky" else "benign", values=values)
        )
    return CaseSet(cases, [Column(name, "feature", name != "shape") for name in values], MemoryPixels())


def test_positions_go_to_the_likest_pattern_of_the_class_that_they_favour():
    sorter = Sorter(
        probe=np.float32([[-1, 0, 0], [1, 0, 0]]),
        blank=np.float32([[0, 1, -5]]),
        centres=np.float32([[0, 0, 9], [0, 1, 0], [0, -1, 0]]),
        owners=np.array([0, 1, 1]),
        places=np.zeros((4, 6), np.float32),
        overall=0,
    )
    assert sorter.scores(np.float32([[-1, 0], [2, 1], [4, -1], [8, 6]])).tolist() == [0.5, 1, 2]


@pytest.mark.parametrize("channels", [5, 50])
def test_each_cross_fitted_probe_is_a_ridge_fit_without_its_fold(channels):
    inputs = np.random.default_rng(0).normal(size=(24, channels)).astype(np.float32)
    labels, folds = np.arange(24) % 2, np.arange(24) // 8
    padded = np.column_stack([inputs, np.full(24, channels**0.5)])
    for fold, probe in enumerate(_probes(inputs, labels, 2, folds)):
        ridge = Ridge(0.3 * channels, fit_intercept=False).fit(
            padded[folds != fold], labels[folds != fold] - 0.5
        )
        assert inputs @ probe[1, :-1] + probe[1, -1] == pytest.approx(ridge.predict(padded), abs=1e-4)


def test_a_patterns_score_is_the_mean_of_its_map(fit, tissue):
    model = fit(tissue)
    case, extractor = tissue.take([7]), model.images.extractor
    evidence = Evidence.from_document(model.explain(case, {}))
    means = evidence.image.maps.mean(axis=1)
    assert means == pytest.approx(extractor.scores(model.images.sight, case)[0], rel=1e-4)
    assert evidence.row.tolist() == (means > extractor.thresholds).tolist()
    assert evidence.row.any()


@pytest.mark.parametrize("extractor", ["patterns", "dense", "pca", "lda"])
def test_grad_cam_differentiates_the_real_scores(fit, tissue, extractor):
    import torch

    model = fit(tissue, extractor=extractor)
    features = next(model.images.sight.encoder.maps(tissue))
    scores = model.images.extractor.differentiable(features)(torch.tensor(features.positions))
    assert scores.numpy() == pytest.approx(model.images.extractor.measure(features), abs=1e-3)
    maps = Evidence.from_document(model.explain(tissue.take([0]), {"variant": "grad-cam++"})).image.maps
    assert maps.shape == (len(scores), len(features.positions))


def test_patterns_are_distinct_and_not_places(fit, tissue):
    model = fit(tissue, max_correlation=0.6)
    assert context(model).table.shape[1] >= 6
    assert closest_correlations(context(model).table).max() <= 0.6 + 1e-6
    # What is due to place alone is gone: on average, every position is alike to every pattern.
    sorter, regions = model.images.extractor.sorter, np.array(list(model.images.sight.regions(tissue)))
    likeness = regions.mean(axis=0) @ sorter.centres[:, :-1].T
    assert np.ptp(likeness - sorter.places[:, 3:], axis=0).max() < 0.01 * np.ptp(likeness, axis=0).max()


def test_glass_gives_next_to_no_evidence(fit, tissue):
    blank = Picture(tissue.pixels.put(np.full((96, 96, 3), 255, np.uint8)), 96, 96)
    cases = replace(tissue, cases=[Case("glass", pictures=(blank,)), tissue[0]])
    images = fit(tissue).images
    glass, stained = (images.extractor.sorter.sort(each)[1] > 0 for each in images.sight.regions(cases))
    assert glass.mean() < 0.1 < 0.8 < stained.mean()


def test_the_model_is_the_same_when_nothing_fits_in_memory(fit, tissue, monkeypatch):
    expected = fit(tissue).save().parts
    monkeypatch.setattr(sight, "_KEPT_BYTES", 0)
    assert fit(tissue).save().parts == expected


def test_the_papers_head_has_16_features_and_one_threshold(fit, tissue):
    model = fit(tissue, preset="paper")
    head = model.images.extractor
    assert [len(layer) for layer in head.layers[:3]] == [128, 32, 16]
    scores = head.scores(model.images.sight, tissue)
    assert (scores.min(), scores.max()) == pytest.approx((0, 1), abs=1e-3)
    assert (context(model).table == (scores > 0.25)).all()
    assert model.decider.rule == "nearest"
    with pytest.raises(InputError, match="no exact maps"):
        model.explain(tissue.take([0]), {"variant": "exact"})


def test_new_cases_and_a_column_join_the_earlier_runs_attributes(fit, tissue):
    first = fit(tissue.take(range(40)))
    second = fit(tissue.take(range(59, -1, -1)), first.save().parts, columns="marker")
    width = len(context(first).attributes)
    assert context(second).attributes == (*context(first).attributes, "marker is high", "marker is low")
    rows = context(second).table[::-1, :width]
    assert (rows[:40] == context(first).table).all()
    assert (rows[40:] == first.attributes(tissue.take(range(40, 60)))).all()
    assert second.inputs(tissue).shape[1] == first.inputs(tissue).shape[1] + 2

    third = fit(tissue, second.save().parts)
    assert context(third).attributes == context(second).attributes
    with pytest.raises(InputError, match="reads the column 'marker'"):
        fit(replace(tissue, columns=[]), second.save().parts)


def test_attributes_can_be_found_afresh_on_the_earlier_runs_network(fit, tissue):
    first = fit(tissue)
    second = fit(tissue, first.save().parts, keep_attributes=False, extractor="lda", image_size=64)
    assert context(second).attributes == ("discriminant 1", "discriminant 2")
    assert second.images.sight.encoder.framing.size == 96


def test_a_table_gives_the_rule_that_made_it(fit):
    cases = table_cases()
    model = fit(cases)
    assert len(context(model).attributes) == 16
    rule = next(rule for rule in model.decider.rules if rule.verdict == 1)
    assert {context(model).attributes[each].split()[0] for each in rule.premise} == {"size", "shape"}
    unseen = table_cases(rows=400).take(range(120, 400))
    assert np.mean(model.predict(unseen).predicted == [case.label == "malignant" for case in unseen]) > 0.93
    nothing_known = model.predict(replace(cases, cases=[Case("empty")]))
    assert np.isfinite(nothing_known.scores).all()


@pytest.mark.parametrize("extractor", ["patterns", "dense", "pca", "lda"])
def test_one_patient_of_each_class_is_enough_to_fit(fit, tissue, extractor):
    rows = [
        [row for row, case in enumerate(tissue) if case.label == label][:2]
        for label in ("benign", "malignant")
    ]
    few = tissue.take([*rows[0], *rows[1]])
    assert fit(few, extractor=extractor).predict(tissue).scores.sum(axis=1) == pytest.approx(1)
    assert fit(few.take([0, 2]), extractor=extractor).predict(few).scores.shape == (4, 2)


def test_cases_that_are_all_alike_are_refused(fit, tissue):
    alike = replace(tissue, cases=[replace(case, pictures=tissue[0].pictures) for case in tissue][::6])
    with pytest.raises(InputError, match="the same image"):
        fit(alike)
    with pytest.raises(InputError, match="No attribute tells"):
        fit(replace(tissue, cases=[replace(case, pictures=(), values={}) for case in tissue]))


@pytest.mark.parametrize(
    ("given", "message"),
    [({"columns": "age"}, "no column 'age'"), ({"columns": "marker, grade"}, "'grade' has the role leak")],
)
def test_only_features_can_be_attributes(open_lattice, tissue, given, message):
    with pytest.raises(InputError, match=message):
        open_lattice(**given).settings.check_cases(tissue)


def test_a_cnn_runs_network_can_feed_the_lattice(fit, open_lattice, tissue):
    given = {"backbone": "test_resnet", "weights": "random", "image_size": 64, "epochs": 1, "folds": 2}
    settings = settings_class("cnn").parse(given | {"calibrate": False})
    cnn = cross_validate(open_method("cnn", settings, open_lattice().workspace), tissue, settings)
    parts = cnn.models["final"].saved.parts
    model = fit(tissue, parts)
    assert model.save().parts["backbone"] == parts["backbone"]
    assert model.images.sight.encoder.framing.size == 64
    assert np.mean(model.predict(tissue).predicted == [case.label == "malignant" for case in tissue]) > 0.75


def test_validation_scores_cannot_learn_labels_drawn_at_random(fit, tissue):
    patients, right = sorted({case.patient for case in tissue}), []
    for seed in range(8):
        drawn = dict(zip(patients, np.random.default_rng(seed).permutation(12) % 2, strict=True))
        cases = replace(tissue, cases=[replace(case, label="ab"[drawn[case.patient]]) for case in tissue])
        found = fit(cases).validation
        assert sorted(found.rows) == list(range(len(tissue)))
        right += list(found.prediction.predicted == [drawn[tissue[row].patient] for row in found.rows])
    assert np.mean(right) < 0.58


def test_there_are_no_validation_scores_where_a_probe_saw_part_of_a_group(fit, tissue):
    sites = [row * 4 // len(tissue) for row in range(len(tissue))]
    assert fit(tissue, groups=sites).validation is None
    assert fit(tissue, columns="marker").validation is None
