"""Score a run's final model on another data set."""

from pellucid.cases import CaseSet
from pellucid.data import conform
from pellucid.results import FINAL
from pellucid.store.identities import Identities
from pellucid.store.locks import open_cases
from pellucid.store.publishing import NewRun
from pellucid.store.reading import Run
from pellucid.study import external
from pellucid_worker.handlers.storing import store_run
from pellucid_worker.session import Session


def evaluate(session: Session) -> None:
    store, request = session.store, session.claim.request
    dataset = store.datasets.get(request["dataset"])
    cases, withheld = open_cases(store, dataset)
    loaded = session.models.get(request["run"], FINAL)
    run = loaded.run
    seen = Identities(cases, dataset.cohort).among(loaded.trained_on)
    session.progress.log(
        f"Evaluating run {run.id} on {dataset.name}; {seen.sum()} cases are of its own patients"
    )
    progress = session.progress.part(0, 0.98)
    study = external.evaluate(loaded.diagnoser, loaded.method, conform(cases, run.columns), seen, progress)

    notes = []
    if dataset.cohort != run.summary.cohort:
        notes = _same_ids_note(run, cases.take((~seen).nonzero()[0]))
    provenance = session.provenance() | {"parent": run.id}
    new = NewRun(run.method, dataset, run.columns, run.id, run.summary.settings, provenance, study, {})
    store_run(session, new, withheld, notes)


def _same_ids_note(run: Run, scored: CaseSet) -> list[str]:
    shared = {case.patient for case in scored} & {case.patient for case in run.cases} - {None}
    if not shared:
        return []
    return [
        f"{len(shared)} patient ids also occur in the training data, which is another cohort, so they were "
        "taken for other people. If they are the same people, import both data sets with one cohort name."
    ]
