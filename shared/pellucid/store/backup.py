"""One portable archive of the database and the images.

A zip of `backup.json` (the storage format), `tables/NAME.jsonl` (a row a line, bytes in base64) and `files/`.
"""

import base64
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select, text

from pellucid.errors import InputError, NotFoundError, PellucidError
from pellucid.store import Store, tables
from pellucid.store.database import batches
from pellucid.store.tables import FORMAT_VERSION

_PASSING = (tables.sessions, tables.sign_in_attempts, tables.workers, tables.released_pixels)
_KEPT = [table for table in tables.metadata.sorted_tables if table not in _PASSING]
_HEADER = "backup.json"
_IMAGE = re.compile(r"files/([0-9a-f]{2}/[0-9a-f]{64}(?:\.preview)?\.tif)")


def write_backup(store: Store, archive: Path) -> None:
    """The rows are those of one moment. The archive appears only once it is whole."""
    if archive.exists():
        raise InputError(f"{archive} exists already. Choose another name.")
    draft = archive.with_name(f"{archive.name}.partial")
    draft.touch(mode=0o600)  # it holds password hashes and patients' images
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
            with store.database.snapshot() as connection:
                for table in _KEPT:
                    _write_table(connection, table, out)
                header = {"format": FORMAT_VERSION, "last_ids": _last_ids(connection)}
                # A hold that expires is an import or upload still under way.
                lasting = select(tables.pixel_holds.c.digest).where(tables.pixel_holds.c.expires.is_(None))
                digests = connection.scalars(lasting.distinct()).all()
            out.writestr(_HEADER, json.dumps(header))
            for digest in digests:
                for name in store.images.files.names(digest):
                    out.writestr(f"files/{name}", store.images.files.read(name), zipfile.ZIP_STORED)
        draft.replace(archive)
    except NotFoundError as error:
        raise PellucidError(f"{error} If it was deleted just now, make the backup again.") from error
    finally:
        draft.unlink(missing_ok=True)


def restore_backup(store: Store, archive: Path) -> None:
    """The images first, then every row in one transaction: a failed restore leaves an empty store."""
    try:
        with zipfile.ZipFile(archive) as source:
            header = json.loads(source.read(_HEADER))
            if header["format"] != FORMAT_VERSION:
                raise InputError(f"{archive} has storage format {header['format']}. Upgrade Pellucid first.")
            with store.database.read() as connection:
                _require_empty(connection)
            for entry in source.namelist():
                if image := _IMAGE.fullmatch(entry):
                    store.images.files.write(image[1], source.read(entry))
            with store.database.write() as connection:
                _require_empty(connection)
                for table in _KEPT:
                    connection.execute(table.delete())
                for table in _KEPT:
                    for batch in batches(
                        _read_table(source, table), 4 if table is tables.blob_chunks else 2000
                    ):
                        connection.execute(table.insert(), batch)
                _continue_ids(connection, header["last_ids"])
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{archive} is not a whole Pellucid backup ({error}).") from error


def _write_table(connection: Connection, table: Table, out: zipfile.ZipFile) -> None:
    # In key order, which puts a run or data set after its parent.
    query = select(table).order_by(*table.primary_key)
    rows = connection.execute(query.execution_options(yield_per=8 if table is tables.blob_chunks else 2000))
    with out.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as lines:
        for row in rows.mappings():
            line = json.dumps(dict(row), default=lambda content: base64.b64encode(content).decode())
            lines.write(f"{line}\n".encode())


def _read_table(source: zipfile.ZipFile, table: Table) -> Iterator[dict[str, Any]]:
    with source.open(f"tables/{table.name}.jsonl") as lines:
        for row in map(json.loads, lines):
            yield row | {"content": base64.b64decode(row["content"])} if table is tables.blob_chunks else row


def _require_empty(connection: Connection) -> None:
    if any(
        connection.execute(select(table).limit(1)).first()
        for table in (tables.datasets, tables.jobs, tables.users)
    ):
        raise InputError(
            "This store has data or accounts already, and a restore would overwrite them. "
            "Point PELLUCID_HOME or PELLUCID_DATABASE_URL at an empty one."
        )


def _last_ids(connection: Connection) -> dict[str, int]:
    """Counters, not maxima, so that a deleted run's number is not given out again after a restore."""
    if connection.dialect.name == "sqlite":
        return {
            row.name: row.seq for row in connection.execute(text("SELECT name, seq FROM sqlite_sequence"))
        }
    query = text("SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()")
    return {name.removesuffix("_id_seq"): last for name, last in connection.execute(query) if last}


def _continue_ids(connection: Connection, last_ids: dict[str, int]) -> None:
    for name in last_ids.keys() & {table.name for table in _KEPT}:
        values = {"name": name, "last": last_ids[name]}
        if connection.dialect.name == "sqlite":
            connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
            connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
        else:
            connection.execute(text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"), values)
