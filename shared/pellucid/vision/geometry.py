"""Where tiles lie in an image, and where each position of a feature map lies in its tile."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pellucid.cases import Box
from pellucid.errors import LimitError

MAX_TILES = 1024


def tile_boxes(height: int, width: int, side: int | None) -> list[Box]:
    """Cover an image with square tiles, spread evenly so that they overlap as little as they can.

    With no `side`, the one tile is the image. A tile overhangs only an image that is smaller than it.

    >>> tile_boxes(4, 10, 4)
    [(0, 0, 4, 4), (0, 3, 4, 7), (0, 6, 4, 10)]
    """
    if side is None:
        return [(0, 0, height, width)]
    down, across = math.ceil(height / side), math.ceil(width / side)
    if down * across > MAX_TILES:
        raise LimitError(
            f"An image of {width} × {height} would make {down * across:,} tiles, and the limit is "
            f"{MAX_TILES:,}. Raise tile_size or microns_per_pixel, or crop the image."
        )
    tops = np.linspace(0, max(height - side, 0), down).round().astype(int).tolist()
    lefts = np.linspace(0, max(width - side, 0), across).round().astype(int).tolist()
    return [(top, left, top + side, left + side) for top in tops for left in lefts]


def resample(values: NDArray[Any], height: int, width: int) -> NDArray[np.float32]:
    """Resize a map bilinearly."""
    picture = Image.fromarray(np.asarray(values, np.float32))
    return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))


def turn(values: NDArray[Any], view: int, back: bool = False) -> NDArray[Any]:
    """One of a square's eight symmetries, on (tiles, rows, columns, channels). View 0 changes nothing.

    Views 1 to 3 are the flips, and 4 to 7 the same after swapping rows and columns.
    """
    axes = tuple(axis for bit, axis in ((1, 2), (2, 1)) if view & bit)
    if not view & 4:
        return np.flip(values, axes)
    return np.flip(values, axes).swapaxes(1, 2) if back else np.flip(values.swapaxes(1, 2), axes)


def mean_feature(maps: NDArray[Any]) -> NDArray[np.float32]:
    """Each channel's mean over all tiles and positions."""
    return maps.reshape(-1, maps.shape[-1]).astype(np.float32).mean(axis=0)


@dataclass(frozen=True)
class Layout:
    """The tiles of one image that a network saw. Positions count tile by tile, then row by row."""

    height: int
    width: int
    boxes: NDArray[np.int64]  # (tiles, 4)
    grid: tuple[int, int]  # positions down and across one tile

    def box(self, position: int, reach: float = 0.0) -> Box:
        """The pixels under a position, with `reach` more positions on each side, cut at the image's edge."""
        tile, row, column = np.unravel_index(position, (len(self.boxes), *self.grid))
        corner = self.boxes[tile, :2]
        step = (self.boxes[tile, 2:] - corner) / self.grid
        cell, shape = np.array([row, column]), np.array([self.height, self.width])
        top, left = np.clip(np.floor(corner + (cell - reach) * step), 0, shape - 1)
        bottom, right = np.clip(np.ceil(corner + (cell + 1 + reach) * step), 1, shape)
        return int(top), int(left), int(bottom), int(right)

    def stitch(self, values: NDArray[Any], max_side: int | None = 256) -> NDArray[np.float32]:
        """Lay one value per position over the image, at most `max_side` long (None: the image's size).

        Overlapping tiles are averaged. Skipped tiles are 0.
        """
        scale = min(1.0, max_side / max(self.height, self.width)) if max_side else 1.0
        shape = max(1, round(self.height * scale)), max(1, round(self.width * scale))
        total, count = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        boxes = np.rint(self.boxes * scale).astype(int).tolist()
        for (top, left, bottom, right), tile in zip(boxes, values.reshape(-1, *self.grid), strict=True):
            height, width = max(1, bottom - top), max(1, right - left)
            window = np.s_[top : top + height, left : left + width]
            rows, columns = total[window].shape
            total[window] += resample(tile, height, width)[:rows, :columns]
            count[window] += 1
        return np.divide(total, count, out=total, where=count > 0)

    def to_json(self) -> list[Any]:
        return [self.height, self.width, self.boxes.tolist(), list(self.grid)]

    @classmethod
    def from_json(cls, data: list[Any]) -> "Layout":
        height, width, boxes, (rows, columns) = data
        return cls(height, width, np.array(boxes, np.int64), (rows, columns))


@dataclass(frozen=True)
class FeatureMaps:
    """What a network found in one image, before pooling."""

    values: NDArray[np.floating[Any]]  # (tiles, rows, columns, channels); float16 from the cache
    layout: Layout

    @property
    def positions(self) -> NDArray[np.float32]:
        """(positions, channels), in the layout's order."""
        return self.values.reshape(-1, self.values.shape[-1]).astype(np.float32)

    @cached_property
    def pooled(self) -> NDArray[np.float32]:
        return mean_feature(self.values)
