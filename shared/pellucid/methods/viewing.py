"""How a method shows its results, on pages and in reports alike."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet
from pellucid.documents import Document
from pellucid.methods.protocol import Parts
from pellucid.methods.settings import RunSettings
from pellucid.plots.blocks import Section
from pellucid.results import FINAL, Diagnosis, HeldOut, Outcome


class StoredRun(Protocol):
    """A finished run. Each member is read on first use."""

    @property
    def id(self) -> int: ...

    @property
    def method(self) -> str: ...

    @property
    def settings(self) -> RunSettings: ...

    @property
    def outcome(self) -> Outcome: ...

    @property
    def findings(self) -> Document: ...

    @property
    def predictions(self) -> Sequence[HeldOut]: ...

    @property
    def cases(self) -> CaseSet: ...

    @property
    def names(self) -> Mapping[str, str]:
        """What users have called the attributes, by the method's own attribute ids."""

    def parts(self, model: str = FINAL) -> Parts: ...

    def case(self, key: str) -> Case | None:
        """None once the case has been deleted."""

    def preview(self, pixels: str) -> NDArray[np.uint8]:
        """A stored image or mask, reduced to at most 1,024 pixels a side."""


class StoredExplanation(Protocol):
    @property
    def case(self) -> Case: ...

    @property
    def model(self) -> str:
        """The model that explained it: the fold's that held it out, or the final one."""

    @property
    def diagnosis(self) -> Diagnosis: ...

    @property
    def evidence(self) -> Document: ...


class View(Protocol):
    """The functions of a method's `view` module. All text is plain text."""

    def describe(self, run: StoredRun) -> str:
        """The method's sentences in the methods paragraph, from the run's real settings."""

    def run_sections(self, run: StoredRun) -> list[Section]: ...

    def reason(self, run: StoredRun, explanation: StoredExplanation) -> str:
        """Why the case got its diagnosis, in a sentence or two."""

    def case_sections(self, run: StoredRun, explanation: StoredExplanation) -> list[Section]: ...

    def export_files(self, run: StoredRun) -> Mapping[str, str]:
        """The text of the method's own export files, by file name."""
