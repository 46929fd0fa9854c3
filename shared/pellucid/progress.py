"""How long work tells whoever waits for it how far it is."""

from dataclasses import dataclass
from typing import Protocol


class Listener(Protocol):
    """Calls are cheap: a listener that writes somewhere slow keeps only the latest."""

    def moved(self, fraction: float, message: str) -> None: ...

    def logged(self, line: str) -> None: ...

    def measured(self, curve: str, step: int, value: float) -> None: ...


@dataclass(frozen=True)
class Progress:
    """A share of a job's progress bar. `Progress()` reports to nobody."""

    listener: Listener | None = None
    start: float = 0.0
    end: float = 1.0

    def part(self, start: float, end: float) -> "Progress":
        """The share between two fractions of this one, to hand to a step."""
        width = self.end - self.start
        return Progress(self.listener, self.start + start * width, self.start + end * width)

    def update(self, fraction: float, message: str) -> None:
        if self.listener:
            self.listener.moved(self.start + fraction * (self.end - self.start), message)

    def log(self, line: str) -> None:
        if self.listener:
            self.listener.logged(line)

    def plot(self, curve: str, step: int, value: float) -> None:
        """Add a point to a live curve, such as one fold's validation loss."""
        if self.listener:
            self.listener.measured(curve, step, value)
