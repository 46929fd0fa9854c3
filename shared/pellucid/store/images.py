"""Stored images: the file store, kept in step with the database's record of who needs each."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import select

from pellucid.store import holds
from pellucid.store.database import Database, batches
from pellucid.store.tables import pixel_holds, released_pixels

if TYPE_CHECKING:
    from pellucid.store.files import FileStore


class Images:
    def __init__(self, database: Database, files_url: str) -> None:
        self._database = database
        self._files_url = files_url

    @cached_property
    def files(self) -> "FileStore":
        from pellucid.store.files import FileStore

        return FileStore(self._files_url)

    def add(self, holder: str, digests: Collection[str], source: "FileStore | None") -> None:
        """Hold images for a day, or until the hold is transferred, and copy them in from `source`."""
        for batch in batches(digests):
            with self._database.write() as connection:
                holds.hold(connection, pixel_holds, holder, batch, holds.DAY)
            if source is not None:
                self.files.copy_from(source, batch)

    def remove_released(self) -> None:
        """Delete the files that nothing holds. Safe to interrupt and to run from several machines."""
        pending = select(released_pixels.c.id, released_pixels.c.digest).where(~released_pixels.c.removed)
        with self._database.read() as connection:
            released = connection.execute(pending).all()
        for batch in batches(released, 20):
            # Under the write lock, so that an import of the same image waits, then writes it anew.
            with self._database.write() as connection:
                for digest in holds.unheld(connection, pixel_holds, [row.digest for row in batch]):
                    self.files.remove(digest)
                done = released_pixels.c.id.in_([row.id for row in batch])
                connection.execute(released_pixels.update().where(done).values(removed=True))

    def released_since(self, mark: int) -> tuple[list[str], int]:
        """Images deleted after `mark`, for a worker to clear from its cache, and the next mark."""
        held = select(pixel_holds.c.digest).where(pixel_holds.c.digest == released_pixels.c.digest).exists()
        query = select(released_pixels).where(released_pixels.c.id > mark, ~held)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return [row.digest for row in rows], max((row.id for row in rows), default=mark)
