"""Transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Double, Table, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from pellucid.errors import InputError, PellucidError, UnavailableError
from pellucid.store.tables import FORMAT_VERSION

T = TypeVar("T")
_WRITE_LOCK = 0x70656C6C
_ROWS_PER_TRANSACTION = 2000


class Now(FunctionElement[float]):
    """Unix time by the database's clock, the only one that all machines share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Database:
    """One writer at a time, on either database: what a write transaction reads stays true until it ends.

    That is SQLite's own rule. PostgreSQL follows it by an advisory lock, which costs a lab's traffic
    nothing and leaves one set of guarantees to test. Keep write transactions short.
    """

    def __init__(self, url: str) -> None:
        try:
            address = make_url(url)
        except ArgumentError:
            raise InputError("PELLUCID_DATABASE_URL is not a URL such as postgresql://HOST/NAME.") from None
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self.engine = create_engine(address, connect_args={"timeout": 30, "isolation_level": None})
            event.listen(self.engine, "connect", _configure_sqlite)
        elif address.get_backend_name() in ("postgresql", "postgres"):
            self.engine = create_engine(
                address.set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                connect_args={"connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": 30_000},
            )
        else:
            raise InputError("PELLUCID_DATABASE_URL must start with sqlite:// or postgresql://.")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            if not (isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated):
                raise
            cause = str(error.orig).splitlines()[0]
            raise UnavailableError(f"The database is unavailable: {cause}.") from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see one moment, and block nobody."""
        with self.read() as connection:
            repeatable = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else repeatable)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.read() as connection:
            self._lock(connection)
            yield connection
            connection.commit()

    def insert_many(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        """Insert in short transactions, so that leases can be renewed in between."""
        for batch in batches(rows, _ROWS_PER_TRANSACTION):
            with self.write() as connection:
                connection.execute(table.insert(), batch)

    def migrate(self) -> None:
        with self.read() as connection:
            if _stored_version(connection) == FORMAT_VERSION:
                return
        from pellucid.store.migrations import known_versions, upgrade

        with self.read() as connection:
            if self.is_sqlite:
                # With foreign keys on, rebuilding a table would delete the rows that refer to it.
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.detach()
            self._lock(connection)
            version = _stored_version(connection)
            if version is not None and version not in known_versions():
                raise PellucidError(
                    f"The database has storage format {version}, from a newer Pellucid. Upgrade this one."
                )
            upgrade(connection)
            connection.commit()

    def _lock(self, connection: Connection) -> None:
        if self.is_sqlite:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            # The timeout frees the lock if this process freezes while it holds it.
            connection.exec_driver_sql(
                "SELECT set_config('idle_in_transaction_session_timeout', '15s', true), "
                f"pg_advisory_xact_lock({_WRITE_LOCK})"
            )


def _stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.executescript("PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            # When two processes switch a new file to WAL, SQLite fails one at once instead of waiting.
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
