"""A formal context: which objects have which attributes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags

if TYPE_CHECKING:
    import concepts


@dataclass(frozen=True, eq=False)
class Context:
    """`table[g, m]` says whether object g has attribute m. Names need not be distinct."""

    objects: tuple[str, ...]
    attributes: tuple[str, ...]
    table: Flags

    @classmethod
    def of(
        cls, table: Any, objects: Sequence[str] | None = None, attributes: Sequence[str] | None = None
    ) -> "Context":
        """From a 0/1 array, a DataFrame, or a context of ours or of the `concepts` package.

        Unnamed objects are called g0, g1... and unnamed attributes m0, m1...
        """
        own_objects, own_attributes, cells = _taken_apart(table)
        if cells.ndim != 2:
            raise InputError(
                f"The context has {cells.ndim} dimensions. Give a table with one row per object "
                "and one column per attribute."
            )
        objects = _names(own_objects if objects is None else objects, cells.shape[0], "object", "g")
        attributes = _names(
            own_attributes if attributes is None else attributes, cells.shape[1], "attribute", "m"
        )
        flags = _flags(cells, objects, attributes)
        flags.flags.writeable = False
        return cls(objects, attributes, flags)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Context)
            and (self.objects, self.attributes) == (other.objects, other.attributes)
            and np.array_equal(self.table, other.table)
        )

    def to_concepts(self) -> "concepts.Context":
        import concepts

        if not self.table.size:
            raise InputError("The concepts package needs at least one object and one attribute.")
        name, times = Counter(self.objects + self.attributes).most_common(1)[0]
        if times > 1:
            raise InputError(
                f"{name!r} names {times} objects or attributes, and the concepts package needs "
                "every name to differ. Rename them with Context.of(context, objects, attributes)."
            )
        return concepts.Context(self.objects, self.attributes, list(map(tuple, self.table.tolist())))


def _taken_apart(table: Any) -> tuple[Any, Any, np.ndarray]:
    if isinstance(table, Context):
        return table.objects, table.attributes, table.table
    if hasattr(table, "bools"):
        return table.objects, table.properties, np.array(table.bools)
    if hasattr(table, "columns"):
        return table.index, table.columns, table.to_numpy()
    try:
        return None, None, np.asarray(table)
    except ValueError as error:
        raise InputError("The context's rows differ in length. Give each one cell per attribute.") from error


def _names(names: Sequence[Any] | None, count: int, kind: str, letter: str) -> tuple[str, ...]:
    if names is None:
        return tuple([f"{letter}{number}" for number in range(count)])
    if len(names) != count:
        raise InputError(f"The context has {count} {kind}s but {len(names)} {kind} names. Give one each.")
    return tuple(map(str, names))


def _flags(cells: np.ndarray, objects: Sequence[str], attributes: Sequence[str]) -> Flags:
    if cells.dtype.kind in "biuf":
        valid = (cells == 0) | (cells == 1) if cells.dtype != bool else np.True_
    else:
        valid = np.vectorize(_is_flag, otypes=[bool])(cells)
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise InputError(
            f"Attribute {attributes[column]!r} of object {objects[row]!r} is {cells.item(row, column)!r}, "
            "but a context holds only 0 and 1. Scale other values first, with pellucid.fca.scaling."
        )
    return cells.astype(bool, order="C")


def _is_flag(cell: object) -> bool:
    return isinstance(cell, int | float | np.number | np.bool_) and cell in (0, 1)
