"""Submitting, watching and cancelling jobs."""

import os
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pellucid.client.base import ClientBase
from pellucid.config import Config
from pellucid.errors import JobError, UnavailableError
from pellucid.store.claims import Worker
from pellucid.store.jobs import Curves, Job, Kind

Watcher = Callable[[Job], None]
_OUTAGE_SECONDS = 60


class OwnWorker:
    """A worker for one client's jobs, for when none is up. It stops when the client does."""

    def __init__(self, config: Config) -> None:
        command = [sys.executable, "-P", "-m", "pellucid_worker.private"]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=sys.__stderr__,
            env=config.environment(),
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _stop, self._process)
        self.given: set[tuple[int, int]] = set()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def give(self, job: Job) -> None:
        if (job.id, job.attempt) not in self.given and self._process.stdin:
            self.given.add((job.id, job.attempt))
            os.write(self._process.stdin.fileno(), f"{job.id}\n".encode())


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.communicate()  # closes its input, which tells it to stop


class JobActions(ClientBase):
    _own_worker: OwnWorker | None = None

    def job(self, job_id: int) -> Job:
        return self.store.jobs.get(job_id)

    def jobs(
        self,
        *,
        offset: int = 0,
        limit: int | None = None,
        states: Sequence[str] = (),
        kinds: Sequence[str] = (),
    ) -> list[Job]:
        """Newest first."""
        return self.store.jobs.page(offset=offset, limit=limit, states=states, kinds=kinds)

    def job_log(self, job_id: int) -> list[tuple[float, str]]:
        return self.store.jobs.log(job_id)

    def job_curves(self, job_id: int) -> Curves:
        return self.store.jobs.curves(job_id)

    def workers(self) -> list[Worker]:
        return self.store.claims.workers()

    def queue_lengths(self) -> dict[str, int]:
        return self.store.jobs.waiting()

    def has_worker(self, queue: str) -> bool:
        return any(worker.queue == queue for worker in self.workers())

    def cancel(self, job_id: int) -> Job:
        self._require_ownership(self.job(job_id).owner, "cancel this job")
        self._record("cancelled", f"job {job_id}")
        return self.store.jobs.cancel(job_id)

    def retry(self, job_id: int) -> Job:
        """Queue a failed or cancelled job again, as a new job."""
        self._require_ownership(self.job(job_id).owner, "retry this job")
        self._record("retried", f"job {job_id}")
        return self._ring(self.store.jobs.retry(job_id, self.user.name))

    def wait(self, job: Job, watcher: Watcher | None = None) -> Job:
        """Block until the job is done, starting a worker if none is up. Raises if it fails."""
        started = last_answer = time.monotonic()
        while not job.ended:
            try:
                self._ensure_worker(job)
                time.sleep(min(0.2, 0.004 + (time.monotonic() - started) / 40))
                job = self.job(job.id)
                last_answer = time.monotonic()
                if watcher:
                    watcher(job)
            except UnavailableError:
                if time.monotonic() - last_answer > _OUTAGE_SECONDS:
                    raise
                time.sleep(1)
            except KeyboardInterrupt:
                if self._own_worker:  # nobody else would finish it
                    self.cancel(job.id)
                raise
        if job.state != "done":
            raise JobError(job.error or f"Job {job.id} was cancelled.")
        return job

    def _ensure_worker(self, job: Job) -> None:
        if self._own_worker and not self._own_worker.alive:
            self._own_worker = None
            raise JobError(f"The worker stopped before job {job.id} ended. `pellucid doctor` may say why.")
        if not self.has_worker(job.queue):
            # Even for a running job: its worker may be dead, and a worker's sweeper requeues it.
            self._own_worker = self._own_worker or OwnWorker(self.config)
            if job.state == "queued":
                self._own_worker.give(job)

    def _submit(self, kind: Kind, title: str, request: Mapping[str, Any], **links: Any) -> Job:
        return self._ring(self.store.jobs.add(kind, self.user.name, title, request, **links))

    def _ring(self, job: Job) -> Job:
        # A worker that starts later looks at the table first, so nobody needs a message until one is up.
        if self.has_worker(job.queue):
            from pellucid.broker import open_broker

            open_broker(self.store).ring(job.queue)
        return job
