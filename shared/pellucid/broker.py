"""The Celery app. A message carries no work: it tells a worker to look at the job table."""

import contextlib
import logging
import sqlite3
from functools import lru_cache

from celery import Celery
from kombu import Queue
from kombu.exceptions import KombuError
from kombu.transport import TRANSPORT_ALIASES

from pellucid.config import Config
from pellucid.store import Store
from pellucid.store.jobs import QUEUES

RING = "pellucid.ring"
_EMBEDDED = "sqla+sqlite:///"
_log = logging.getLogger(__name__)


class Broker:
    def __init__(self, store: Store) -> None:
        self._config = config = store.config
        self.app = Celery("pellucid", broker=config.broker_url, set_as_current=False, fixups=[])
        self.app.conf.update(
            accept_content=["json"],
            task_queues=[Queue(name, routing_key=name) for name in QUEUES],
            task_default_queue=QUEUES[0],
            task_ignore_result=True,
            task_publish_retry=False,
            # No limit, since each acknowledgement that fails would use up one of its places for good.
            # A solo worker reads no message while it works, so it hoards none.
            worker_prefetch_multiplier=0,
            worker_enable_remote_control=False,
            broker_connection_max_retries=None,
            broker_transport_options=_transport_options(config),
        )
        if config.broker_url.startswith(_EMBEDDED):
            TRANSPORT_ALIASES["pellucid"] = "pellucid.embedded_broker:Transport"
            self.app.conf.broker_url = "pellucid" + config.broker_url.removeprefix("sqla")
            # Processes that create the broker's tables at once collide, so take turns by the store's lock.
            with store.database.write(), self.app.connection_for_write() as connection:
                for queue in self.app.conf.task_queues:
                    queue(connection.default_channel).declare()

    def ring(self, queue: str) -> bool:
        """False if the broker is down. The job then stays queued, and a sweeper rings again."""
        try:
            with self.app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                self.app.send_task(RING, queue=queue, connection=connection)
        except (KombuError, *connection.connection_errors) as error:
            _log.warning("The broker cannot be reached (%s). Jobs wait until it is back.", error)
            return False
        return True

    def drop_delivered(self) -> None:
        """The embedded transport never deletes what it has delivered."""
        if self._config.broker_url.startswith(_EMBEDDED):
            path = self._config.broker_url.removeprefix(_EMBEDDED)
            with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
                connection.execute("DELETE FROM kombu_message WHERE NOT visible")


@lru_cache(maxsize=4)
def open_broker(store: Store) -> Broker:
    return Broker(store)


def _transport_options(config: Config) -> dict[str, float]:
    if config.broker_url.startswith(_EMBEDDED):
        return {}
    # Without timeouts, a publish to a frozen Redis hangs for ever.
    return {"socket_timeout": 5, "socket_connect_timeout": 5, "visibility_timeout": config.visibility_seconds}
