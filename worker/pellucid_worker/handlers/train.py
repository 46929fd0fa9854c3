"""Cross-validate a method on a data set, and fit the final model."""

from dataclasses import replace

import numpy as np

from pellucid.methods import open_method, settings_class
from pellucid.store.identities import Identities
from pellucid.store.locks import open_cases
from pellucid.store.publishing import NewRun
from pellucid.store.reading import Run
from pellucid.study.records import Ancestry
from pellucid.study.training import cross_validate
from pellucid_worker.handlers.storing import store_run
from pellucid_worker.session import Session


def train(session: Session) -> None:
    store, request = session.store, session.claim.request
    name, parent_id = request["method"], request["parent"]
    dataset = store.datasets.get(request["dataset"])
    cases, withheld = open_cases(store, dataset)
    settings = settings_class(name).parse(request["settings"])
    identities = Identities(cases, dataset.cohort)

    parent = None if parent_id is None else Run(store, parent_id)
    ancestry = Ancestry(parent.saw(identities), parent.parts) if parent else None

    method = open_method(name, settings, session.models.workspace(checkpoints=session))
    session.progress.log(
        f"Training {name} on {len(cases)} cases of {dataset.name}, on {session.models.device}"
    )
    study = cross_validate(
        method, cases, settings, progress=session.progress.part(0, 0.98), ancestry=ancestry
    )

    trained_on = {}
    for model_name, model in study.models.items():
        own = identities.marks(model.trained_on)
        trained_on[model_name] = (
            np.union1d(own, parent.trained_on(model.parent)) if parent and model.parent else own
        )
    provenance = session.provenance() | {"parent": parent_id}
    new = NewRun(
        name,
        dataset,
        cases.columns,
        parent_id,
        settings.model_dump(mode="json"),
        provenance,
        study,
        trained_on,
    )
    if parent and study.findings.data.get("kept"):
        new = replace(new, names=parent.names)
    store_run(session, new, withheld)
