"""Importing: read everything into a scratch folder, show it, then store it whole or not at all."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pellucid.cases import CaseSet, Role
from pellucid.client.base import ClientBase
from pellucid.progress import Progress
from pellucid.store.datasets import Counts, Dataset, ImportReport, NewDataset

if TYPE_CHECKING:
    from pellucid.data import Draft, ImportOptions
    from pellucid.store.files import FileStore


@dataclass(frozen=True)
class StagedImport:
    """Decoded, but not stored. `files.preview` gives thumbnails. Dropping it deletes its files."""

    draft: "Draft"
    counts: Counts
    report: ImportReport
    files: "FileStore"
    folder: "TemporaryDirectory[str]"

    def discard(self) -> None:
        self.folder.cleanup()


def audit_findings(cases: CaseSet) -> list[str]:
    from pellucid.study.checks import audit

    return list(audit(cases).findings)


class Importing(ClientBase):
    def stage_import(
        self,
        path: Path | str,
        *,
        label: str | None = None,
        patient: str | None = None,
        roles: Mapping[str, Role] | None = None,
        groups: Path | str | None = None,
        spacing_mm: float | None = None,
        labelled: bool = True,
        progress: Progress = Progress(),
    ) -> StagedImport:
        """Read a folder, zip, manifest or table. `label` and `patient` name columns."""
        from pellucid.data import read_dataset
        from pellucid.store.files import FileStore

        self._require("member", "import data")
        options = self._import_options(
            label=label,
            patient=patient,
            labelled=labelled,
            roles=roles or {},
            groups=None if groups is None else self._readable(groups),
            spacing_mm=spacing_mm,
        )
        folder = self._scratch_folder()
        try:
            files = FileStore(folder.name)
            draft = read_dataset(self._readable(path), files, options, progress)
            skipped = [(item.path, item.reason) for item in draft.skipped]
            report = ImportReport(skipped, draft.notes, audit_findings(draft.cases) if labelled else [])
        except BaseException:
            folder.cleanup()
            raise
        return StagedImport(draft, Counts.of(draft.cases.cases), report, files, folder)

    def commit_import(self, staged: StagedImport, name: str, cohort: str | None = None) -> Dataset:
        """Imports that name one `cohort` share their patient ids."""
        self._require("member", "import data")
        draft, family = staged.draft, uuid.uuid4().hex
        new = NewDataset(
            name=name.strip(),
            owner=self.user.name,
            origin=draft.layout,
            cohort=cohort or draft.cohort or family,
            family=family,
            synthetic=draft.synthetic,
        )
        dataset = self.store.datasets.add(new, draft.cases, staged.report, staged.files)
        staged.discard()
        self._record("imported", f"data set {dataset.id} ({dataset.name})")
        return dataset

    def import_dataset(
        self, path: Path | str, name: str, *, cohort: str | None = None, **options: Any
    ) -> Dataset:
        """`stage_import`, whose options it takes, then `commit_import`."""
        self.store.datasets.check_name(name.strip())
        staged = self.stage_import(path, **options)
        with staged.folder:
            return self.commit_import(staged, name, cohort)

    def _import_options(self, **options: Any) -> "ImportOptions":
        from pellucid.data import ImportOptions

        key = self.store.accounts.pseudonym_key()
        return ImportOptions(pseudonym_key=key, roots=self._readable_roots(), **options)
