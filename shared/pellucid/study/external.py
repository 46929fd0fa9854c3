"""Evaluating a finished model on another data set."""

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import CaseSet
from pellucid.errors import InputError
from pellucid.evaluation.classes import match_classes
from pellucid.evaluation.groups import widen
from pellucid.methods.protocol import Method
from pellucid.progress import Progress
from pellucid.results import HeldOut, Outcome
from pellucid.study.auditing import audit
from pellucid.study.cohort import patient_units, rows_without, tally, unlabelled
from pellucid.study.diagnosing import Diagnoser
from pellucid.study.duplicates import find_copies
from pellucid.study.records import Study
from pellucid.study.scoring import held_out, score
from pellucid.wording import counted, listed

SEEN = "The model trained on its patient."
_OFTEN = 0.2  # a few cases in a hundred are unfamiliar even at home


def evaluate(
    diagnoser: Diagnoser,
    method: Method,
    cases: CaseSet,
    seen: NDArray[np.bool_],
    progress: Progress = Progress(),
) -> Study:
    """`seen` marks the cases that the model or its ancestors trained on. Their patients are left out."""
    classes = diagnoser.classes
    names = sorted({case.label for case in cases if case.label is not None})
    matches = match_classes(names, classes)
    if not matches:
        raise InputError(
            f"None of the data set's labels ({listed(names, 8) or 'it has none'}) is one of the "
            f"model's classes "
            f"({listed(classes, 8)}). Regroup its labels to those names."
        )
    copies = find_copies(cases)
    units = patient_units(cases, copies.near)
    left_out = {
        **method.left_out(cases),
        **{c.key: f"The model has no class {c.label}." for c in cases if c.label not in matches},
        **unlabelled(cases),
        **{case.key: SEEN for case in cases.take(np.flatnonzero(widen(seen, units)))},
    }
    rows = rows_without(cases, left_out)
    if not len(rows):
        causes = " ".join(f"{counted(count, 'case')}: {why}" for why, count in tally(left_out)[1].items())
        raise InputError(f"No case is left to evaluate on. {causes} Choose a data set with other patients.")
    kept = cases.take(rows)
    labels = np.array([classes.index(matches[str(case.label)]) for case in kept])
    predictions: list[HeldOut] = []
    cautions: list[str] = []
    for batch, prediction, verdicts in diagnoser.batches(kept, progress):
        cautions += filter(None, prediction.cautions)
        predictions += held_out(kept.take(batch), classes, labels[batch], units[rows[batch]], verdicts, None)

    notes = [
        f"The label {name} was read as {to}."
        for name, to in matches.items()
        if name.casefold() != to.casefold()
    ]
    if absent := [name for label, name in enumerate(classes) if label not in labels]:
        notes.append(
            f"No case here is {listed(absent)}. The model may still say so, which counts as a mistake."
        )
    calibration = diagnoser.safeguards.calibration
    if calibration:
        notes.append("The plausible classes carry no guarantee on data from another source.")
    warnings = [f"{counted(len(cautions), 'case')}: {cautions[0]}"] if cautions else []
    unfamiliar = sum(each.unfamiliar for each in predictions)
    if unfamiliar > _OFTEN * len(predictions):
        warnings.append(
            f"{unfamiliar:,} of these {len(predictions):,} cases are unlike the model's training data."
        )
    has_patients = any(case.patient is not None for case in kept)
    if not has_patients:
        warnings.append("The data has no patient ids, so only copies of training images could be left out.")
    draft = Outcome(
        classes=classes,
        positive=classes[diagnoser.safeguards.positive],
        split="patient" if has_patients else "image",
        protocol="the final model on another data set",
        cases=0,
        patients=None,
        metrics={},
        notes=tuple(notes),
        warnings=tuple(warnings),
        coverage=calibration.coverage if calibration else None,
        audit=audit(cases, copies),
    )
    return Study(score(draft, predictions, left_out), predictions)
