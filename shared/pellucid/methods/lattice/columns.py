"""Table columns: the attributes that they give, and the numbers that the reference is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import CaseSet, Column
from pellucid.documents import Document
from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.scaling import Scaling, case_columns
from pellucid.fca.selection import choose_scaling
from pellucid.methods.lattice.settings import Settings

_BESIDE_OTHERS = 8  # attributes from columns that join images' or an earlier run's


@dataclass(frozen=True, eq=False)
class TableColumns:
    scaling: Scaling
    numeric: list[str]
    words: Scaling  # every common word of the text columns, whether or not it is an attribute
    mean: NDArray[np.float64]
    spread: NDArray[np.float64]

    @classmethod
    def fit(
        cls,
        cases: CaseSet,
        labels: Indices,
        columns: Sequence[Column],
        settings: Settings,
        alone: bool,
        earlier: "TableColumns | None" = None,
    ) -> "TableColumns":
        """The attributes of `earlier` stay as they are, and only its other columns are scaled."""
        before = earlier.names if earlier else []
        new = case_columns(cases, [column.name for column in columns if column.name not in before])
        if alone:
            scaling = choose_scaling(new, labels, settings.attributes, settings.max_correlation)
        else:
            scaling = choose_scaling(new, labels, _BESIDE_OTHERS, 1.0, cuts=1)
        numeric = [column.name for column in columns if column.numeric and column.name in new]
        words = Scaling.fit(
            {name: values for name, values in new.items() if name not in numeric}, max_categories=32
        )
        if earlier:
            scaling = Scaling(earlier.scaling.attributes + scaling.attributes)
            numeric, words = earlier.numeric + numeric, Scaling(earlier.words.attributes + words.attributes)
        values = np.ma.masked_invalid(_inputs(cases, numeric, words))
        spread = np.ma.filled(values.std(axis=0), 0)
        return cls(
            scaling, numeric, words, np.ma.filled(values.mean(axis=0), 0), np.where(spread > 0, spread, 1)
        )

    @property
    def names(self) -> list[str]:
        return self.numeric + _columns_of(self.words)

    def attributes(self, cases: CaseSet) -> Flags:
        return _applied(self.scaling, cases)

    def inputs(self, cases: CaseSet) -> NDArray[np.float64]:
        """Standardised, with NaN where a number is missing."""
        return (_inputs(cases, self.numeric, self.words) - self.mean) / self.spread

    def to_document(self) -> Document:
        data = {"scaling": self.scaling.to_json(), "numeric": self.numeric, "words": self.words.to_json()}
        return Document(data, {"mean": self.mean, "spread": self.spread})

    @classmethod
    def from_document(cls, document: Document) -> "TableColumns":
        data, arrays = document.data, document.arrays
        scaling, words = Scaling.from_json(data["scaling"]), Scaling.from_json(data["words"])
        return cls(scaling, data["numeric"], words, arrays["mean"], arrays["spread"])


def _columns_of(scaling: Scaling) -> list[str]:
    return list(dict.fromkeys(attribute.column for attribute in scaling.attributes))


def _applied(scaling: Scaling, cases: CaseSet) -> Flags:
    if not scaling.attributes:
        return np.zeros((len(cases), 0), bool)
    return scaling.apply(case_columns(cases, _columns_of(scaling)))


def _inputs(cases: CaseSet, numeric: Sequence[str], words: Scaling) -> NDArray[np.float64]:
    cells = [[case.values.get(name) for name in numeric] for case in cases]
    numbers = np.array([[cell if isinstance(cell, float) else np.nan for cell in row] for row in cells])
    numbers = np.where(np.isfinite(numbers), numbers, np.nan).reshape(len(cases), len(numeric))
    return np.hstack([numbers, _applied(words, cases)])
