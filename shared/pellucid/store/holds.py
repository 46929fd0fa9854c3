"""Who still needs a blob or an image. What has no holder left is deleted."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, Table, select

from pellucid.store import tables
from pellucid.store.database import Now, batches

DAY = 86_400.0
_HOLD_TABLES = (tables.blob_holds, tables.pixel_holds)


def hold(
    connection: Connection, table: Table, holder: str, digests: Iterable[str], lasting: float | None = None
) -> None:
    """Hold before writing the content, so that no deletion can slip in between."""
    insert = table.insert().values(holder=holder, expires=None if lasting is None else Now() + lasting)
    for batch in batches(set(digests)):
        held = select(table.c.digest).where(table.c.holder == holder, table.c.digest.in_(batch))
        if new := set(batch).difference(connection.scalars(held)):
            connection.execute(insert, [{"digest": digest} for digest in new])


def transfer(connection: Connection, holder: str, to: str, lasting: float | None = None) -> None:
    expires = None if lasting is None else Now() + lasting
    for table in _HOLD_TABLES:
        connection.execute(table.update().where(table.c.holder == holder).values(holder=to, expires=expires))


def release(connection: Connection, holder: str) -> None:
    for table in _HOLD_TABLES:
        release_where(connection, table, table.c.holder == holder)


def release_expired(connection: Connection) -> None:
    for table in _HOLD_TABLES:
        release_where(connection, table, table.c.expires < Now())


def release_where(connection: Connection, table: Table, condition: ColumnElement[bool]) -> None:
    """Blobs left without a holder go at once; images are queued for `Images.remove_released`."""
    released = set(connection.scalars(table.delete().where(condition).returning(table.c.digest)))
    for batch in batches(released):
        if not (unused := unheld(connection, table, batch)):
            continue
        if table is tables.blob_holds:
            connection.execute(tables.blob_chunks.delete().where(tables.blob_chunks.c.digest.in_(unused)))
        else:
            rows = [{"digest": digest, "removed": False} for digest in unused]
            connection.execute(tables.released_pixels.insert(), rows)


def unheld(connection: Connection, table: Table, digests: list[str]) -> set[str]:
    held = connection.scalars(select(table.c.digest).where(table.c.digest.in_(digests)).distinct())
    return set(digests).difference(held)
