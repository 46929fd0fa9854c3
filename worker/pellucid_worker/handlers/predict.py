"""Diagnose many new cases, into a CSV file."""

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.results import FINAL, Diagnosis
from pellucid.spreadsheets import csv_text
from pellucid.store.database import batches
from pellucid.store.datasets import case_from_json
from pellucid.store.identities import Identities
from pellucid_worker.patience import patiently
from pellucid_worker.session import Session

_BATCH = 256


def predict(session: Session) -> None:
    store, request = session.store, session.claim.request
    loaded = session.models.get(request["run"], FINAL)
    given = Document.from_bytes(store.blobs.get(request["cases"])).data
    cases = CaseSet([case_from_json(case) for case in given["cases"]], loaded.run.columns, store.images.files)
    seen = Identities(cases, request["cohort"]).among(loaded.trained_on)
    left_out = loaded.method.left_out(cases)
    classes = loaded.diagnoser.classes

    usable = [row for row, case in enumerate(cases) if case.key not in left_out]
    diagnoses: dict[int, Diagnosis] = {}
    for rows in batches(usable, _BATCH):
        session.progress.update(len(diagnoses) / len(usable), f"Diagnosing {len(usable)} cases")
        diagnoses |= dict(zip(rows, loaded.diagnoser.diagnose(cases.take(rows)), strict=True))

    header = [
        "case",
        "predicted",
        *(f"p_{name}" for name in classes),
        "refer",
        "unfamiliar",
        "in_training",
        "note",
    ]
    blank = [None] * (len(header) - 2)
    table: list[list[object]] = []
    for row, case in enumerate(cases):
        if found := diagnoses.get(row):
            probabilities = [found.probabilities[name] for name in classes]
            flags = [found.refer, found.unfamiliar, bool(seen[row])]
            table.append([case.key, found.predicted, *probabilities, *flags, " ".join(found.notes)])
        else:
            table.append([case.key, *blank, left_out[case.key]])
    table += [[path, *blank, reason] for path, reason in given["skipped"]]
    patiently(lambda: store.claims.finish_with_output(session.claim, csv_text(header, table).encode()))
