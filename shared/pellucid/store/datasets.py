"""Data sets: immutable lists of cases."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, select

from pellucid.cases import Case, CaseSet, Column, Picture
from pellucid.errors import InputError, NotFoundError
from pellucid.store import holds
from pellucid.store.database import Database, Now, batches
from pellucid.store.images import Images
from pellucid.store.tables import cases as case_rows
from pellucid.store.tables import datasets

if TYPE_CHECKING:
    from pellucid.store.files import FileStore


@dataclass(frozen=True)
class ClassCount:
    cases: int
    patients: int


@dataclass(frozen=True)
class Counts:
    cases: int
    patients: int  # 0 without patient ids
    images: int
    masks: int  # images with a mask or a box
    modalities: list[str]
    classes: dict[str, ClassCount]

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Counts":
        pictures = [picture for case in cases for picture in case.pictures]
        by_class = Counter(case.label for case in cases if case.label is not None)
        pairs = {(case.label, case.patient) for case in cases if case.patient is not None}
        patients = Counter(label for label, _ in pairs)
        return cls(
            cases=len(cases),
            patients=len({patient for _, patient in pairs}),
            images=len(pictures),
            masks=sum(bool(picture.mask or picture.box) for picture in pictures),
            modalities=sorted({picture.modality for picture in pictures} - {""}),
            classes={label: ClassCount(by_class[label], patients[label]) for label in sorted(by_class)},
        )


@dataclass(frozen=True)
class ImportReport:
    skipped: Sequence[tuple[str, str]] = ()  # file and reason
    notes: Sequence[str] = ()
    leaks: Sequence[str] = ()  # what the leakage audit found


@dataclass(frozen=True, kw_only=True)
class NewDataset:
    name: str
    owner: str
    origin: str  # the layout that it was read from, or how it was made from its parent
    cohort: str  # patient ids mean the same people within a cohort
    family: str  # shared by an import and all that is made from it
    synthetic: bool = False
    locked: bool = False  # test patients, whom no run trains on
    parent_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class Dataset(NewDataset):
    id: int
    created: float
    content_hash: str
    counts: Counts


_SUMMARY = select(*(datasets.c[field.name] for field in fields(Dataset))).where(datasets.c.ready)


def case_to_json(case: Case) -> dict[str, Any]:
    return {
        "key": case.key,
        "label": case.label,
        "patient": case.patient,
        "pictures": [asdict(picture) for picture in case.pictures],
        "record": dict(case.values),
    }


def case_from_json(row: Mapping[Any, Any]) -> Case:
    pictures = (Picture(**{**item, "box": item["box"] and tuple(item["box"])}) for item in row["pictures"])
    return Case(row["key"], row["label"], row["patient"], tuple(pictures), row["record"])


def pixel_hashes(cases: Iterable[Case]) -> set[str]:
    pictures = (picture for case in cases for picture in case.pictures)
    return {digest for picture in pictures for digest in (picture.pixels, picture.mask) if digest}


def content_summary(cases: CaseSet) -> dict[str, Any]:
    """The columns of a data set's row that follow from its cases."""
    columns = [asdict(column) for column in cases.columns]
    digest = hashlib.sha256(json.dumps(columns).encode())
    for batch in batches(cases):
        digest.update(json.dumps([case_to_json(case) for case in batch], sort_keys=True).encode())
    return {"columns": columns, "content_hash": digest.hexdigest(), "counts": asdict(Counts.of(cases.cases))}


class Datasets:
    def __init__(self, database: Database, images: Images) -> None:
        self._database = database
        self._images = images

    def add(
        self, new: NewDataset, cases: CaseSet, report: ImportReport, source: "FileStore | None" = None
    ) -> Dataset:
        """Store whole or not at all. `source` has the images that are not stored yet."""
        holder = f"import:{uuid.uuid4().hex}"
        row = asdict(new) | content_summary(cases) | {"report": asdict(report), "name": None, "ready": False}
        with self._database.write() as connection:
            _check_name(connection, new.name)
            insert = datasets.insert().values(**row, created=Now()).returning(datasets.c.id)
            dataset_id = connection.execute(insert).scalar_one()
        this = datasets.c.id == dataset_id
        try:
            self._images.add(holder, pixel_hashes(cases), source)
            rows = (
                {"dataset_id": dataset_id, "position": position, **case_to_json(case)}
                for position, case in enumerate(cases)
            )
            self._database.insert_many(case_rows, rows)
            with self._database.write() as connection:
                _check_name(connection, new.name)
                holds.transfer(connection, holder, f"dataset:{dataset_id}")
                connection.execute(datasets.update().where(this).values(name=new.name, ready=True))
        except BaseException:
            with self._database.write() as connection:
                connection.execute(datasets.delete().where(this, ~datasets.c.ready))
                holds.release(connection, holder)
            self._images.remove_released()
            raise
        return self.get(dataset_id)

    def check_name(self, name: str) -> None:
        with self._database.read() as connection:
            _check_name(connection, name)

    def get(self, reference: int | str) -> Dataset:
        """By id, or by name; text that is no name may be an id."""
        column = datasets.c.id if isinstance(reference, int) else datasets.c.name
        with self._database.read() as connection:
            row = connection.execute(_SUMMARY.where(column == reference)).first()
        if row is not None:
            return _dataset(row)
        if isinstance(reference, str) and reference.isdecimal() and len(reference) < 10:
            return self.get(int(reference))
        raise NotFoundError(f"There is no data set {reference!r}. `pellucid datasets` lists them.")

    def all(self) -> list[Dataset]:
        with self._database.read() as connection:
            return [_dataset(row) for row in connection.execute(_SUMMARY.order_by(datasets.c.id.desc()))]

    def columns(self, dataset_id: int) -> list[Column]:
        return [Column(**column) for column in self._field(dataset_id, "columns")]

    def report(self, dataset_id: int) -> ImportReport:
        return ImportReport(**self._field(dataset_id, "report"))

    def cases(self, dataset_id: int) -> CaseSet:
        return CaseSet(self.page(dataset_id, limit=None), self.columns(dataset_id), self._images.files)

    def page(
        self, dataset_id: int, *, offset: int = 0, limit: int | None = 50, search: str = ""
    ) -> list[Case]:
        query = select(case_rows).where(case_rows.c.dataset_id == dataset_id)
        if search:
            query = query.where(case_rows.c.key.icontains(search, autoescape=True))
        query = query.order_by(case_rows.c.position).offset(offset).limit(limit)
        with self._database.read() as connection:
            return [case_from_json(row) for row in connection.execute(query).mappings()]

    def case(self, dataset_id: int, key: str) -> Case | None:
        query = select(case_rows).where(case_rows.c.dataset_id == dataset_id, case_rows.c.key == key)
        with self._database.read() as connection:
            row = connection.execute(query).mappings().first()
        return None if row is None else case_from_json(row)

    def _field(self, dataset_id: int, name: str) -> Any:
        with self._database.read() as connection:
            value = connection.scalar(select(datasets.c[name]).where(datasets.c.id == dataset_id))
        if value is None:
            raise NotFoundError(f"Data set {dataset_id} has been deleted.")
        return value


def _check_name(connection: Connection, name: str) -> None:
    if not name.strip() or len(name) > 200 or not name.isprintable():
        raise InputError("A data set needs a name of 1 to 200 printable characters.")
    if connection.scalar(select(datasets.c.id).where(datasets.c.name == name)):
        raise InputError(f"A data set named {name!r} exists already. Choose another name, or delete it.")


def _dataset(row: Row[Any]) -> Dataset:
    classes = {label: ClassCount(**count) for label, count in row.counts["classes"].items()}
    values = row._asdict()
    values["counts"] = Counts(**row.counts | {"classes": classes})
    return Dataset(**values)
