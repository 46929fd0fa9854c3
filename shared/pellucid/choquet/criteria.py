"""Criteria: the units that a capacity weighs and that selection keeps or discards."""

from collections.abc import Sequence
from dataclasses import dataclass

MAX_FULL = 16
"""Criteria in a full capacity, which has 2ⁿ values."""
MAX_TWO_ADDITIVE = 40


@dataclass(frozen=True, slots=True)
class Criterion:
    """Columns of a table that count as one, such as a single number or a whole histogram."""

    name: str
    columns: Sequence[int]
    modality: str = ""
    family: str = ""
