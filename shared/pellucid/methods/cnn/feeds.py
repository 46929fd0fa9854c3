"""Training inputs that the frozen part of a network computes once, and epochs then read from the cache."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from pellucid.cases import CaseSet
from pellucid.methods.imaging.encoder import Encoder
from pellucid.progress import Progress
from pellucid.vision.augmentation import DRAWS, Augmentation
from pellucid.vision.geometry import mean_feature
from pellucid.vision.inference import Runner
from pellucid.vision.streams import in_batches, prefetch
from pellucid.vision.tail import Trunk

Level = Literal["pooled", "trunk", "tiles"]
"""How far the frozen part goes: to the head, to the last block, or nowhere."""

_KEPT_BYTES = 64 * 2**20


class CachedFeed:
    """A view's augmentation follows from the image's hash and the seed, so every fold shares it."""

    def __init__(
        self,
        encoder: Encoder,
        cases: CaseSet,
        level: Level,
        augmentation: Augmentation,
        copies: int,
        seed: int,
    ) -> None:
        self.encoder, self.cases, self.level = encoder, cases, level
        self.augmentation, self.seed = augmentation, seed
        self.views = 1 + copies if augmentation and level != "tiles" else 1
        self._kept: dict[tuple[int, int], NDArray[Any]] = {}
        self._room = _KEPT_BYTES if level == "pooled" else 0  # beside running layers, a read costs nothing

    def prepare(self, progress: Progress) -> None:
        missing = []
        for row in range(len(self.cases)):
            if views := [view for view in range(self.views) if self._cached(row, view) is None]:
                missing.append((row, views))
        total = sum(len(views) for _, views in missing)
        for done, _ in enumerate(self._compute(missing), 1):
            progress.update(done / total, "Preparing the training images")

    def read(self, wanted: Iterable[tuple[int, int]]) -> Iterator[NDArray[Any]]:
        def look_up(job: tuple[int, int]) -> tuple[int, int, NDArray[Any] | None]:
            return *job, self._cached(*job)

        device = self.encoder.workspace.device
        ahead = device != "cpu" and self.level != "pooled"
        for row, view, values in prefetch(look_up, wanted, device) if ahead else map(look_up, wanted):
            yield next(self._compute([(row, [view])])) if values is None else values

    def _cached(self, row: int, view: int) -> NDArray[Any] | None:
        if (row, view) in self._kept:
            return self._kept[row, view]
        entry = self.encoder.workspace.cache.get(*self._key(row, view))
        return None if entry is None else self._keep(row, view, entry[self.level])

    def _keep(self, row: int, view: int, values: NDArray[Any]) -> NDArray[Any]:
        values = np.atleast_2d(values)
        if self._room > 0:
            self._room -= values.nbytes
            self._kept[row, view] = values
        return values

    def _key(self, row: int, view: int) -> tuple[str, str]:
        name = f"{self.augmentation} {self.seed} {view}" if view else 0
        return self.encoder.cache_key(self.cases[row], name, self.level)

    def _compute(self, jobs: Sequence[tuple[int, list[int]]]) -> Iterator[NDArray[Any]]:
        encoder = self.encoder
        loaded = prefetch(
            lambda job: (*job, encoder.tiles(self.cases, job[0])), jobs, encoder.workspace.device
        )
        stacks = (((row, view), tiles.pixels) for row, views, tiles in loaded for view in views)
        for (row, view), values in stacks if self.level == "tiles" or not jobs else self._run(stacks):
            stored = mean_feature(values) if self.level == "pooled" else values
            encoder.workspace.cache.put(*self._key(row, view), {self.level: stored})
            yield self._keep(row, view, stored)

    def _run(
        self, stacks: Iterable[tuple[tuple[int, int], NDArray[np.uint8]]]
    ) -> Iterator[tuple[tuple[int, int], NDArray[Any]]]:
        waiting: deque[NDArray[np.float64]] = deque()

        def drawn() -> Iterator[tuple[tuple[int, int], NDArray[np.uint8]]]:
            for (row, view), tiles in stacks:
                rng = np.random.default_rng([self.seed, view, zlib.crc32(self._key(row, view)[0].encode())])
                waiting.extend(rng.uniform(-1, 1, (len(tiles), DRAWS)) * bool(view))
                yield (row, view), tiles

        def change(images: Tensor) -> Tensor:
            return self.augmentation.apply(images, np.array([waiting.popleft() for _ in images]))

        return in_batches(lambda tiles: self._runner(tiles, change), drawn(), self._runner.batch_size)

    @cached_property
    def _runner(self) -> Runner:
        encoder = self.encoder
        if self.level == "pooled":
            return encoder.runner
        return Runner(Trunk(encoder.weights.build()), encoder.workspace.device, encoder.precision)
