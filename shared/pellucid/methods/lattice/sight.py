"""A frozen network's features, with a bounded share kept in memory, since a run reads them in every fit."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet, Picture
from pellucid.methods.imaging.encoder import Encoder
from pellucid.pixels import MemoryPixels
from pellucid.vision.geometry import FeatureMaps

Floats = NDArray[np.float32]

_KEPT_BYTES = 192 * 2**20
_POSITIONS_PER_BLUR = 12  # stored patterns depend on this
_BLANK_COLOURS = ((255, 255, 255), (128, 128, 128), (0, 0, 0), (200, 150, 200), (150, 90, 170))


def regions_of(maps: FeatureMaps) -> Floats:
    """(positions, channels), each averaged with its neighbours, since a pattern is wider than a position."""
    tiles, rows, columns, channels = maps.values.shape
    values = blur(rows) @ maps.positions.reshape(tiles, rows, -1)
    return (blur(columns) @ values.reshape(-1, columns, channels)).reshape(-1, channels)


def mean_and_spread(pooled: Floats) -> tuple[Floats, Floats]:
    """To standardise by. The spread has a floor, or a nearly dead channel would outshout the rest."""
    spread = pooled.std(axis=0)
    return pooled.mean(axis=0), np.maximum(spread, 0.05 * spread.mean() or 1)


@cache
def blur(size: int) -> Floats:
    """A symmetric averaging matrix, so it keeps a map's mean. Coarse maps are left as they are."""
    step = np.eye(size) + np.eye(size, k=1) + np.eye(size, k=-1)
    step += np.diag(3 - step.sum(axis=1))
    return np.linalg.matrix_power(step / 3, round(size / _POSITIONS_PER_BLUR)).astype(np.float32)


class Memory:
    """Keeps the first arrays offered. Fits go round the cases in order, so evicting would gain nothing."""

    def __init__(self) -> None:
        self.arrays: dict[tuple[str, str], Floats] = {}
        self._free = _KEPT_BYTES

    def offer(self, key: tuple[str, str], array: Floats) -> None:
        if key not in self.arrays and array.nbytes <= self._free:
            self.arrays[key] = array
            self._free -= array.nbytes


class Sight:
    def __init__(self, encoder: Encoder, memory: Memory) -> None:
        self.encoder = encoder
        self._memory = memory

    @cached_property
    def blank(self) -> Floats:
        """(channels,): what the network makes of pictures with nothing in them."""
        framing, pixels = self.encoder.framing, MemoryPixels()
        size, spacing = framing.size, (framing.microns_per_pixel or 1) / 1000
        digests = [pixels.put(np.full((size, size, 3), colour, np.uint8)) for colour in _BLANK_COLOURS]
        pictures = [Picture(each, size, size, framing.modality or "", spacing_mm=spacing) for each in digests]
        cases = [Case("blank", pictures=(picture,)) for picture in pictures]
        return self.encoder.pooled(CaseSet(cases, [], pixels)).mean(axis=0)

    def pooled(self, cases: CaseSet) -> Floats:
        """(cases, channels)."""
        keys = [self.encoder.cache_key(case, 0, "pooled") for case in cases]
        kept = self._memory.arrays
        pooled = np.empty((len(cases), self.encoder.weights.architecture.channels), np.float32)
        missing = [row for row, key in enumerate(keys) if key not in kept]
        pooled[missing] = self.encoder.pooled(cases.take(missing))
        for row, key in enumerate(keys):
            if key in kept:
                pooled[row] = kept[key]
            else:
                self._memory.offer(key, pooled[row].copy())
        return pooled

    def regions(self, cases: CaseSet) -> Iterator[Floats]:
        """Each case's `regions_of`, in order."""
        keys = [self.encoder.cache_key(case, 0, "regions") for case in cases]
        kept = [self._memory.arrays.get(key) for key in keys]
        fresh = self.encoder.maps(cases.take(row for row, regions in enumerate(kept) if regions is None))
        for key, regions in zip(keys, kept, strict=True):
            if regions is None:
                regions = regions_of(next(fresh))
                self._memory.offer(key, regions)
            yield regions
