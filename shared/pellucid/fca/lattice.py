"""The concept lattice of a formal context (Ganter and Wille, "Formal Concept Analysis", 1999).

Kernels are imported where they are called, so that a stored lattice can be read without numba.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pellucid.documents import Document
from pellucid.errors import InputError, LimitError
from pellucid.fca.bitsets import Flags, Indices, Words, columns_of, pack, unpack
from pellucid.fca.context import Context
from pellucid.fca.stability import stability_bounds

if TYPE_CHECKING:
    import concepts

MAX_CONCEPTS = 2**20
"""The default size limit, within which every context of up to 20 attributes fits."""

MAX_IMPLICATIONS = 50_000
_SUGGESTED_CONCEPTS = 10_000


@dataclass(frozen=True)
class Implication:
    """Every object with the premise's attributes has the conclusion's too; `support` objects do."""

    premise: tuple[int, ...]
    conclusion: tuple[int, ...]  # without the premise
    support: int


@dataclass(frozen=True, eq=False, repr=False)
class Lattice:
    """Concepts are numbered by intent, read as a binary number in which attribute j is worth 2**j.

    So concept 0 is the top, each concept comes after all those above it, and the order of the
    table's rows changes nothing. Duplicate rows all count towards support.

    >>> lattice = Lattice.from_context([[1, 0], [1, 1], [1, 1]])
    >>> lattice.intents.astype(int).tolist(), lattice.supports.tolist(), lattice.covers.tolist()
    ([[1, 0], [1, 1]], [3, 2], [[1, 0]])
    """

    context: Context
    intent_words: Words  # (concepts, words), see `bitsets`
    supports: NDArray[np.int32]  # the size of each extent
    min_support: int = 0

    @classmethod
    def from_context(cls, table: Any, min_support: int = 0, max_concepts: int = MAX_CONCEPTS) -> "Lattice":
        """Every concept with at least `min_support` objects; above 0 that is an iceberg lattice.

        `table` is anything that `Context.of` takes. More than `max_concepts` raises LimitError.
        """
        from pellucid.fca import construction

        context = Context.of(table)
        objects, attributes = context.table.shape
        if not isinstance(min_support, Integral) or not 0 <= min_support <= objects:
            raise InputError(
                f"The minimum support is {min_support!r}. Give a whole number of objects from 0 to {objects}."
            )
        if max_concepts < 1:
            raise InputError(f"max_concepts is {max_concepts}, but every lattice has a concept. Raise it.")
        found = construction.closed_sets(context.table, int(min_support), int(max_concepts))
        if found is None:
            support, size = construction.workable_support(
                context.table, min(int(max_concepts), _SUGGESTED_CONCEPTS)
            )
            raise LimitError(
                f"The lattice of these {objects:,} objects and {attributes:,} attributes has more than "
                f"{max_concepts:,} concepts, which is the limit. Use fewer attributes, or keep only common "
                f"concepts: a minimum support of {support} (min_support={support}) leaves {size:,}."
            )
        return cls(context, *found, int(min_support))

    def __len__(self) -> int:
        return len(self.supports)

    def __repr__(self) -> str:
        objects, attributes = self.context.table.shape
        return f"<Lattice of {len(self)} concepts, {objects} objects, {attributes} attributes>"

    @cached_property
    def intents(self) -> Flags:
        """(concepts, attributes)."""
        return unpack(self.intent_words, len(self.context.attributes))

    @cached_property
    def covers(self) -> NDArray[np.int32]:
        """The diagram's edges as (lower, upper) rows, grouped by upper concept."""
        from pellucid.fca import construction

        return construction.covers(self.context.table, self.intent_words, self.min_support)

    def intent(self, concept: int) -> Indices:
        """The attributes that the concept's objects share."""
        return np.flatnonzero(unpack(self.intent_words[concept], len(self.context.attributes)))

    def extent(self, concept: int) -> Indices:
        """The rows that have all the concept's attributes."""
        return np.flatnonzero(self.context.table[:, self.intent(concept)].all(axis=1))

    def within(self, attributes: Flags) -> Flags:
        """For each concept, whether it is true of an object with these attributes."""
        return np.logical_not((self.intent_words & ~pack(attributes[None])).any(axis=1))

    def containing(self, attributes: Flags) -> Flags:
        """For each concept, whether its intent has all these attributes."""
        return np.logical_not((~self.intent_words & pack(attributes[None])).any(axis=1))

    def concept_of(self, attributes: Flags) -> int | None:
        """The concept of all objects with these attributes, or None if it is below the minimum support."""
        below = self.containing(attributes)
        return int(below.argmax()) if below.any() else None

    def class_counts(self, labels: ArrayLike, classes: int | None = None) -> NDArray[np.int64]:
        """(concepts, classes): each extent's objects by class.

        Labels are class numbers from 0; any others are numbered in sorted order.
        """
        from pellucid.fca import extents

        numbers = self._per_object(labels, "labels")
        if numbers.dtype.kind not in "biu" or numbers.min(initial=0) < 0:
            numbers = np.unique(numbers, return_inverse=True)[1]
        members = numbers == np.arange(classes or int(numbers.max(initial=0)) + 1)[:, None]
        return extents.counts_within(self.intent_words, columns_of(self.context.table), pack(members))

    def group_counts(self, groups: ArrayLike) -> NDArray[np.int64]:
        """How many distinct groups, such as patients, each extent holds."""
        from pellucid.fca import extents

        numbers = np.unique(self._per_object(groups, "groups"), return_inverse=True)[1]
        return extents.groups_within(self.intent_words, columns_of(self.context.table), numbers)

    def implications(self, min_support: int = 0, limit: int = MAX_IMPLICATIONS) -> list[Implication]:
        """The Duquenne-Guigues basis: the fewest implications from which all that hold follow.

        The commonest come first. Those rarer than `min_support`, or than the lattice's own, are left out.
        """
        from pellucid.fca.canonical_basis import pseudo_intents

        least = max(min_support, self.min_support)
        premises, closures, supports = pseudo_intents(self.context.table, least, limit)
        if len(supports) > limit:
            raise LimitError(
                f"This context has more than {limit:,} implications, which is the limit. Ask for the "
                f"common ones only, with a minimum support above {least}."
            )
        basis = [
            Implication(_members(premise), _members(closure & ~premise), support)
            for premise, closure, support in zip(premises, closures, supports, strict=True)
            if support >= least
        ]
        return sorted(basis, key=lambda rule: (-rule.support, len(rule.premise), rule.premise))

    def stability(self, concepts: Iterable[int] | None = None) -> NDArray[np.float64]:
        """Rows of (at least, at most), equal where exact: see `stability_bounds`. By default, for all."""
        chosen = range(len(self)) if concepts is None else concepts
        bounds = [stability_bounds(self.context.table[self.extent(concept)]) for concept in chosen]
        return np.array(bounds).reshape(-1, 2)

    def to_concepts(self) -> "concepts.lattices.Lattice":
        return self.context.to_concepts().lattice

    def to_document(self) -> Document:
        context = self.context
        return Document(
            {"objects": context.objects, "attributes": context.attributes, "min_support": self.min_support},
            {"rows": pack(context.table), "intents": self.intent_words, "supports": self.supports},
        )

    @classmethod
    def from_document(cls, document: Document) -> "Lattice":
        """Other entries in the document are ignored, so an owner may add its own."""
        data, arrays = document.data, document.arrays
        table = unpack(arrays["rows"], len(data["attributes"]))
        context = Context.of(table, data["objects"], data["attributes"])
        return cls(context, arrays["intents"], arrays["supports"], data["min_support"])

    def _per_object(self, values: ArrayLike, name: str) -> NDArray[Any]:
        array, objects = np.asarray(values), len(self.context.objects)
        if array.shape != (objects,):
            raise InputError(f"The {name} have shape {array.shape}. Give one for each of {objects} objects.")
        return array


def _members(flags: Flags) -> tuple[int, ...]:
    return tuple(np.flatnonzero(flags).tolist())
