"""The choices that shape a selection."""

from dataclasses import dataclass
from typing import Literal, get_args

from pellucid.choquet.criteria import MAX_FULL, MAX_TWO_ADDITIVE
from pellucid.errors import InputError, LimitError

CapacityKind = Literal["2-additive", "full"]
Procedure = Literal["held-out", "paper", "none"]


@dataclass(frozen=True)
class Plan:
    """How to select.

    `held-out` walks each stage to its end, one criterion at a time, and goes back to the step with the best
    held-out loss. `paper` rates on the learning cases and stops when the rate falls. `none` only screens.
    """

    capacity: CapacityKind = "2-additive"
    procedure: Procedure = "held-out"
    keep: int | None = None  # end with exactly this many
    max_criteria: int = MAX_TWO_ADDITIVE  # screen down to this many first
    across_families: bool = True  # end with a stage over all families, which the paper keeps apart

    def __post_init__(self) -> None:
        for name, kind in (("capacity", CapacityKind), ("procedure", Procedure)):
            if getattr(self, name) not in get_args(kind):
                raise InputError(f"{name}={getattr(self, name)!r} is unknown. Choose from {get_args(kind)}.")
        if not 1 <= self.max_criteria <= MAX_TWO_ADDITIVE:
            raise LimitError(f"max_criteria is {self.max_criteria}. Choose from 1 to {MAX_TWO_ADDITIVE}.")
        if self.keep is not None and self.procedure == "none":
            raise InputError("keep needs a selection to run. Leave it out, or screen down with max_criteria.")
        if self.keep is not None and not 1 <= self.keep <= self.limit:
            raise LimitError(
                f"keep is {self.keep}. Choose from 1 to {self.limit}, the most that are weighed."
            )

    @property
    def limit(self) -> int:
        """The most criteria in one capacity."""
        return min(self.max_criteria, MAX_FULL) if self.capacity == "full" else self.max_criteria
