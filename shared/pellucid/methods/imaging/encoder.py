"""A frozen network's view of cases, computed once and cached."""

import dataclasses
import json
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet
from pellucid.errors import InputError
from pellucid.methods.imaging.framing import Framing
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.imaging.weights import Weights
from pellucid.methods.protocol import Parts, Workspace
from pellucid.pixels import Pixels
from pellucid.progress import Progress
from pellucid.vision.geometry import FeatureMaps, Layout, turn
from pellucid.vision.streams import in_batches, prefetch

if TYPE_CHECKING:
    from pellucid.vision.inference import Runner
    from pellucid.vision.tiles import Tiles

ENCODER = "encoder"
_TILES_AT_ONCE = 64
_KEPT_NETWORKS = 4
_runners: "OrderedDict[tuple[str, str, str], Runner]" = OrderedDict()


class Encoder:
    """Views are the symmetries of `geometry.turn`. A view's maps come back in the image's orientation.

    Torch is imported, and the network built, only when something is missing from the cache.
    """

    def __init__(self, weights: Weights, framing: Framing, precision: str, workspace: Workspace) -> None:
        self.weights = weights
        self.framing = framing
        self.precision = precision
        self.workspace = workspace

    @classmethod
    def create(cls, settings: ImageSettings, workspace: Workspace, parent: Parts | None = None) -> "Encoder":
        """The network that the settings name, or the one in an earlier run's model, as that run left it."""
        if parent is None:
            weights = Weights.from_settings(settings, workspace.cache)
            framing = Framing.from_settings(settings, weights.architecture.size)
            return cls(weights, framing, settings.precision, workspace)
        if ENCODER not in parent:
            raise InputError("The earlier run has no network to start from. Choose a run made on images.")
        earlier = cls.load(parent, workspace)
        return cls(earlier.weights, earlier.framing.continued(settings), settings.precision, workspace)

    @classmethod
    def load(cls, parts: Parts, workspace: Workspace) -> "Encoder":
        data = json.loads(parts[ENCODER])
        return cls(Weights.from_json(data, parts), Framing(**data["framing"]), data["precision"], workspace)

    def parts(self) -> dict[str, bytes]:
        """To merge into a model's own parts."""
        return dict(self._parts)

    @cached_property
    def _parts(self) -> dict[str, bytes]:
        data = {"framing": dataclasses.asdict(self.framing), "precision": self.precision}
        return {ENCODER: json.dumps(self.weights.to_json() | data).encode(), **self.weights.parts()}

    def with_weights(self, weights: Weights) -> "Encoder":
        return Encoder(weights, self.framing, self.precision, self.workspace)

    def at_last_layer(self) -> "Encoder":
        return self.with_weights(self.weights.at_last_layer())

    def prepare(self, cases: CaseSet, progress: Progress, views: int = 1) -> None:
        """Cache the first `views` views of every case."""
        for done, _ in enumerate(self._pooled(cases, views), 1):
            progress.update(done / (len(cases) * views), "Reading images with the network")

    def pooled(self, cases: CaseSet, views: int = 1) -> NDArray[np.float32]:
        """(cases, channels): each map's mean over positions, then over the first `views` views."""
        pooled = np.zeros((len(cases), self.weights.architecture.channels), np.float32)
        for row, vector in self._pooled(cases, views):
            pooled[row] += vector
        return pooled / np.float32(views)

    def maps(self, cases: CaseSet, view: int = 0) -> Iterator[FeatureMaps]:
        """Each case's maps, in order. Only a few are in memory at a time."""
        for chunk in self._chunks(cases):
            entries = [self._cached(case, view, "maps") for case in chunk]
            missing = [(row, [view]) for row, entry in enumerate(entries) if entry is None]
            fresh = dict(self._compute(chunk, missing))
            for row, (case, entry) in enumerate(zip(chunk, entries, strict=True)):
                yield (
                    fresh[row]
                    if entry is None
                    else FeatureMaps(entry["maps"], self.layout(case, entry["boxes"]))
                )

    def run(self, images: Iterable[Pixels], layout: Layout, view: int = 0) -> Iterator[FeatureMaps]:
        """Maps of edited copies of one image, such as masked ones, in that image's own tiles. Uncached."""
        from pellucid.vision.tiles import cut_tiles

        size, colours = self.framing.size, self.framing.normalisation
        stacks = (
            (None, turn(cut_tiles(image, size, None, colours, layout.boxes).pixels, view)) for image in images
        )
        for _, values in in_batches(self.runner, stacks, self.runner.batch_size):
            yield FeatureMaps(turn(values, view, back=True), layout)

    def tiles(self, cases: CaseSet, row: int = 0) -> "Tiles":
        """What the network sees of one case."""
        from pellucid.vision.tiles import cut_tiles

        picture = self.framing.picture(cases[row])
        image = cases.pixels.get(picture.pixels)
        return cut_tiles(image, self.framing.size, self.framing.side(picture), self.framing.normalisation)

    def layout(self, case: Case, boxes: NDArray[np.int64]) -> Layout:
        picture = self.framing.picture(case)
        return Layout(picture.height, picture.width, boxes, self.weights.architecture.grid)

    @property
    def runner(self) -> "Runner":
        """The built network, which encoders of the same weights share."""
        from pellucid.vision.inference import Runner

        key = self.weights.key, self.workspace.device, self.precision
        if key not in _runners:
            _runners[key] = Runner(self.weights.build(), self.workspace.device, self.precision)
        _runners.move_to_end(key)
        while len(_runners) > _KEPT_NETWORKS:
            _runners.popitem(last=False)
        return _runners[key]

    def cache_key(self, case: Case, view: int | str, layer: str) -> tuple[str, str]:
        """The pixels and recipe under which something computed by this network is filed."""
        picture = self.framing.picture(case)
        return picture.pixels, f"{self._recipe} {self.framing.side(picture)} {view} {layer}"

    @cached_property
    def _recipe(self) -> str:
        return f"{self.weights.key} {self.framing.normalisation} {self.precision} {self.workspace.device[:3]}"

    def _cached(self, case: Case, view: int, layer: str) -> dict[str, NDArray[Any]] | None:
        return self.workspace.cache.get(*self.cache_key(case, view, layer))

    def _pooled(self, cases: CaseSet, views: int) -> Iterator[tuple[int, NDArray[np.float32]]]:
        missing = []
        for row, case in enumerate(cases):
            entries = [self._cached(case, view, "pooled") for view in range(views)]
            yield from ((row, entry["pooled"]) for entry in entries if entry)
            if absent := [view for view, entry in enumerate(entries) if not entry]:
                missing.append((row, absent))
        yield from ((row, maps.pooled) for row, maps in self._compute(cases, missing))

    def _compute(
        self, cases: CaseSet, jobs: Sequence[tuple[int, list[int]]]
    ) -> Iterator[tuple[int, FeatureMaps]]:
        """Run and cache some views of some rows. Each image is decoded once."""
        if not jobs:
            return
        runner = self.runner
        loaded = prefetch(lambda job: (*job, self.tiles(cases, job[0])), jobs, self.workspace.device)
        stacks = (
            ((row, view, tiles.boxes), turn(tiles.pixels, view))
            for row, views, tiles in loaded
            for view in views
        )
        for (row, view, boxes), values in in_batches(runner, stacks, runner.batch_size):
            case = cases[row]
            maps = FeatureMaps(np.ascontiguousarray(turn(values, view, back=True)), self.layout(case, boxes))
            self.workspace.cache.put(
                *self.cache_key(case, view, "maps"), {"maps": maps.values, "boxes": boxes}
            )
            self.workspace.cache.put(*self.cache_key(case, view, "pooled"), {"pooled": maps.pooled})
            yield row, maps

    def _chunks(self, cases: CaseSet) -> Iterator[CaseSet]:
        start = tiles = 0
        for row, case in enumerate(cases, 1):
            tiles += len(self.framing.boxes(case))
            if tiles >= _TILES_AT_ONCE or row == len(cases):
                yield cases.take(range(start, row))
                start, tiles = row, 0


def left_out(settings: ImageSettings, cases: CaseSet) -> dict[str, str]:
    """The cases that no network can take with these settings, each with the reason."""
    return Framing.from_settings(settings, settings.image_size or 224).left_out(cases)
