"""Cases as one table of numbers, with the criteria that its columns form."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import repeat
from typing import Any

import numpy as np

from pellucid.cases import Case, CaseSet, Column, Value
from pellucid.choquet.capacity import Floats
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.sample import Sample
from pellucid.errors import InputError
from pellucid.methods.lesion_inputs import reader as lesions
from pellucid.methods.protocol import Task

_MOST_WORDS = 32


@dataclass(frozen=True)
class Schema:
    """What a model reads, as settled by its training cases.

    The table has the numeric columns, then one 0/1 column for each word of each text column, then the lesion
    descriptors.
    """

    numbers: Sequence[Column]
    texts: Sequence[tuple[Column, Sequence[str]]]
    modalities: Sequence[str]  # in which lesions are described

    @classmethod
    def of(cls, cases: CaseSet, reads: str) -> "Schema":
        columns = [] if reads == "lesions" else cases.features
        texts = [(column, _commonest_words(cases, column.name)) for column in columns if not column.numeric]
        modalities = () if reads == "columns" else lesions.modalities_of(cases)
        return cls([column for column in columns if column.numeric], texts, modalities)

    @property
    def columns(self) -> list[Column]:
        """One for each of the first criteria."""
        return [*self.numbers, *(column for column, _ in self.texts)]

    def read(self, cases: CaseSet, reader: lesions.LesionReader) -> tuple[Floats, list[Criterion]]:
        numbers = _numbers(cases, [column.name for column in self.numbers])
        blocks = [
            *numbers.T[:, :, None],
            *(_indicators(cases, column.name, words) for column, words in self.texts),
        ]
        described = reader.criteria(cases, self.modalities) if self.modalities else []
        blocks += [criterion.values for criterion in described]
        table = np.hstack([numbers, *blocks[len(self.numbers) :]])
        return table, _criteria([*self.columns, *described], blocks)

    def to_json(self) -> dict[str, Any]:
        return {
            "numbers": [[column.name, column.modality, column.family] for column in self.numbers],
            "texts": [[asdict(column), words] for column, words in self.texts],
            "modalities": self.modalities,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Schema":
        return cls(
            [Column(name, "feature", True, modality, family) for name, modality, family in data["numbers"]],
            [(Column(**column), words) for column, words in data["texts"]],
            data["modalities"],
        )


def side_by_side(described: Sequence[lesions.Criterion]) -> tuple[Floats, list[Criterion]]:
    """Lesion descriptors as the table and the criteria that selection takes."""
    blocks = [criterion.values for criterion in described]
    return np.hstack(blocks), _criteria(described, blocks)


def training_sample(task: Task, table: Floats) -> Sample:
    return Sample(
        table, task.labels, task.groups, classes=len(task.classes), positive=task.positive, seed=task.seed
    )


def word(value: Value) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).strip().casefold()


def _criteria(sources: Sequence[Column | lesions.Criterion], blocks: Sequence[Floats]) -> list[Criterion]:
    criteria, start = [], 0
    for source, block in zip(sources, blocks, strict=True):
        criteria.append(
            Criterion(source.name, range(start, start + block.shape[1]), source.modality, source.family)
        )
        start += block.shape[1]
    return criteria


def _commonest_words(cases: CaseSet, name: str) -> list[str]:
    counts = Counter(word(case.values[name]) for case in cases if name in case.values)
    return sorted(counts, key=lambda one: (-counts[one], one))[:_MOST_WORDS] or [""]


def _indicators(cases: CaseSet, name: str, words: Sequence[str]) -> Floats:
    """A word that the training cases did not have says as little as none."""
    places = {one: place for place, one in enumerate(words)}
    found = [places.get(word(case.values[name]), -1) if name in case.values else -1 for case in cases]
    return np.vstack([np.eye(len(words)), np.full(len(words), np.nan)])[found]


def _numbers(cases: CaseSet, names: Sequence[str]) -> Floats:
    table = np.empty((len(cases), len(names)))
    for row, case in zip(table, cases, strict=True):
        try:
            row[:] = list(map(case.values.get, names, repeat(np.nan)))
        except ValueError:
            raise _not_a_number(case, names) from None
    return np.where(np.isfinite(table), table, np.nan)


def _not_a_number(case: Case, names: Sequence[str]) -> InputError:
    name = next(name for name in names if isinstance(case.values.get(name), str))
    return InputError(
        f"{case.key}: {name} is {case.values[name]!r}, but the run learned it as a number. "
        "Give a number, or leave it empty."
    )
