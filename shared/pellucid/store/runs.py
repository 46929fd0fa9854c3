"""Reading runs, and the tags, notes and attribute names that live beside them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, select

from pellucid.errors import InputError, NotFoundError
from pellucid.store.database import Database, batches
from pellucid.store.tables import attribute_names, models, predictions, run_notes, run_tags, runs

SORT_KEYS = ("id", "accuracy", "balanced_accuracy", "auc", "method", "dataset_name", "owner")


@dataclass(frozen=True)
class RunSummary:
    """A row of the runs table: quick to read, however large the run."""

    id: int
    kind: Literal["train", "evaluate"]
    method: str
    owner: str
    created: float
    job_id: int
    dataset_id: int | None  # None once the data set is deleted
    dataset_name: str
    family: str
    cohort: str
    data_hash: str
    synthetic: bool
    parent_id: int | None  # the run that it started from, or that it evaluates
    settings: dict[str, Any]
    protocol: str
    cases: int
    accuracy: float | None
    balanced_accuracy: float | None
    auc: float | None
    reference_accuracy: float | None
    note: str
    tags: tuple[str, ...]


@dataclass(frozen=True)
class ModelRecord:
    parts: dict[str, str]  # blob hashes by name
    trained_on: str  # the blob of its and its ancestors' marks


_SUMMARY = select(
    *(runs.c[field.name] for field in fields(RunSummary) if field.name in runs.c),
    func.coalesce(run_notes.c.note, "").label("note"),
).select_from(runs.outerjoin(run_notes))


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, run_id: int) -> RunSummary:
        for summary in self.where(runs.c.id == run_id):
            return summary
        raise NotFoundError(f"There is no run {run_id}. `pellucid runs` lists them.")

    def page(
        self,
        *,
        offset: int = 0,
        limit: int | None = 50,
        sort: str = "id",
        descending: bool = True,
        tag: str | None = None,
        **equal: int | str | None,
    ) -> list[RunSummary]:
        """`equal` filters by `dataset_id`, `method`, `kind`, `owner` or `parent_id`, where not None."""
        if sort not in SORT_KEYS:
            raise InputError(f"Runs cannot be sorted by {sort!r}. Choose one of {', '.join(SORT_KEYS)}.")
        conditions = [runs.c[name] == value for name, value in equal.items() if value is not None]
        if tag:
            conditions.append(runs.c.id.in_(select(run_tags.c.run_id).where(run_tags.c.tag == tag)))
        order = runs.c[sort].desc() if descending else runs.c[sort].asc()
        orders = [order] if sort == "id" else [order.nulls_last(), runs.c.id.desc()]
        return self.where(*conditions, orders=orders, offset=offset, limit=limit)

    def where(
        self,
        *conditions: ColumnElement[bool],
        orders: Sequence[ColumnElement[Any]] = (runs.c.id,),
        offset: int = 0,
        limit: int | None = None,
    ) -> list[RunSummary]:
        query = _SUMMARY.where(runs.c.ready, *conditions).order_by(*orders).offset(offset).limit(limit)
        tags = defaultdict(list)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
            for batch in batches(row.id for row in rows):
                for run_id, tag in connection.execute(select(run_tags).where(run_tags.c.run_id.in_(batch))):
                    tags[run_id].append(tag)
        return [RunSummary(**row._asdict(), tags=tuple(sorted(tags[row.id]))) for row in rows]

    def field(self, run_id: int, name: Literal["outcome", "findings", "provenance", "columns"]) -> Any:
        with self._database.read() as connection:
            value = connection.scalar(select(runs.c[name]).where(runs.c.id == run_id))
        if value is None:
            raise NotFoundError(f"Run {run_id} has been deleted.")
        return value

    def models(self, run_id: int) -> dict[str, ModelRecord]:
        with self._database.read() as connection:
            rows = connection.execute(
                select(models).where(models.c.run_id == run_id).order_by(models.c.model)
            )
            return {row.model: ModelRecord(row.parts, row.trained_on) for row in rows}

    def predictions(self, run_id: int, case: str | None = None) -> list[dict[str, Any]]:
        """The fields of each `HeldOut`."""
        query = select(predictions).where(predictions.c.run_id == run_id).order_by(predictions.c.position)
        if case is not None:
            query = query.where(predictions.c.case_key == case)
        with self._database.read() as connection:
            return [
                {
                    name: tuple(value) if isinstance(value, list) else value
                    for name, value in row.details.items()
                }
                | {"case": row.case_key, "repeat": row.repeat, "fold": row.fold}
                | {"label": row.label, "predicted": row.predicted}
                for row in connection.execute(query)
            ]

    def names(self, run_id: int) -> dict[str, str]:
        with self._database.read() as connection:
            rows = connection.execute(select(attribute_names).where(attribute_names.c.run_id == run_id))
            return {row.attribute: row.name for row in rows}

    def name_attribute(self, run_id: int, attribute: str, name: str) -> None:
        this = (attribute_names.c.run_id == run_id, attribute_names.c.attribute == attribute)
        with self._database.write() as connection:
            connection.execute(attribute_names.delete().where(*this))
            if name:
                connection.execute(
                    attribute_names.insert().values(run_id=run_id, attribute=attribute, name=name)
                )

    def set_note(self, run_id: int, note: str) -> None:
        with self._database.write() as connection:
            connection.execute(run_notes.delete().where(run_notes.c.run_id == run_id))
            connection.execute(run_notes.insert().values(run_id=run_id, note=note))

    def set_tags(self, run_id: int, tags: set[str]) -> None:
        with self._database.write() as connection:
            connection.execute(run_tags.delete().where(run_tags.c.run_id == run_id))
            for tag in tags:
                connection.execute(run_tags.insert().values(run_id=run_id, tag=tag))

    def tags(self) -> list[str]:
        with self._database.read() as connection:
            return sorted(connection.scalars(select(run_tags.c.tag).distinct()))
