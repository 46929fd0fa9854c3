"""Explain one case: a stored one by the model that held it out, a new one by the final model."""

from pellucid.cases import CaseSet
from pellucid.errors import InputError
from pellucid.store.datasets import case_from_json
from pellucid.store.identities import Identities
from pellucid_worker.patience import patiently
from pellucid_worker.session import Session

_IN_TRAINING = "This model was trained on this case or its patient, so the result is no test of it."


def explain(session: Session) -> None:
    store, request = session.store, session.claim.request
    loaded = session.models.get(request["run"], request["model"])
    cases = CaseSet([case_from_json(request["case"])], loaded.run.columns, store.images.files)
    for key, reason in loaded.method.left_out(cases).items():
        raise InputError(f"{key} cannot be explained by run {loaded.run.id}: {reason.rstrip('.')}.")
    session.progress.update(0.1, "Explaining")
    # Explaining first leaves the network's features in the cache for the diagnosis.
    evidence = loaded.diagnoser.model.explain(cases, request["options"]).to_bytes()
    (diagnosis,) = loaded.diagnoser.diagnose(cases)
    found = diagnosis.model_dump(mode="json")
    found["notes"] += request["notes"]
    if Identities(cases, request["cohort"]).among(loaded.trained_on)[0]:
        found["notes"].append(_IN_TRAINING)
    patiently(lambda: store.explanations.publish(session.claim, request["model"], found, evidence))
