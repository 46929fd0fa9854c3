"""What a run says about its attributes and rules: galleries, recurrence across folds, held-out figures."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from pellucid.cases import Box, CaseSet
from pellucid.evaluation.splits import stratified_sample
from pellucid.fca.bitsets import Flags
from pellucid.fca.rules import RuleFigures
from pellucid.fca.selection import closest_correlations, correlations, favoured
from pellucid.methods.imaging.framing import mixed_scales
from pellucid.methods.lattice.model import ImageAttributes, LatticeModel
from pellucid.methods.lattice.sight import Floats
from pellucid.methods.lattice.stored import Attribute, Findings, Patch
from pellucid.methods.protocol import Fitted
from pellucid.progress import Progress
from pellucid.vision.geometry import Layout

GALLERY = 6
SAME_MAP = 0.5
"""Two models' attributes are taken for the same if their maps correlate this much, position by position."""

_COMPARED_CASES = 48
_COMPARED_POSITIONS = 512  # of each case
_SAME_CASES = 0.9  # correlation at which two cuts of one column count as the same attribute
_PATCH_SHARE = 0.3  # of a tile's side


def find(folds: Sequence[Fitted], final: Fitted, kept: bool, progress: Progress) -> Findings:
    model, task = cast(LatticeModel, final.model), final.task
    sample = task.cases.take(stratified_sample(task.labels, _COMPARED_CASES, np.random.default_rng(0)))
    final_maps = _maps(model, sample)
    matches, figures, unexplained = {}, [], 0
    for done, fold in enumerate(folds):
        progress.update(done / (len(folds) + 1), "Comparing the folds' attributes")
        other = cast(LatticeModel, fold.model)
        matches[fold.name] = _matches(other, model, _maps(other, sample), final_maps, task.cases)
        rows, decider = other.attributes(fold.held_out), other.decider
        figures.append(RuleFigures.measure(decider.rules, rows, fold.held_out_labels, len(task.classes)))
        unexplained += int((~decider.decide(rows).holds).sum())

    context = model.decider.lattice.context
    galleries = _galleries(model.images, task.cases, context.table) if model.images else []
    attributes = [
        Attribute(
            id=name,
            favours=task.classes[label],
            in_images=place < len(galleries),
            recurs=sum(place in found for found in matches.values()),
            gallery=galleries[place] if place < len(galleries) else [],
        )
        for place, (name, label) in enumerate(
            zip(context.attributes, favoured(context.table, task.labels), strict=True)
        )
    ]
    closest = closest_correlations(context.table[:, : len(galleries) or None])
    architecture = model.images.sight.encoder.weights.architecture if model.images else None
    return Findings(
        extractor=model.images.extractor.kind if model.images else "none",
        network=architecture
        and f"{architecture.name} at {architecture.size} pixels, layer {architecture.layer}",
        kept=kept,
        attributes=attributes,
        matches=matches,
        rules=RuleFigures.pooled(figures),
        unexplained=unexplained,
        redundancy=float(np.median(closest)),
        closest_pair=float(closest.max()),
        caution=mixed_scales(model.images.scales) if model.images else None,
    )


def _maps(model: LatticeModel, cases: CaseSet) -> Floats:
    """(positions of all the cases, image attributes)."""
    if model.images is None:
        return np.zeros((1, 0), np.float32)
    maps = model.images.case_maps(cases)
    return np.concatenate([each.T[:: 1 + len(each.T) // (_COMPARED_POSITIONS + 1)].copy() for each in maps])


def _matches(
    fold: LatticeModel, final: LatticeModel, fold_maps: Floats, final_maps: Floats, cases: CaseSet
) -> list[int | None]:
    """For each of a fold's attributes, the one of the final model's that is the same, if any is."""
    in_images = _paired(correlations(fold_maps, final_maps), SAME_MAP)
    alike = correlations(fold.columns.attributes(cases), final.columns.attributes(cases))
    for row, one in enumerate(fold.columns.scaling.attributes):
        for column, other in enumerate(final.columns.scaling.attributes):
            if one == other:
                alike[row, column] = 2
            elif (one.column, one.relation) != (other.column, other.relation) or one.relation == "is":
                alike[row, column] = 0
    first = final_maps.shape[1]
    return in_images + [None if place is None else first + place for place in _paired(alike, _SAME_CASES)]


def _paired(likeness: NDArray[np.float64], least: float) -> list[int | None]:
    pairs = dict(
        zip(*linear_sum_assignment(np.where(likeness >= least, likeness, 0), maximize=True), strict=True)
    )
    return [
        int(pairs[row]) if row in pairs and likeness[row, pairs[row]] >= least else None
        for row in range(len(likeness))
    ]


def _galleries(images: ImageAttributes, cases: CaseSet, table: Flags) -> list[list[Patch]]:
    """Where each attribute is strongest in the training images that have most of it, one a patient."""
    scores = images.extractor.scores(images.sight, cases)
    shown = []
    for column, present in zip(scores.T, table.T, strict=False):
        best: dict[str, int] = {}
        for row in np.argsort(-column):
            if len(best) < GALLERY and present[row] and column[row] > 0:
                best.setdefault(cases[row].patient or f"case {row}", int(row))
        shown.append(list(best.values()))
    rows = sorted({row for gallery in shown for row in gallery})
    encoder, patches = images.sight.encoder, {}
    for row, features in zip(rows, encoder.maps(cases.take(rows)), strict=True):
        key, pixels = cases[row].key, encoder.framing.picture(cases[row]).pixels
        for attribute, heat in enumerate(images.maps(features)):
            if row in shown[attribute] and heat.max() > 0:
                box = _hottest_box(heat, features.layout)
                patches[attribute, row] = Patch(case=key, pixels=pixels, box=box)
    return [
        [patches[attribute, row] for row in gallery if (attribute, row) in patches]
        for attribute, gallery in enumerate(shown)
    ]


def _hottest_box(heat: Floats, layout: Layout) -> Box:
    """The window, whole within one tile, that holds most of the map."""
    reach = round((_PATCH_SHARE * min(layout.grid) - 1) / 2)
    side = 2 * reach + 1
    sums = sliding_window_view(heat.reshape(-1, *layout.grid), (side, side), (1, 2)).sum(axis=(3, 4))
    tile, row, column = np.unravel_index(sums.argmax(), sums.shape)
    centre = np.ravel_multi_index((tile, row + reach, column + reach), (len(sums), *layout.grid))
    return layout.box(int(centre), reach)
