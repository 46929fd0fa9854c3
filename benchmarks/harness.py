"""What benchmarks share. Each is a module with `run()`, which yields figures."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


class MissingDataError(Exception):
    pass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def __str__(self) -> str:
        bounds = [(">=", self.at_least), ("<=", self.at_most)]
        target = " and ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        short = self.at_least is not None and not self.value >= self.at_least
        over = self.at_most is not None and not self.value <= self.at_most
        verdict = f"{'MISSED' if short or over else 'met'} {target}" if target else ""
        return f"{self.name:<72} {self.value:>10.4g}  {verdict:<16} {self.detail}".rstrip()


def real_data(name: str) -> Path:
    if not os.environ.get("PELLUCID_DATA"):
        raise MissingDataError(f"PELLUCID_DATA is unset, so {name} cannot be found")
    return Path(os.environ["PELLUCID_DATA"]) / name


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed_up(
    name: str,
    ours: Callable[[], object],
    peer: Callable[[], object],
    at_least: float,
    rounds: int = 3,
) -> Figure:
    """The peer's median time over ours, taking turns so that both meet the same machine."""
    times = [(seconds(ours), seconds(peer)) for _ in range(rounds)]
    our_time, peer_time = map(statistics.median, zip(*times, strict=True))
    return Figure(name, peer_time / our_time, at_least, detail=f"{our_time:.3g} s against {peer_time:.3g} s")
