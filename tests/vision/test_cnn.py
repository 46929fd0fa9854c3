from dataclasses import replace

import numpy as np
import pytest

from pellucid.cache import ArrayCache
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.evaluation.splits import inner_splits
from pellucid.methods.cnn.evidence import Evidence, Findings
from pellucid.methods.cnn.method import Method
from pellucid.methods.cnn.settings import Settings
from pellucid.methods.imaging.encoder import Encoder
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.protocol import Task, Workspace
from pellucid.progress import Progress
from pellucid.study import cross_validate
from pellucid.vision.lessons import Lessons

QUICK = {"epochs": 3, "head_epochs": 2, "batch_size": 8, "cached_views": 1, "test_views": 1}


class KilledError(Exception):
    pass


class Checkpoints(dict):
    """Kills the job just after its `lives`-th save."""

    lives = -1
    load = dict.get

    def save(self, name, content):
        self[name] = content
        self.lives -= 1
        if not self.lives:
            raise KilledError


class Curves(dict):
    def __bool__(self):
        return True

    def moved(self, fraction, message):
        assert 0 <= fraction <= 1

    def logged(self, line):
        pass

    def measured(self, curve, step, value):
        self.setdefault(curve, {})[step] = value


def task_of(cases, labels=None, **fields):
    classes, labels = np.unique(labels or [case.label for case in cases], return_inverse=True)
    groups = np.unique([case.patient for case in cases], return_inverse=True)[1]
    inner = inner_splits(labels, groups, 3, np.random.default_rng(0))
    return Task("r0f0", cases, labels, tuple(classes.tolist()), 1, groups, inner, **fields)


@pytest.fixture(scope="module")
def fit(workspace, tiny, tissue):
    def fit(task=None, workspace=workspace, **given):
        return Method(Settings(**tiny | QUICK | given), workspace).fit(task or task_of(tissue))

    return fit


@pytest.mark.parametrize(
    "given",
    [{"training": "frozen"}, {"training": "last_block"}, {"training": "full"}, {"backbone": "standard_cnn"}],
    ids=str,
)
def test_a_job_killed_after_each_epoch_ends_with_the_same_bytes(fit, workspace, tissue, given):
    whole, resumed, checkpoints = Curves(), Curves(), Checkpoints()
    expected = fit(task_of(tissue, progress=Progress(whole)), **given).save().parts
    saving = replace(workspace, checkpoints=checkpoints)
    for _ in range(len(whole["Fold 1: training"])):
        checkpoints.lives = 1
        with pytest.raises(KilledError):
            fit(workspace=saving, **given)
    checkpoints.lives = 1  # a finished model trains no further
    assert fit(task_of(tissue, progress=Progress(resumed)), saving, **given).save().parts == expected
    assert resumed == whole


def test_training_is_the_same_from_a_cache_that_keeps_nothing(fit, tissue, tmp_path):
    few = task_of(tissue.take(range(0, 36, 3)))
    forgetful = Workspace(ArrayCache(tmp_path, max_bytes=1))
    expected = fit(few).head.output.weight.numpy()
    assert fit(few, forgetful).head.output.weight.numpy() == pytest.approx(expected, abs=1e-4)


def test_the_last_block_alone_is_tuned_and_the_trunk_is_shared(fit):
    frozen, tuned = fit().save().parts, fit(training="last_block", patience=0).save().parts
    assert tuned["backbone"] == frozen["backbone"]
    assert "tuned" not in frozen
    before, after = (Document.from_bytes(tuned[part]).arrays for part in ("backbone", "tuned"))
    assert {name.split(".")[0] for name in after} == {"layer4"}
    assert any(not np.array_equal(before[name], after[name]) for name in after)


@pytest.mark.parametrize("training", ["frozen", "last_block", "full"])
def test_a_model_predicts_what_training_validated(fit, tissue, training):
    """Training runs the tail on cached activations, and predicting runs the stored network on pixels."""
    model = fit(training=training, balance="none", tile_size=64)
    curves, found = model.training.curves[-1], model.validation
    loss = -np.log(found.prediction.scores[range(len(found.rows)), task_of(tissue).labels[found.rows]]).mean()
    assert curves.validation[curves.kept] == min(curves.validation)
    assert loss == pytest.approx(min(curves.validation), abs=0.03)


def test_training_stops_early_and_keeps_the_best_epoch(fit, tissue):
    noise = task_of(tissue, np.random.default_rng(0).choice(["a", "b"], len(tissue)).tolist())
    curves = fit(noise, epochs=200, patience=2, head_penalty=0).training.curves[0]
    assert len(curves.training) == curves.kept + 2 < 200


def test_a_validation_cases_label_never_reaches_the_head_that_scores_it(fit, tissue):
    task = task_of(tissue)
    rows, labels = task.inner[0][1], task.labels.copy()
    labels[rows] = 1 - labels[rows]
    honest, misled = (
        fit(each, patience=0, balance="none").validation for each in (task, replace(task, labels=labels))
    )
    own = np.isin(honest.rows, rows)
    assert honest.prediction.scores[own] == pytest.approx(misled.prediction.scores[own], abs=1e-5)
    assert honest.prediction.scores[~own] != pytest.approx(misled.prediction.scores[~own], abs=1e-2)


def test_balancing_gives_each_class_the_same_say():
    labels = np.array([0] * 9 + [1] * 3)
    assert np.bincount(
        labels, Lessons.from_splits(labels, [], "weights").learning_weights()[:, 0]
    ) == pytest.approx([6, 6])
    order = Lessons.from_splits(labels, [], "oversample").order(np.random.default_rng(0))
    assert np.bincount(order).tolist() == [1] * 9 + [3] * 3


def test_a_tuned_network_starts_later_runs_with_other_classes(fit, tissue, workspace):
    earlier = fit(training="last_block", patience=0, normalisation="global")
    parent = earlier.save().parts
    assert np.array_equal(
        Encoder.create(ImageSettings(), workspace, parent).pooled(tissue), earlier.encoder.pooled(tissue)
    )
    three = task_of(tissue, ["a", "b", "c"] * 12, parent=parent)
    kept, further = (fit(three, backbone="vgg19", training=how, patience=0) for how in ("frozen", "full"))
    assert kept.save().parts["tuned"] == parent["tuned"] != further.save().parts["tuned"]
    assert further.encoder.framing.normalisation == "global"
    assert further.predict(tissue).scores.shape == (len(tissue), 3)


def test_a_heatmap_adds_up_to_the_score_that_it_explains(fit, tissue):
    model, case = fit(test_views=2, tile_size=64), tissue.take([4])
    evidence = Evidence.from_document(Document.from_bytes(model.explain(case, {}).to_bytes()))
    first, second = evidence.maps["grad-cam"]  # of two classes, each is the other's negative part
    scores, bias = model.predict(case).scores[0], model.head.output.bias.view(-1, 2).mean(dim=0)
    assert 2 * (first - second).sum() + float(bias[0] - bias[1]) == pytest.approx(
        np.log(scores[0] / scores[1]), abs=1e-3
    )
    assert len(evidence.seen) == len(evidence.layout.boxes) == 4


def test_explanations_take_options_as_text(fit, tissue):
    model, case = fit(), tissue.take([0])
    evidence = Evidence.from_document(model.explain(case, {"faithfulness": "true", "variant": "grad-cam++"}))
    assert evidence.options.target == model.classes[model.predict(case).predicted[0]]
    assert evidence.faithfulness.own != evidence.faithfulness.random
    for options in {"class": "cat"}, {"variant": "lime"}, {"colour": "red"}:
        with pytest.raises(InputError):
            model.explain(case, options)


def test_another_magnification_is_flagged(fit, tissue):
    def at(spacing_mm):
        cases = [
            replace(case, pictures=(replace(case.pictures[0], spacing_mm=spacing_mm),)) for case in tissue
        ]
        return replace(tissue, cases=cases)

    model = fit(task_of(at(0.001)))
    assert not any(model.predict(at(0.001)).cautions)
    assert "6 µm per pixel here" in model.predict(at(0.004)).cautions[0]


def test_a_study_learns_and_checks_its_heatmaps(tiny, tissue, workspace):
    mask = tissue.pixels.put(np.tri(96, dtype=bool))
    cases = replace(
        tissue, cases=[replace(case, pictures=(replace(case.pictures[0], mask=mask),)) for case in tissue]
    )
    settings = Settings(**tiny | {"image_size": 96, "folds": 3})
    study = cross_validate(Method(settings, workspace), cases, settings)
    found = Findings.model_validate(study.findings.data)
    assert study.outcome.metrics["accuracy"].value > 0.8
    cells = {each.case: (each.label, each.predicted) for each in study.predictions}
    assert {(each.label, each.predicted) for each in found.examples} == set(cells.values())
    assert all(cells[each.case] == (each.label, each.predicted) for each in found.examples)
    assert max(found.randomisation.head, found.randomisation.everything) < 0.5
    assert [each.area for each in found.masks] == pytest.approx([97 / 192] * 2)


@pytest.mark.parametrize(
    ("backbone", "expected"),
    [
        (None, (110, 20, 1e-4)),
        ("vgg19", (224, 50, 1e-5)),
        ("resnet50.tv_in1k", (110, 50, 1e-4)),
        ("mobilenet", (110, 20, 1e-3)),
    ],
)
def test_the_paper_preset_is_its_table_1(backbone, expected):
    settings = Settings.parse({"preset": "paper"} | ({"backbone": backbone} if backbone else {}))
    assert (settings.image_size, settings.epochs, settings.learning_rate) == expected
    assert (settings.batch_size, settings.training, settings.test_size) == (32, "full", 0.1)
    assert Settings.parse(settings.model_dump(mode="json")) == settings
