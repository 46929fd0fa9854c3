"""The schema. A change here needs a migration. Times are Unix seconds by the database's clock."""

import json
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

FORMAT_VERSION = "1"
"""The newest migration's revision."""

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class Json(TypeDecorator[Any]):
    """JSON as text: PostgreSQL's own type refuses NaN, which SQLite would accept."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def _numbered(name: str, *items: Any) -> Table:
    # Without AUTOINCREMENT, SQLite gives a deleted run's number to the next one.
    return Table(name, metadata, Column("id", Integer, primary_key=True), *items, sqlite_autoincrement=True)


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind) for name, kind in types.items()]


def _key(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True) for name, kind in types.items()]


def _part_of(name: str, table: str, *, key: bool = True) -> Column[int]:
    link = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Integer, link, primary_key=key, nullable=False, index=not key)


def _link(name: str, table: str) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)


secrets = Table("secrets", metadata, *_key(name=Text), *_required(value=Text))

users = Table("users", metadata, *_key(name=Text), *_required(role=Text, password_hash=Text, created=Double))
sessions = Table("sessions", metadata, *_key(token_hash=Text), *_required(owner=Text, expires=Double))
sign_in_attempts = _numbered("sign_in_attempts", *_required(name=Text, address=Text, created=Double))
audit_log = _numbered("audit_log", *_required(created=Double, owner=Text, action=Text, subject=Text))

# A holder, such as "run:7", keeps a blob or an image from being deleted, until `expires` if that is set.
blob_holds = Table(
    "blob_holds",
    metadata,
    *_key(holder=Text, digest=Text),
    Column("expires", Double, index=True),
    Index(None, "digest"),
)
pixel_holds = Table(
    "pixel_holds",
    metadata,
    *_key(holder=Text, digest=Text),
    Column("expires", Double, index=True),
    Index(None, "digest"),
)
blob_chunks = Table(
    "blob_chunks", metadata, *_key(digest=Text, position=Integer), *_required(content=LargeBinary)
)
# Kept after the file has gone, for each worker to clear its cache by.
released_pixels = _numbered(
    "released_pixels", *_required(digest=Text, removed=Boolean), Index(None, "removed")
)

# A data set or run is written in many short transactions, and shows only once it is `ready`.
datasets = _numbered(
    "datasets",
    Column("name", Text, unique=True),
    _link("parent_id", "datasets"),
    *_required(ready=Boolean, owner=Text, created=Double, cohort=Text, family=Text, origin=Text),
    *_required(synthetic=Boolean, locked=Boolean, content_hash=Text, columns=Json, counts=Json, report=Json),
)
cases = Table(
    "cases",
    metadata,
    _part_of("dataset_id", "datasets"),
    *_key(position=Integer),
    *_required(key=Text, pictures=Json, record=Json),
    *_optional(label=Text, patient=Text),
    Index(None, "dataset_id", "key", unique=True),
)

jobs = _numbered(
    "jobs",
    *_required(kind=Text, queue=Text, state=Text, owner=Text, title=Text, request=Json, created=Double),
    *_required(attempt=Integer, losses=Integer, progress=Double, message=Text),
    *_optional(family=Text, dataset_id=Integer, worker=Text, started=Double, finished=Double),
    *_optional(lease_until=Double, error=Text, run_id=Integer, explanation_id=Integer, output=Text),
    *_optional(curves=Json),
    Index(None, "state", "queue"),
    Index(None, "owner", "queue", "started"),
    Index(None, "family", "kind"),
)
job_logs = _numbered("job_logs", _part_of("job_id", "jobs", key=False), *_required(created=Double, line=Text))
checkpoints = Table(
    "checkpoints", metadata, _part_of("job_id", "jobs"), *_key(name=Text), *_required(digest=Text)
)
workers = Table(
    "workers", metadata, *_key(name=Text), *_required(queue=Text, device=Text, alive_until=Double)
)

runs = _numbered(
    "runs",
    _link("dataset_id", "datasets"),
    _link("parent_id", "runs"),
    *_required(ready=Boolean, job_id=Integer, kind=Text, method=Text, owner=Text, created=Double),
    *_required(dataset_name=Text, family=Text, cohort=Text, data_hash=Text, synthetic=Boolean),
    *_required(settings=Json, columns=Json, provenance=Json, outcome=Text, findings=Text),
    *_required(protocol=Text, cases=Integer),
    *_optional(accuracy=Double, balanced_accuracy=Double, auc=Double, reference_accuracy=Double),
    Index(None, "job_id"),
    Index(None, "ready", "id"),
)
metrics = Table(
    "metrics",
    metadata,
    _part_of("run_id", "runs"),
    *_key(level=Text, name=Text),
    *_optional(value=Double, low=Double, high=Double),
)
predictions = Table(
    "predictions",
    metadata,
    _part_of("run_id", "runs"),
    *_key(position=Integer),
    *_required(case_key=Text, repeat=Integer, fold=Integer, label=Text, predicted=Text, details=Json),
    Index(None, "run_id", "case_key"),
)
models = Table(
    "models",
    metadata,
    _part_of("run_id", "runs"),
    *_key(model=Text),
    *_required(parts=Json, trained_on=Text),
)
lattices = Table(
    "lattices",
    metadata,
    _part_of("run_id", "runs"),
    *_key(model=Text),
    *_required(digest=Text, objects=Integer, attributes=Integer, concepts=Integer),
)
choquet_indices = Table(
    "choquet_indices",
    metadata,
    _part_of("run_id", "runs"),
    *_key(model=Text, position=Integer),
    *_required(stage=Text, step=Integer, criterion=Text, value=Double),
    *_optional(other=Text),
)
run_notes = Table("run_notes", metadata, _part_of("run_id", "runs"), *_required(note=Text))
run_tags = Table("run_tags", metadata, _part_of("run_id", "runs"), *_key(tag=Text))
attribute_names = Table(
    "attribute_names", metadata, _part_of("run_id", "runs"), *_key(attribute=Text), *_required(name=Text)
)

explanations = _numbered(
    "explanations",
    _part_of("run_id", "runs", key=False),
    Column("dataset_id", Integer, index=True),  # set for a stored case
    *_required(owner=Text, created=Double, case_key=Text, model=Text, request=Json),
    *_required(diagnosis=Json, evidence=Text),
)
feedback = _numbered(
    "feedback",
    _part_of("explanation_id", "explanations", key=False),
    *_required(owner=Text, created=Double, agrees=Boolean, label=Text, note=Text),
)
