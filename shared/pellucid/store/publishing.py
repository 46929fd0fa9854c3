"""Writing a run: the bulk in short transactions that nobody sees, then one small one that publishes it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from sqlalchemy import select

from pellucid.cases import Column
from pellucid.documents import Document
from pellucid.errors import NotFoundError
from pellucid.results import HeldOut, Outcome
from pellucid.store import Store, holds, tables
from pellucid.store.claims import Claim
from pellucid.store.database import Now, batches
from pellucid.store.datasets import Dataset
from pellucid.store.identities import Marks
from pellucid.store.jobs import end_job
from pellucid.study.records import Study


@dataclass(frozen=True)
class NewRun:
    method: str
    dataset: Dataset
    columns: Sequence[Column]
    parent_id: int | None
    settings: Mapping[str, Any]
    provenance: Mapping[str, Any]
    study: Study
    trained_on: Mapping[str, Marks]  # by model
    names: Mapping[str, str] = field(default_factory=dict)  # of attributes kept from the parent


def publish_run(store: Store, claim: Claim, new: NewRun) -> int:
    """Store the run and end its job, both or neither. Safe to call again after a failure."""
    study, runs = new.study, tables.runs
    contents = {("", "findings"): study.findings.to_bytes()}
    contents["", "outcome"] = study.outcome.model_dump_json().encode()
    for name, model in study.models.items():
        contents[name, ""] = Document(arrays={"marks": new.trained_on[name]}).to_bytes()
        contents |= {(name, part): content for part, content in model.saved.parts.items()}
    digests = dict(zip(contents, store.blobs.put(claim.holder, list(contents.values())), strict=True))

    row = _summary(new) | {"outcome": digests["", "outcome"], "findings": digests["", "findings"]}
    row |= {
        "ready": False,
        "job_id": claim.job_id,
        "kind": claim.kind,
        "owner": claim.owner,
        "created": Now(),
    }
    with store.claims.fenced(claim) as connection:
        connection.execute(runs.delete().where(runs.c.job_id == claim.job_id))
        run_id = connection.execute(runs.insert().values(row).returning(runs.c.id)).scalar_one()

    details = {
        tables.predictions: (_prediction(*item) for item in enumerate(study.predictions)),
        tables.metrics: _metrics(study.outcome),
        tables.attribute_names: ({"attribute": key, "name": name} for key, name in new.names.items()),
        tables.models: (
            {
                "model": name,
                "parts": {part: digests[name, part] for part in model.saved.parts},
                "trained_on": digests[name, ""],
            }
            for name, model in study.models.items()
        ),
        tables.lattices: (
            {"model": name, "digest": digests[name, lattice.part], "objects": lattice.objects}
            | {"attributes": lattice.attributes, "concepts": lattice.concepts}
            for name, model in study.models.items()
            if (lattice := model.saved.lattice)
        ),
        tables.choquet_indices: (
            {"model": name, "position": position, **vars(index)}
            for name, model in study.models.items()
            for position, index in enumerate(model.saved.indices)
        ),
    }
    for table, rows in details.items():
        for batch in batches(rows, 2000):
            with store.claims.fenced(claim) as connection:
                connection.execute(table.insert().values(run_id=run_id), batch)

    with store.claims.fenced(claim) as connection:
        # Either may have been deleted while the job ran.
        dataset = select(tables.datasets.c.id).where(tables.datasets.c.id == new.dataset.id)
        parent_id = connection.scalar(select(runs.c.id).where(runs.c.id == new.parent_id))
        if claim.kind == "evaluate" and parent_id is None:
            raise NotFoundError(f"Run {new.parent_id} was deleted while it was being evaluated.")
        published = {"ready": True, "dataset_id": dataset.scalar_subquery(), "parent_id": parent_id}
        connection.execute(runs.update().where(runs.c.id == run_id).values(published))
        holds.transfer(connection, claim.holder, f"run:{run_id}")
        end_job(connection, claim.job_id, "done", progress=1.0, message="Done", run_id=run_id)
    return run_id


def _summary(new: NewRun) -> dict[str, Any]:
    outcome, dataset = new.study.outcome, new.dataset
    headline = {name: outcome.metrics.get(name) for name in ("accuracy", "balanced_accuracy", "auc")}
    headline["reference_accuracy"] = outcome.reference_metrics.get("accuracy")
    return {name: estimate and estimate.value for name, estimate in headline.items()} | {
        "method": new.method,
        "dataset_name": dataset.name,
        "family": dataset.family,
        "cohort": dataset.cohort,
        "data_hash": dataset.content_hash,
        "synthetic": dataset.synthetic,
        "columns": [asdict(column) for column in new.columns],
        "settings": new.settings,
        "provenance": new.provenance,
        "protocol": outcome.protocol,
        "cases": outcome.cases,
    }


def _metrics(outcome: Outcome) -> Iterator[dict[str, Any]]:
    levels = {
        "case": outcome.metrics,
        "patient": outcome.patient_metrics,
        "reference": outcome.reference_metrics,
    }
    for level, estimates in levels.items():
        for name, estimate in estimates.items():
            yield {"level": level, "name": name, **estimate.model_dump(include={"value", "low", "high"})}


def _prediction(position: int, held_out: HeldOut) -> dict[str, Any]:
    details = {each.name: getattr(held_out, each.name) for each in fields(held_out)}
    row = {name: details.pop(name) for name in ("repeat", "fold", "label", "predicted")}
    return row | {"position": position, "case_key": details.pop("case"), "details": details}
