"""Whether a Warwick-QU model knows input that is unlike its data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from benchmarks.harness import Figure
from benchmarks.studies import imported, opened
from pellucid.cases import Case, CaseSet
from pellucid.results import FINAL, fold_name
from pellucid.study import cross_validate
from pellucid.study.diagnosing import Diagnoser

METHODS = ("lattice",)


def blurred(cases: CaseSet, radius: int) -> CaseSet:
    def blur(case: Case) -> Case:
        image = Image.fromarray(cases.pixels.get(case.pictures[0].pixels))
        digest = cases.pixels.put(np.asarray(image.filter(ImageFilter.GaussianBlur(radius))))
        return replace(case, pictures=(replace(case.pictures[0], pixels=digest),))

    return replace(cases, cases=[blur(case) for case in cases])


def flagged(diagnoser: Diagnoser, cases: CaseSet) -> float:
    return 100 * float(np.mean([each.unfamiliar for each in diagnoser.diagnose(cases)]))


def run() -> Iterator[Figure]:
    warwick = imported("warwick-qu")
    for name in METHODS:
        method, settings = opened(name, calibrate=False)
        done = cross_validate(method, warwick, settings)
        own = done.outcome.referral["unfamiliar"].value
        yield Figure(f"{name}: its own held-out images flagged, %", 100 * own, at_most=10)
        final = Diagnoser.load(method, done.models[FINAL].saved.parts)
        yield Figure(
            f"{name}: BrEaST ultrasound flagged, %", flagged(final, imported("breast-usg")), at_least=95
        )
        yield Figure(f"{name}: BreakHis samples flagged, %", flagged(final, imported("breakhis")))
        first = done.models[fold_name(0, 0)]
        held_out = warwick.take(np.setdiff1d(np.arange(len(warwick)), first.trained_on))
        diagnoser = Diagnoser.load(method, first.saved.parts)
        for radius in (2, 4, 8):
            title = f"{name}: held-out images blurred by σ = {radius} pixels flagged, %"
            yield Figure(title, flagged(diagnoser, blurred(held_out, radius)), detail=f"of {len(held_out)}")
