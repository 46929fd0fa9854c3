"""The default lattice against the linear probe, over ten sets of folds, and the worth of its explanations."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import distance_transform_edt

from benchmarks.harness import Figure
from benchmarks.studies import imported, opened, study
from pellucid.cases import CaseSet
from pellucid.methods.lattice.model import LatticeModel
from pellucid.methods.lattice.stored import Findings
from pellucid.methods.protocol import Method
from pellucid.pixels import as_bytes
from pellucid.results import FINAL, fold_name
from pellucid.study import Study, cross_validate
from pellucid.vision.geometry import resample

SETS = (("Warwick-QU", "warwick-qu", 95), ("EBHI", "ebhi/manifest.csv", 88))
MASKED_ATTRIBUTES = 300


def accuracy(name: str, found: Study, target: float | None) -> Iterator[Figure]:
    own, probe, gap = (
        found.outcome.metrics,
        found.outcome.reference_metrics,
        found.outcome.versus_reference["accuracy"],
    )
    detail = f"probe {100 * probe['accuracy'].value:.1f}; "
    detail += f"AUC {own['auc'].value:.3f}, probe {probe['auc'].value:.3f}"
    yield Figure(f"{name}: accuracy, %", 100 * own["accuracy"].value, target, detail=detail)
    interval = f"paired 95% interval {100 * gap.low:.1f} to {100 * gap.high:.1f}"
    yield Figure(f"{name}: points ahead of the probe", 100 * gap.value, -1.5, detail=interval)


def explanations(name: str, found: Study, model: LatticeModel) -> Iterator[Figure]:
    findings = Findings.from_document(found.findings)
    yield Figure(f"{name}: redundancy", findings.redundancy, at_most=0.7)
    yield Figure(f"{name}: closest pair of attributes", findings.closest_pair, at_most=0.9)
    shares = model.decider.lattice.context.table.mean(axis=0)
    used = {attribute for rule in model.decider.rules for attribute in rule.premise}
    useful = sum(0.05 <= shares[attribute] <= 0.95 for attribute in used)
    yield Figure(
        f"{name}: attributes in 5 to 95% of cases and in a rule", useful, 8, detail=f"of {len(shares)}"
    )
    rules = findings.rules
    yield Figure(f"{name}: ten rules' held-out coverage, worst class, %", 100 * min(rules.coverage), 80)
    gap = 100 * (rules.precision - found.outcome.metrics["accuracy"].value)
    yield Figure(
        f"{name}: their precision less the accuracy, points", gap, -3, detail=f"{rules.precision:.1%}"
    )
    yield Figure(
        f"{name}: held-out reasons true of the case, %", 100 - 100 * findings.unexplained / sum(rules.cases)
    )
    recurs = np.mean([attribute.recurs for attribute in findings.attributes]) / len(findings.matches)
    yield Figure(f"{name}: folds in which an attribute recurs, mean, %", 100 * recurs)


def hottest_fifth(heat: np.ndarray) -> np.ndarray:
    """A map that covers less than a fifth is widened evenly."""
    order = np.where(heat > 0, heat, -distance_transform_edt(heat <= 0))
    return order > np.quantile(order, 0.8)


def masking(name: str, found: Study, method: Method, cases: CaseSet) -> Figure:
    """On held-out images. Hidden pixels take the image's mean colour, and a tie counts as a failure."""
    random, rows = np.random.default_rng(0), {case.key: row for row, case in enumerate(cases)}
    first = [held for held in found.predictions if held.repeat == 0]
    models = {
        fold: method.load(found.models[fold_name(0, fold)].saved.parts) for fold in range(found.outcome.folds)
    }
    wins = []
    for held in (first[place] for place in random.permutation(len(first))):
        images, case = models[held.fold].images, cases.take([rows[held.case]])
        encoder, image = images.sight.encoder, as_bytes(cases.pixels.get(case[0].pictures[0].pixels))
        features, fill = next(encoder.maps(case)), image.mean(axis=(0, 1)).astype(np.uint8)
        maps = images.maps(features)
        for attribute in np.flatnonzero(images.attributes(case)[0]):
            mask = resample(hottest_fifth(features.layout.stitch(maps[attribute])), *image.shape[:2]) > 0.5
            moved = np.roll(mask, (random.uniform(0.25, 0.75, 2) * mask.shape).astype(int), (0, 1))
            edited = [np.where(each[..., None], fill, image) for each in (mask, moved)]
            hidden, elsewhere = map(images.extractor.measure, encoder.run(edited, features.layout))
            wins.append(hidden[attribute] < elsewhere[attribute])
        if len(wins) >= MASKED_ATTRIBUTES:
            break
    title = f"{name}: masking the hottest fifth lowers the score more, %"
    return Figure(title, 100 * np.mean(wins), 90, detail=f"{len(wins)} attributes present")


def run() -> Iterator[Figure]:
    for name, path, target in SETS:
        cases = imported(path)
        method, settings = opened("lattice", repeats=10, calibrate=False)
        found = cross_validate(method, cases, settings)
        yield from accuracy(f"{name} by patient", found, target)
        yield from explanations(name, found, method.load(found.models[FINAL].saved.parts))
        yield masking(name, found, method, cases)
    by_image = study("lattice", imported("warwick-qu"), split="image", repeats=10, calibrate=False)
    yield from accuracy("Warwick-QU by image", by_image, None)
