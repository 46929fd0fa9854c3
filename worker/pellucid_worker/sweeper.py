"""The two threads that every worker runs beside its jobs: a heartbeat and a sweeper."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from pellucid.errors import UnavailableError
from pellucid.store import Store
from pellucid.store.deleting import sweep
from pellucid_worker.runner import Runner

if TYPE_CHECKING:
    from pellucid.broker import Broker

_log = logging.getLogger(__name__)


class Sweeper:
    """With a `queue`, the worker is announced as serving it, and rung when rows wait there."""

    def __init__(
        self, store: Store, runner: Runner, queue: str | None = None, broker: "Broker | None" = None
    ) -> None:
        self._store = store
        self._runner = runner
        self._queue = queue
        self._broker = broker
        self._stopped = threading.Event()
        self._last_sweep = time.time()
        self._leases_count_from = 0.0
        self._cache_mark = 0

    def __enter__(self) -> None:
        config = self._store.config
        self._beat()
        for work, pause in ((self._beat, config.lease_seconds / 5), (self._sweep, config.sweep_seconds)):
            threading.Thread(target=self._repeat, args=(work, pause), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        if self._queue:
            with suppress(UnavailableError):
                self._store.claims.retire(self._runner.name)

    def _repeat(self, work: Callable[[], None], pause: float) -> None:
        while not self._stopped.wait(pause):
            try:
                work()
            except UnavailableError as error:
                _log.warning("%s Trying again.", error)
                self._allow_for_a_pause()
            except Exception:
                _log.exception("The worker's upkeep failed. Trying again.")

    def _beat(self) -> None:
        if claim := self._runner.claim:
            self._store.claims.renew(claim)
        if self._queue:
            self._store.claims.announce(self._runner.name, self._queue, self._runner.device_name)

    def _allow_for_a_pause(self) -> None:
        """After a laptop's sleep or an outage every lease looks expired: give workers time to renew."""
        self._leases_count_from = time.time() + self._store.config.lease_seconds / 2

    def _sweep(self) -> None:
        store = self._store
        if time.time() - self._last_sweep > store.config.sweep_seconds + store.config.lease_seconds / 2:
            self._allow_for_a_pause()
        try:
            if time.time() >= self._leases_count_from:
                store.claims.requeue_expired()
            if self._queue and self._broker:
                self._broker.drop_delivered()
                if self._runner.claim is None and store.jobs.waiting()[self._queue]:
                    self._broker.ring(self._queue)
            sweep(store)
            deleted, self._cache_mark = store.images.released_since(self._cache_mark)
            store.cache.forget(deleted)
        finally:
            self._last_sweep = time.time()
