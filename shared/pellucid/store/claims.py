"""Jobs as workers see them: claimed once, leased, and fenced against a worker that has lost its claim."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, select

from pellucid.config import Config
from pellucid.store import holds
from pellucid.store.blobs import Blobs
from pellucid.store.database import Database, Now
from pellucid.store.jobs import Curves, Kind, end_job, job_holder
from pellucid.store.tables import blob_holds, checkpoints, job_logs, jobs, workers


class ClaimLostError(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass(frozen=True)
class Claim:
    job_id: int
    attempt: int
    kind: Kind
    owner: str
    request: Mapping[str, Any]

    @property
    def holder(self) -> str:
        """Holds what this attempt writes, until it is published."""
        return f"attempt:{self.job_id}:{self.attempt}"

    @property
    def current(self) -> ColumnElement[bool]:
        return and_(jobs.c.id == self.job_id, jobs.c.attempt == self.attempt, jobs.c.state == "running")


@dataclass(frozen=True)
class Worker:
    name: str
    queue: str
    device: str
    job_id: int | None


class Claims:
    def __init__(self, database: Database, blobs: Blobs, config: Config) -> None:
        self._database = database
        self._blobs = blobs
        self._config = config

    def claim_next(self, queue: str, worker: str) -> Claim | None:
        """The oldest job of the user least recently served, so that one user's grid starves nobody."""
        queued = jobs.alias("queued")
        oldest = select(queued.c.owner, func.min(queued.c.id).label("id"))
        heads = oldest.where(queued.c.state == "queued", queued.c.queue == queue).group_by(queued.c.owner)
        head = heads.subquery()
        past = jobs.alias("past")
        served = select(func.max(past.c.started)).where(past.c.owner == head.c.owner, past.c.queue == queue)
        fairest = select(head.c.id).order_by(func.coalesce(served.scalar_subquery(), 0), head.c.id).limit(1)
        return self._claim(jobs.c.id == fairest.scalar_subquery(), worker)

    def claim(self, job_id: int, worker: str) -> Claim | None:
        return self._claim(jobs.c.id == job_id, worker)

    def _claim(self, which: ColumnElement[bool], worker: str) -> Claim | None:
        update = (
            jobs.update()
            .where(which, jobs.c.state == "queued")
            .values(state="running", attempt=jobs.c.attempt + 1, worker=worker, started=Now())
            .values(lease_until=Now() + self._config.lease_seconds, progress=0.0, message="Starting")
            .returning(jobs.c.id, jobs.c.attempt, jobs.c.kind, jobs.c.owner, jobs.c.request)
        )
        with self._database.write() as connection:
            row = connection.execute(update).first()
        return None if row is None else Claim(*row)

    def holds(self, claim: Claim) -> bool:
        with self._database.read() as connection:
            return connection.scalar(select(jobs.c.id).where(claim.current)) is not None

    @contextmanager
    def fenced(self, claim: Claim, **values: Any) -> Iterator[Connection]:
        """A write transaction that happens only while the claim stands. `values` update the job's row."""
        with self._database.write() as connection:
            update = jobs.update().where(claim.current).values(attempt=claim.attempt, **values)
            if not connection.execute(update).rowcount:
                raise ClaimLostError
            yield connection

    def renew(self, claim: Claim) -> None:
        with suppress(ClaimLostError), self.fenced(claim, lease_until=Now() + self._config.lease_seconds):
            pass

    def report(
        self, claim: Claim, progress: float, message: str, lines: Sequence[str], curves: Curves
    ) -> None:
        with self.fenced(claim, progress=progress, message=message, curves=curves or None) as connection:
            _log(connection, claim.job_id, lines)

    def fail(self, claim: Claim, cause: str, details: str = "") -> None:
        with suppress(ClaimLostError), self.fenced(claim) as connection:
            _log(connection, claim.job_id, [details or cause])
            end_job(connection, claim.job_id, "failed", error=cause)

    def give_back(self, claim: Claim) -> None:
        """Requeue because the worker is stopping, which is no fault of the job's."""
        with suppress(ClaimLostError), self.fenced(claim, state="queued", message="Worker stopped"):
            pass

    def lose(self, claim: Claim, cause: str) -> None:
        with self._database.write() as connection:
            self._requeue(connection, claim.current, cause)

    def requeue_expired(self) -> None:
        expired = and_(jobs.c.state == "running", jobs.c.lease_until < Now())
        with self._database.write() as connection:
            self._requeue(connection, expired, "Its worker stopped answering.")
            connection.execute(workers.delete().where(workers.c.alive_until < Now()))

    def _requeue(self, connection: Connection, which: ColumnElement[bool], cause: str) -> None:
        update = jobs.update().where(which).values(state="queued", losses=jobs.c.losses + 1, message=cause)
        for job_id, losses in connection.execute(update.returning(jobs.c.id, jobs.c.losses)).all():
            _log(connection, job_id, [cause])
            if losses >= self._config.max_attempts:
                error = f"The job was interrupted {losses} times. The last time: {cause}"
                end_job(connection, job_id, "failed", error=error)

    def finish_with_output(self, claim: Claim, content: bytes) -> None:
        (digest,) = self._blobs.put(claim.holder, [content])
        with self.fenced(claim) as connection:
            holds.transfer(connection, claim.holder, f"output:{claim.job_id}", 7 * holds.DAY)
            end_job(connection, claim.job_id, "done", progress=1.0, message="Done", output=digest)

    def save_checkpoint(self, claim: Claim, name: str, content: bytes) -> None:
        (digest,) = self._blobs.put(claim.holder, [content])
        holder, own = job_holder(claim.job_id), checkpoints.c.job_id == claim.job_id
        with self.fenced(claim) as connection:
            holds.hold(connection, blob_holds, holder, [digest])
            holds.release(connection, claim.holder)
            connection.execute(checkpoints.delete().where(own, checkpoints.c.name == name))
            connection.execute(checkpoints.insert().values(job_id=claim.job_id, name=name, digest=digest))
            superseded = blob_holds.c.digest.not_in(select(checkpoints.c.digest).where(own))
            holds.release_where(connection, blob_holds, and_(blob_holds.c.holder == holder, superseded))

    def load_checkpoint(self, claim: Claim, name: str) -> bytes | None:
        query = select(checkpoints.c.digest).where(
            checkpoints.c.job_id == claim.job_id,
            checkpoints.c.name == name,
            checkpoints.c.digest.in_(
                select(blob_holds.c.digest).where(blob_holds.c.holder == job_holder(claim.job_id))
            ),
        )
        with self._database.read() as connection:
            digest = connection.scalar(query)
        return None if digest is None else self._blobs.get(digest)

    def announce(self, name: str, queue: str, device: str) -> None:
        """Say that a worker is alive. A busy solo worker answers no Celery ping."""
        row = {"name": name, "queue": queue, "device": device}
        with self._database.write() as connection:
            connection.execute(workers.delete().where(workers.c.name == name))
            connection.execute(workers.insert().values(**row, alive_until=Now() + self._config.lease_seconds))

    def retire(self, name: str) -> None:
        with self._database.write() as connection:
            connection.execute(workers.delete().where(workers.c.name == name))

    def workers(self) -> list[Worker]:
        running = select(func.max(jobs.c.id)).where(
            jobs.c.state == "running", jobs.c.worker == workers.c.name
        )
        query = select(workers.c.name, workers.c.queue, workers.c.device, running.scalar_subquery())
        with self._database.read() as connection:
            rows = connection.execute(query.where(workers.c.alive_until > Now()).order_by(workers.c.name))
            return [Worker(*row) for row in rows]


def _log(connection: Connection, job_id: int, lines: Sequence[str]) -> None:
    if lines:
        insert = job_logs.insert().values(job_id=job_id, created=Now())
        connection.execute(insert, [{"line": line} for line in lines])
