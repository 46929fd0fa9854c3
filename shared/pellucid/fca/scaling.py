"""Conceptual scaling: numeric and categorical columns as yes/no attributes (Ganter and Wille, ch. 1.3).

A numeric column gets an interordinal scale, "radius ≥ 14.2" and "radius < 14.2" at each cut, and a
categorical one a nominal scale, "shape is oval". A missing value has none of its column's attributes.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pellucid.cases import Case
from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags

Columns = Mapping[str, Any]
"""Equally long sequences by name, or a DataFrame. None, NaN and empty text are missing."""


@dataclass(frozen=True)
class ScaledAttribute:
    column: str
    relation: Literal["≥", "<", "is"]
    value: float | str

    @property
    def name(self) -> str:
        return f"{self.column} {self.relation} {_text(self.value)}"


@dataclass(frozen=True)
class Scaling:
    """
    >>> scaling = Scaling.fit({"age": [31, 47, 52, None], "shape": ["oval", "oval", "round", "round"]},
    ...                       labels=[0, 0, 1, 1])
    >>> scaling.names
    ['age ≥ 50', 'age < 50', 'shape is oval', 'shape is round']
    >>> scaling.apply({"age": [None], "shape": ["round"]}).tolist()
    [[False, False, False, True]]
    """

    attributes: tuple[ScaledAttribute, ...]

    @classmethod
    def fit(
        cls,
        columns: Columns,
        labels: ArrayLike | None = None,
        cuts: int = 1,
        given_cuts: Mapping[str, Sequence[float]] | None = None,
        min_count: int = 1,
        max_categories: int = 12,
    ) -> "Scaling":
        """Learn the scales from training rows. A column is numeric if all its known values are numbers.

        A numeric column gets up to `cuts` cuts: with labels those that most reduce class entropy,
        without them quantiles, or else its `given_cuts`. A categorical one keeps its `max_categories`
        commonest values. Every learned attribute holds for at least `min_count` rows.
        """
        classes = None if labels is None else np.unique(np.asarray(labels), return_inverse=True)[1]
        attributes = []
        for column in columns:
            values, name = _cells(columns, column), str(column)
            known = [value for value in values if value is not None]
            if name in (given_cuts or {}):
                chosen = sorted(map(float, (given_cuts or {})[name]))
            elif all(isinstance(value, float) for value in known):
                chosen = _cuts(_numbers(values, name), classes, cuts, min_count)
            else:
                ranked = sorted(Counter(map(_text, known)).items(), key=lambda item: (-item[1], item[0]))
                words = sorted(word for word, count in ranked[:max_categories] if count >= min_count)
                attributes += [ScaledAttribute(name, "is", word) for word in words]
                continue
            for cut in chosen:
                attributes += [ScaledAttribute(name, "≥", cut), ScaledAttribute(name, "<", cut)]
        return cls(tuple(attributes))

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    def take(self, attributes: Iterable[int]) -> "Scaling":
        return Scaling(tuple(self.attributes[attribute] for attribute in attributes))

    def apply(self, columns: Columns) -> Flags:
        """(rows, attributes). A category that training never saw has no attribute, like a missing one."""
        keys = {str(column): column for column in columns}
        rows = len(columns[next(iter(keys.values()))]) if keys else 0
        table = np.zeros((rows, len(self.attributes)), bool)
        read: dict[str, NDArray[Any]] = {}
        for place, attribute in enumerate(self.attributes):
            name = attribute.column
            if name not in keys:
                raise InputError(f"The column {name!r} is missing, and {attribute.name!r} needs it. Add it.")
            if name not in read:
                cells = _cells(columns, keys[name])
                is_nominal = attribute.relation == "is"
                read[name] = np.array(list(map(_text, cells)), str) if is_nominal else _numbers(cells, name)
            compare = {"≥": np.greater_equal, "<": np.less, "is": np.equal}[attribute.relation]
            table[:, place] = compare(read[name], attribute.value)
        return table

    def switched(self, row: Flags, attribute: int) -> Flags:
        """The row with one attribute switched, and the column's others changed as little as that needs.

        Switching "age ≥ 50" on switches "age < 50" off; switching a category off leaves the value unknown.
        """
        chosen = self.attributes[attribute]
        places = [place for place, other in enumerate(self.attributes) if other.column == chosen.column]
        scale = self.take(places)
        values = [other.value for other in scale.attributes]
        if chosen.relation == "is":
            values = [""] if row[attribute] else values
        else:
            values.append(-np.inf)
        states = scale.apply({chosen.column: values})
        states = states[states[:, places.index(attribute)] != row[attribute]]
        result = row.copy()
        result[places] = states[(states != row[places]).sum(axis=1).argmin()]
        return result

    def to_json(self) -> list[list[Any]]:
        return [list(astuple(attribute)) for attribute in self.attributes]

    @classmethod
    def from_json(cls, data: Iterable[Sequence[Any]]) -> "Scaling":
        return cls(tuple(ScaledAttribute(*fields) for fields in data))


def case_columns(cases: Iterable[Case], names: Iterable[str]) -> dict[str, list[float | str | None]]:
    """The named columns of some cases, as `Scaling` takes them."""
    values = [case.values for case in cases]
    return {name: [row.get(name) for row in values] for name in names}


def _cells(columns: Columns, column: str) -> list[float | str | None]:
    values = columns[column]
    if hasattr(values, "isna"):  # pandas has missing values of its own
        values = values.to_numpy(object, na_value=None)
    return [_cell(value) for value in (values.tolist() if isinstance(values, np.ndarray) else values)]


def _cell(value: object) -> float | str | None:
    if isinstance(value, float) or (isinstance(value, Real) and not isinstance(value, bool)):
        return float(value) if value == value else None
    return None if value is None else str(value).strip() or None


def _text(value: float | str | None) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else value or ""


def _numbers(values: Sequence[float | str | None], column: str) -> NDArray[np.float64]:
    try:
        return np.array(values, float)
    except ValueError as error:
        raise InputError(
            f"The column {column!r} must hold numbers ({error}). Correct that value, or leave it empty."
        ) from error


def _cuts(
    values: NDArray[np.float64], classes: NDArray[np.intp] | None, count: int, least: int
) -> list[float]:
    known = np.flatnonzero(np.isfinite(values))
    known = known[np.argsort(values[known])]
    ordered = values[known]
    # A cut at position k has ordered[:k] below it.
    places = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    places = places[(places >= least) & (places <= len(ordered) - least)]
    if not len(places):
        return []
    if classes is None:
        quantiles = np.arange(1, count + 1) * len(ordered) / (count + 1)
        chosen = set(places[np.abs(places - quantiles[:, None]).argmin(axis=1)])
    else:
        chosen = _purest_places(classes[known], places, count)
    return [_roundest(float(ordered[place - 1]), float(ordered[place])) for place in sorted(chosen)]


def _purest_places(classes: NDArray[np.intp], places: NDArray[np.intp], count: int) -> set[int]:
    """One cut after another, each where it most reduces the entropy of the interval that it splits."""
    totals = np.zeros((len(classes) + 1, classes.max() + 1))
    totals[1:] = np.cumsum(classes[:, None] == np.arange(totals.shape[1]), axis=0)

    def entropy(start: NDArray[np.intp], end: NDArray[np.intp]) -> NDArray[np.float64]:
        counts = totals[end] - totals[start]
        return -(counts * np.log(np.maximum(counts, 1) / (end - start)[:, None])).sum(axis=1)

    edges = np.array([0, len(classes)])
    for _ in range(min(count, len(places))):
        after = np.searchsorted(edges, places)
        start, end = edges[after - 1], edges[after]
        gains = entropy(start, end) - entropy(start, places) - entropy(places, end)
        best = gains.round(9).argmax()
        if gains[best] < 1e-9 and len(edges) > 2:
            break
        edges, places = np.insert(edges, after[best], places[best]), np.delete(places, best)
    return set(edges[1:-1].tolist())


def _roundest(below: float, above: float) -> float:
    """The shortest number that parts two neighbouring values, so that a name states its cut exactly."""
    middle = below / 2 + above / 2
    for digits in range(1, 18):
        for number in (middle, above):
            if below < (cut := float(f"{number:.{digits}g}")) <= above:
                return cut + 0.0
    return above
