"""What selection asks of a way to learn a capacity."""

from dataclasses import dataclass
from typing import Protocol

from pellucid.choquet.capacity import Floats, Indices, SetFunction
from pellucid.choquet.model import Link


@dataclass(frozen=True)
class Learned:
    capacity: SetFunction
    link: Link | None
    confidence: Floats  # (scored classes, cases) from 0 to 1, held out if that was asked for


class Learner(Protocol):
    """Made from the degrees (criteria, classes, cases) of a pool of criteria, and the sample."""

    def learn(self, members: Indices, held_out: bool) -> Learned:
        """Fit the capacity of some of the pool, given in rising order."""
