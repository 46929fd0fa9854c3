"""The last step of the handlers that make a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pellucid.store.publishing import NewRun, publish_run
from pellucid.study.cohort import tally
from pellucid_worker.patience import patiently
from pellucid_worker.session import Session


def store_run(session: Session, new: NewRun, withheld: Mapping[str, str], notes: Sequence[str] = ()) -> None:
    """`withheld` are the locked cases, which the study never saw and so has not counted."""
    outcome = new.study.outcome
    if withheld:
        notes = [*notes, f"{len(withheld)} cases of locked test patients were left out."]
    examples, counts = tally(withheld)
    changes = {
        "left_out": outcome.left_out | examples,
        "left_out_counts": outcome.left_out_counts | counts,
        "notes": (*outcome.notes, *notes),
    }
    new = replace(new, study=replace(new.study, outcome=outcome.model_copy(update=changes)))
    session.progress.update(0.98, "Storing the run")
    session.progress.log(
        f"Storing {len(new.study.predictions)} predictions and {len(new.study.models)} models"
    )
    session.flush()
    patiently(lambda: publish_run(session.store, session.claim, new))
