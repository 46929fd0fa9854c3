"""A run's gallery of heatmaps, and the checks on them. Their cost does not grow with the data."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.methods.cnn.evidence import Example, Findings, MaskCheck, Randomisation
from pellucid.methods.cnn.model import CnnModel
from pellucid.methods.imaging.framing import mixed_scales
from pellucid.methods.protocol import Fitted
from pellucid.progress import Progress
from pellucid.vision.backbone import random_backbone
from pellucid.vision.checks import MaskAgreement, likeness, mask_agreement
from pellucid.vision.geometry import Layout

_PER_CELL = 6
_MOST_EXAMPLES = 100
_MOST_MASKS = 200
_RANDOMISED_CASES = 8


@dataclass(frozen=True)
class _HeldOut:
    model: CnnModel
    case: CaseSet  # of one
    label: int
    predicted: int

    def heat(self, target: int) -> tuple[NDArray[np.float32], Layout]:
        maps = next(self.model.maps(self.case))
        return self.model.heat(maps)[target], maps.layout


def summarise(folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
    model, cases = cast(CnnModel, final.model), final.task.cases
    architecture, framing = model.encoder.weights.architecture, model.encoder.framing
    rng = np.random.default_rng(final.task.seed)
    held_out = [each for fold in folds if fold.repeat == folds[0].repeat for each in _held_out(fold)]
    progress.update(0, "Drawing heatmaps")
    examples, maps = [], {}
    for place, each in enumerate(_gallery(held_out, rng)):
        maps[str(place)], layout = each.heat(each.predicted)
        case = each.case[0]
        examples.append(
            Example(
                case=case.key,
                pixels=framing.picture(case).pixels,
                label=model.classes[each.label],
                predicted=model.classes[each.predicted],
                layout=layout.to_json(),
            )
        )
    progress.update(0.4, "Checking the heatmaps")
    trained = [cast(CnnModel, each.model).training for each in (*folds, final)]
    findings = Findings(
        backbone=architecture.name,
        layer=architecture.layer,
        image_size=architecture.size,
        normalisation=framing.normalisation,
        continued=final.task.parent is not None,
        scales=list(model.scales),
        caution=mixed_scales(model.scales) or "",
        tiled=sum(len(framing.boxes(case)) > 1 for case in cases),
        curves=[curves for training in trained if training for curves in training.curves],
        examples=examples,
        randomisation=_randomisation(folds[0], rng),
        masks=_masks(held_out, rng),
    )
    return Document(findings.model_dump(), maps)


def _held_out(fold: Fitted) -> Iterator[_HeldOut]:
    assert fold.prediction is not None
    for row, (label, predicted) in enumerate(
        zip(fold.held_out_labels, fold.prediction.predicted, strict=True)
    ):
        yield _HeldOut(cast(CnnModel, fold.model), fold.held_out.take([row]), int(label), int(predicted))


def _gallery(held_out: Sequence[_HeldOut], rng: np.random.Generator) -> list[_HeldOut]:
    """Cases drawn at random from each cell of the confusion matrix, one per patient."""
    cells: dict[tuple[int, int], dict[str, _HeldOut]] = defaultdict(dict)
    for row in rng.permutation(len(held_out)):
        each = held_out[row]
        cells[each.label, each.predicted].setdefault(each.case[0].patient or each.case[0].key, each)
    count = min(_PER_CELL, max(1, _MOST_EXAMPLES // len(cells)))
    return [each for cell in sorted(cells) for each in list(cells[cell].values())[:count]]


def _masks(held_out: Sequence[_HeldOut], rng: np.random.Generator) -> list[MaskCheck]:
    """By true class, for that class's map."""
    masks = [(each, each.model.encoder.framing.picture(each.case[0]).mask) for each in held_out]
    masked = [(each, mask) for each, mask in masks if mask]
    found: dict[str, list[MaskAgreement]] = defaultdict(list)
    for row in np.sort(rng.permutation(len(masked))[:_MOST_MASKS]):
        each, mask = masked[row]
        heat, layout = each.heat(each.label)
        if agreement := mask_agreement(layout.stitch(heat), each.case.pixels.get(mask).astype(bool)):
            found[each.model.classes[each.label]].append(agreement)
    return [
        MaskCheck(
            label=label,
            cases=len(agreements),
            heat_inside=float(np.mean([each.heat_inside for each in agreements])),
            peak_inside=float(np.mean([each.peak_inside for each in agreements])),
            area=float(np.mean([each.area for each in agreements])),
        )
        for label, agreements in sorted(found.items())
    ]


def _randomisation(fold: Fitted, rng: np.random.Generator) -> Randomisation:
    """Adebayo et al. 2018: a map that survives random weights shows the image, and not the model."""
    model = cast(CnnModel, fold.model)
    cases = fold.held_out.take(rng.permutation(len(fold.held_out))[:_RANDOMISED_CASES])
    targets = model.predict(cases).predicted

    def heatmaps(of: CnnModel) -> Iterator[NDArray[np.float32]]:
        """Each case meets another random head, as one draw can lie near the real head by luck."""
        for maps, target in zip(of.maps(cases), targets, strict=True):
            if of is not model:
                for weight in of.head.parameters():
                    weight.copy_(
                        torch.from_numpy(rng.standard_normal(weight.shape, np.float32)) * weight.std()
                    )
            yield of.heat(maps)[target]

    weights = model.encoder.weights
    untrained = random_backbone(weights.architecture, int(rng.integers(2**31)))
    encoder = model.encoder.with_weights(weights.tuned(untrained.arrays()))
    headless = replace(model, head=copy.deepcopy(model.head))
    scrambled = replace(model, encoder=encoder, head=copy.deepcopy(model.head), views=1)
    # Centred anew, or its maps would be flat for a reason that has nothing to do with the image.
    features = torch.from_numpy(np.concatenate([maps.positions[:4096] for maps in scrambled.maps(cases)]))
    scrambled.head.standardise_by(features.mean(dim=0), features.std(dim=0, correction=0))
    real = list(heatmaps(model))
    head, everything = (
        float(np.mean(list(map(likeness, real, heatmaps(of))))) for of in (headless, scrambled)
    )
    return Randomisation(cases=len(cases), head=head, everything=everything)
