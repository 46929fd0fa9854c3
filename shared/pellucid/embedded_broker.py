"""kombu's SQLite transport, made cheap enough to poll fifty times a second."""

from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy

_WAITING = """SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id
    WHERE visible AND name = ?"""


class Channel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # kombu's own look takes the write lock, and a tenth of a core while nothing is happening.
        with self.session.bind.connect() as connection:
            if not connection.exec_driver_sql(_WAITING, (queue,)).first():
                raise Empty
        return super()._get(queue)


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.02
