"""A frozen network's features, with a bounded share kept in memory, since a run reads them in every fit."""

from collections.abc import Iterator

import numpy as np

from pellucid.cases import CaseSet
from pellucid.methods.imaging.encoder import Encoder
from pellucid.methods.lattice.patterns import Floats, regions_of

_KEPT_BYTES = 192 * 2**20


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
