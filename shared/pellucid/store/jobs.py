"""Jobs as users see them. The row is the truth; the broker only rings the bell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import Connection, func, select

from pellucid.errors import InputError, NotFoundError
from pellucid.store import holds
from pellucid.store.database import Database, Now
from pellucid.store.tables import checkpoints, job_logs, jobs

Kind = Literal["train", "evaluate", "predict", "explain"]
State = Literal["queued", "running", "done", "failed", "cancelled"]
Curves = dict[str, list[tuple[int, float]]]
QUEUES = ("batch", "interactive")
ACTIVE = ("queued", "running")


@dataclass(frozen=True)
class Job:
    id: int
    kind: Kind
    queue: str
    state: State
    owner: str
    title: str
    created: float
    started: float | None
    finished: float | None
    attempt: int
    worker: str | None
    progress: float
    message: str
    error: str | None
    run_id: int | None  # the run that it made
    explanation_id: int | None
    output: str | None  # the blob of a prediction's CSV
    elapsed: float | None

    @property
    def ended(self) -> bool:
        return self.state not in ACTIVE

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far; unknown at the very start."""
        if self.state != "running" or self.elapsed is None or self.progress < 0.03:
            return None
        return self.elapsed * (1 - self.progress) / self.progress


_JOB = select(
    *(jobs.c[field.name] for field in fields(Job) if field.name != "elapsed"),
    (func.coalesce(jobs.c.finished, Now()) - jobs.c.started).label("elapsed"),
)


def job_holder(job_id: int) -> str:
    """Holds what a job needs while it may still run: uploads and checkpoints."""
    return f"job:{job_id}"


def end_job(connection: Connection, job_id: int, state: State, **values: Any) -> None:
    ended = {"state": state, "finished": Now(), "lease_until": None} | values
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(ended))
    holder = job_holder(job_id)
    if state == "done":
        holds.release(connection, holder)
        connection.execute(checkpoints.delete().where(checkpoints.c.job_id == job_id))
    else:
        holds.transfer(connection, holder, holder, holds.DAY)  # for a retry


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        kind: Kind,
        owner: str,
        title: str,
        request: Mapping[str, Any],
        *,
        family: str | None = None,
        dataset_id: int | None = None,
        holder: str | None = None,
    ) -> Job:
        """`holder` passes its holds to the job."""
        queue = "interactive" if kind == "explain" else "batch"
        row = {"kind": kind, "queue": queue, "owner": owner, "title": title, "request": request}
        with self._database.write() as connection:
            job_id = _enqueue(connection, row | {"family": family, "dataset_id": dataset_id}, holder)
        return self.get(job_id)

    def get(self, job_id: int) -> Job:
        with self._database.read() as connection:
            row = connection.execute(_JOB.where(jobs.c.id == job_id)).first()
        if row is None:
            raise NotFoundError(f"There is no job {job_id}. `pellucid jobs` lists them.")
        return Job(**row._asdict())

    def page(
        self,
        *,
        offset: int = 0,
        limit: int | None = 50,
        states: Sequence[str] = (),
        kinds: Sequence[str] = (),
    ) -> list[Job]:
        query = _JOB.order_by(jobs.c.id.desc()).offset(offset).limit(limit)
        if states:
            query = query.where(jobs.c.state.in_(states))
        if kinds:
            query = query.where(jobs.c.kind.in_(kinds))
        with self._database.read() as connection:
            return [Job(**row._asdict()) for row in connection.execute(query)]

    def log(self, job_id: int) -> list[tuple[float, str]]:
        query = select(job_logs.c.created, job_logs.c.line).where(job_logs.c.job_id == job_id)
        with self._database.read() as connection:
            return [(row.created, row.line) for row in connection.execute(query.order_by(job_logs.c.id))]

    def curves(self, job_id: int) -> Curves:
        with self._database.read() as connection:
            return connection.scalar(select(jobs.c.curves).where(jobs.c.id == job_id)) or {}

    def waiting(self) -> dict[str, int]:
        query = select(jobs.c.queue, func.count()).where(jobs.c.state == "queued").group_by(jobs.c.queue)
        with self._database.read() as connection:
            return dict.fromkeys(QUEUES, 0) | {row[0]: row[1] for row in connection.execute(query)}

    def trained(self, family: str) -> int:
        """Runs ever trained on a data set and its versions, deleted ones too."""
        query = select(func.count()).where(jobs.c.family == family, jobs.c.kind == "train")
        with self._database.read() as connection:
            return connection.execute(query.where(jobs.c.state == "done")).scalar_one()

    def scorings(self, family: str, dataset_id: int) -> list[Job]:
        """Every evaluation that a data set has had, whether or not its run was kept."""
        query = _JOB.where(jobs.c.family == family, jobs.c.kind == "evaluate", jobs.c.state == "done")
        with self._database.read() as connection:
            rows = connection.execute(query.where(jobs.c.dataset_id == dataset_id).order_by(jobs.c.id))
            return [Job(**row._asdict()) for row in rows]

    def cancel(self, job_id: int) -> Job:
        """The worker notices at its next heartbeat, and nothing that the job writes counts from now on."""
        with self._database.write() as connection:
            if connection.scalar(select(jobs.c.state).where(jobs.c.id == job_id)) in ACTIVE:
                end_job(connection, job_id, "cancelled", message="Cancelled")
        return self.get(job_id)

    def retry(self, job_id: int, owner: str) -> Job:
        """A new job with the same request. Within a day it takes over the uploads and checkpoints."""
        with self._database.write() as connection:
            old = connection.execute(select(jobs).where(jobs.c.id == job_id)).mappings().one()
            if old["state"] not in ("failed", "cancelled"):
                raise InputError(
                    f"Job {job_id} is {old['state']}. Only a failed or cancelled one is retried."
                )
            if not old["request"]:
                raise InputError(f"The case of job {job_id} has been deleted, so it cannot be retried.")
            row = {name: old[name] for name in ("kind", "queue", "title", "request", "family", "dataset_id")}
            new_id = _enqueue(connection, row | {"owner": owner}, job_holder(job_id))
            connection.execute(
                checkpoints.update().where(checkpoints.c.job_id == job_id).values(job_id=new_id)
            )
        return self.get(new_id)


def _enqueue(connection: Connection, row: dict[str, Any], holder: str | None) -> int:
    fresh = {"state": "queued", "created": Now(), "attempt": 0, "losses": 0, "progress": 0.0, "message": ""}
    job_id = connection.execute(jobs.insert().values(row | fresh).returning(jobs.c.id)).scalar_one()
    if holder:
        holds.transfer(connection, holder, job_holder(job_id))
    return job_id
