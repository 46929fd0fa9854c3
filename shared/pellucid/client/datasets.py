"""Reading data sets, and making new versions of them. A version shares its parent's images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.cases import Case, CaseSet, Column, Role
from pellucid.client.importing import Importing, audit_findings
from pellucid.errors import InputError, NotFoundError
from pellucid.store.datasets import Dataset, ImportReport, NewDataset, content_summary
from pellucid.store.jobs import Job

if TYPE_CHECKING:
    from pellucid.pixels import Pixels
    from pellucid.store.files import FileStore

DatasetLike = int | str | Dataset


class DatasetActions(Importing):
    def datasets(self) -> list[Dataset]:
        """Newest first."""
        return self.store.datasets.all()

    def dataset(self, dataset: DatasetLike) -> Dataset:
        """By name or id."""
        return self.store.datasets.get(dataset.id if isinstance(dataset, Dataset) else dataset)

    def columns(self, dataset: DatasetLike) -> list[Column]:
        return self.store.datasets.columns(self.dataset(dataset).id)

    def import_report(self, dataset: DatasetLike) -> ImportReport:
        return self.store.datasets.report(self.dataset(dataset).id)

    def cases(
        self, dataset: DatasetLike, *, offset: int = 0, limit: int | None = None, search: str = ""
    ) -> list[Case]:
        """`search` keeps the cases whose key contains it."""
        return self.store.datasets.page(self.dataset(dataset).id, offset=offset, limit=limit, search=search)

    def case(self, dataset: DatasetLike, key: str) -> Case:
        chosen = self.dataset(dataset)
        case = self.store.datasets.case(chosen.id, key)
        if case is None:
            raise NotFoundError(f"{chosen.name} has no case {key!r}.")
        return case

    def preview(self, pixels: str) -> "Pixels":
        """A stored image or mask in 8 bits, at most 1,024 pixels a side."""
        return self.store.images.files.preview(pixels)

    def filter_dataset(
        self, dataset: DatasetLike, where: Sequence[tuple[str, str]], name: str | None = None
    ) -> Dataset:
        """Keep the cases that match every column. Several values of one column are alternatives."""
        from pellucid.data import editing

        parent = self.dataset(dataset)
        cases = editing.filter_cases(self._all_cases(parent), where)
        condition = ", ".join(f"{column}={value}" for column, value in where)
        if name is None:
            content_hash = content_summary(cases)["content_hash"]
            for other in self.datasets():
                if other.parent_id == parent.id and other.content_hash == content_hash and not other.locked:
                    return other
            name = self._free_name(f"{parent.name} [{condition}]"[:190])
        return self._derive(parent, name, f"the cases with {condition}", cases)

    def regroup_dataset(
        self,
        dataset: DatasetLike,
        name: str,
        mapping: Mapping[str, str] | None = None,
        *,
        column: str | None = None,
    ) -> Dataset:
        """Take the labels from `column`, if given, then rename or merge them by `mapping`."""
        from pellucid.data import editing

        cases = self._all_cases(dataset)
        if column:
            cases = editing.label_from_column(cases, column)
        if mapping:
            cases = editing.regroup(cases, mapping)
        return self._derive(dataset, name, f"labels from {column}" if column else "labels regrouped", cases)

    def change_roles(self, dataset: DatasetLike, name: str, roles: Mapping[str, Role]) -> Dataset:
        from pellucid.data import editing

        cases = editing.change_roles(self._all_cases(dataset), roles)
        return self._derive(dataset, name, f"other roles for {', '.join(roles)}", cases)

    def add_cases(self, dataset: DatasetLike, name: str, path: Path | str, **import_options: Any) -> Dataset:
        """Add the labelled cases at `path`. Their patient ids belong to the data set's cohort."""
        from pellucid.data import editing

        staged = self.stage_import(path, **import_options)
        with staged.folder:
            cases = editing.append_cases(self._all_cases(dataset), staged.draft.cases)
            origin = f"{staged.counts.cases} cases added"
            return self._derive(dataset, name, origin, cases, report=staged.report, source=staged.files)

    def add_columns(self, dataset: DatasetLike, name: str, table: Path | str) -> Dataset:
        """Add the columns of a table that has a row for each case."""
        from pellucid.data import editing

        cases = editing.join_columns(self._all_cases(dataset), self._readable(table))
        return self._derive(dataset, name, "columns added", cases)

    def lock_test_patients(self, dataset: DatasetLike, share: float = 0.2, seed: int = 0) -> Dataset:
        """Set patients aside as a data set that no run trains on. Each evaluation on it is logged."""
        from pellucid.store.locks import open_cases
        from pellucid.study.checks import patients_to_lock

        parent = self.dataset(dataset)
        self._require_ownership(parent.owner, "lock away test patients")
        if any(other.locked and other.family == parent.family for other in self.datasets()):
            raise InputError(f"{parent.name} has locked test patients already.")
        cases, _ = open_cases(self.store, parent)
        name = self._free_name(f"{parent.name[:170]} (locked test)")
        chosen = cases.take(patients_to_lock(cases, share, seed))
        return self._derive(parent, name, f"{share:.0%} of the patients, locked away", chosen, locked=True)

    def scorings(self, dataset: DatasetLike) -> list[Job]:
        """Every evaluation on the data set, oldest first, whether or not its run was kept."""
        chosen = self.dataset(dataset)
        return self.store.jobs.scorings(chosen.family, chosen.id)

    def _all_cases(self, dataset: DatasetLike) -> CaseSet:
        return self.store.datasets.cases(self.dataset(dataset).id)

    def _free_name(self, name: str) -> str:
        taken = {dataset.name for dataset in self.datasets()}
        return next(
            each for each in (name, *(f"{name} {n}" for n in range(2, len(taken) + 2))) if each not in taken
        )

    def _derive(
        self,
        dataset: DatasetLike,
        name: str,
        origin: str,
        cases: CaseSet,
        *,
        locked: bool = False,
        report: ImportReport = ImportReport(),
        source: "FileStore | None" = None,
    ) -> Dataset:
        self._require("member", "make versions of data sets")
        parent = self.dataset(dataset)
        new = NewDataset(
            name=name.strip(),
            owner=self.user.name,
            origin=f"{parent.name}: {origin}",
            cohort=parent.cohort,
            family=parent.family,
            synthetic=parent.synthetic,
            locked=locked or parent.locked,
            parent_id=parent.id,
        )
        child = self.store.datasets.add(new, cases, replace(report, leaks=audit_findings(cases)), source)
        self._record("imported", f"data set {child.id} ({child.name}), from {new.origin}")
        return child
