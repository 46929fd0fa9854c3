"""Explained cases, and what clinicians said of them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import select

from pellucid.errors import NotFoundError
from pellucid.store import holds
from pellucid.store.blobs import Blobs
from pellucid.store.claims import Claim, Claims
from pellucid.store.database import Database, Now
from pellucid.store.datasets import case_from_json, pixel_hashes
from pellucid.store.jobs import end_job
from pellucid.store.tables import explanations, feedback, pixel_holds, runs


@dataclass(frozen=True)
class ExplanationRecord:
    id: int
    run_id: int
    dataset_id: int | None  # set for a stored case
    owner: str
    created: float
    case_key: str
    model: str
    request: dict[str, Any]
    diagnosis: dict[str, Any]
    evidence: str


@dataclass(frozen=True)
class Feedback:
    explanation_id: int
    owner: str
    created: float
    agrees: bool
    label: str
    note: str


_RECORD = select(*(explanations.c[field.name] for field in fields(ExplanationRecord)))


class Explanations:
    def __init__(self, database: Database, blobs: Blobs, claims: Claims) -> None:
        self._database = database
        self._blobs = blobs
        self._claims = claims

    def publish(self, claim: Claim, model: str, diagnosis: Mapping[str, Any], evidence: bytes) -> int:
        """Store the explanation and end its job, both or neither."""
        request = claim.request
        case = case_from_json(request["case"])
        (digest,) = self._blobs.put(claim.holder, [evidence])
        row = {"run_id": request["run"], "dataset_id": request["dataset"], "case_key": case.key}
        row |= {"owner": claim.owner, "created": Now(), "model": model, "request": request}
        insert = explanations.insert().values(**row, diagnosis=diagnosis, evidence=digest)
        # The case's record then stands in one place, and goes when the explanation is deleted.
        with self._claims.fenced(claim, request={}) as connection:
            if not connection.scalar(select(runs.c.id).where(runs.c.id == request["run"])):
                raise NotFoundError(f"Run {request['run']} has been deleted.")
            explanation_id = connection.execute(insert.returning(explanations.c.id)).scalar_one()
            holder = f"explanation:{explanation_id}"
            holds.transfer(connection, claim.holder, holder)
            holds.hold(connection, pixel_holds, holder, pixel_hashes([case]))
            end_job(
                connection, claim.job_id, "done", progress=1.0, message="Done", explanation_id=explanation_id
            )
        return explanation_id

    def get(self, explanation_id: int) -> ExplanationRecord:
        with self._database.read() as connection:
            row = connection.execute(_RECORD.where(explanations.c.id == explanation_id)).first()
        if row is None:
            raise NotFoundError(f"There is no explanation {explanation_id}. It may have been deleted.")
        return ExplanationRecord(*row)

    def page(self, run_id: int | None = None, *, offset: int = 0, limit: int = 50) -> list[ExplanationRecord]:
        query = _RECORD.order_by(explanations.c.id.desc()).offset(offset).limit(limit)
        if run_id is not None:
            query = query.where(explanations.c.run_id == run_id)
        with self._database.read() as connection:
            return [ExplanationRecord(*row) for row in connection.execute(query)]

    def add_feedback(self, explanation_id: int, owner: str, agrees: bool, label: str, note: str) -> None:
        row = {
            "explanation_id": explanation_id,
            "owner": owner,
            "agrees": agrees,
            "label": label,
            "note": note,
        }
        with self._database.write() as connection:
            connection.execute(feedback.insert().values(**row, created=Now()))

    def feedback(self, *, explanation_id: int | None = None, run_id: int | None = None) -> list[Feedback]:
        """On one explanation, or on all of a run's. Oldest first."""
        which = explanations.c.id == explanation_id if run_id is None else explanations.c.run_id == run_id
        query = (
            select(*(feedback.c[field.name] for field in fields(Feedback))).join(explanations).where(which)
        )
        with self._database.read() as connection:
            return [Feedback(*row) for row in connection.execute(query.order_by(feedback.c.id))]
