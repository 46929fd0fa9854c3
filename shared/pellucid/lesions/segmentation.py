"""From a box round a lesion to its mask.

The box is stretched to a square. Rays from its centre give a first, star-shaped contour, and a level
set then follows the spicules and hollows that the image shows clearly. Distances are in half-boxes:
1 is the middle of a side.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pellucid.cases import Box
from pellucid.lesions.boxes import Mask, check_box, main_part
from pellucid.lesions.level_set import evolve
from pellucid.lesions.rays import Grid, expected_steps
from pellucid.lesions.windows import Field, Window, check_image, resize
from pellucid.pixels import Pixels

_HALF, _BORDER = 32, 8  # pixels of the working grid
_SIDE = 2 * (_HALF + _BORDER)
_CENTRE = (_SIDE - 1) / 2
_STEP = 1 / 24
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_RADII = (np.arange(35) + 0.5) * _STEP
_RAYS = _CENTRE + _HALF * np.array([np.outer(np.sin(_ANGLES), _RADII), np.outer(np.cos(_ANGLES), _RADII)])
_TO_BOX = 1 / np.maximum(abs(np.sin(_ANGLES)), abs(np.cos(_ANGLES)))[:, None]
_OFFSETS = np.indices((_SIDE, _SIDE)) - _CENTRE
_PIXEL_RADII, _PIXEL_ANGLES = np.hypot(*_OFFSETS) / _HALF, np.arctan2(*_OFFSETS)

# Before the image is seen, a lesion is a slightly square oval that fills most of its box.
_EXPECTED, _EXPECTED_SPREAD = 0.77 * _TO_BOX**0.25, 0.2
_STIFFNESS = np.exp(-((np.arange(6) / 1.8) ** 1.5))
_REGION_WEIGHT, _EDGE_WEIGHT = 12.0, 9.0
_FRINGE = 0.075  # readers outline an indistinct lesion beyond its edge, by up to this
_LENGTH_WEIGHT, _PUSH, _TETHER, _STEPS = 0.5, 1.5, 1.2, 16


@dataclass(frozen=True)
class _Appearance:
    """How the lesion differs from its surroundings."""

    boundary: Grid  # the grey level between them, on each ray
    unit: float  # the lesion's own spread of grey; negative when it is the darker
    contrast: float  # their difference over the spread of both: 0 to about 2
    vagueness: float  # 0 for an even lesion that stands out, up to 1


def segment(grey: Pixels, box: Box) -> Mask:
    """The mask of the lesion, bright or dark, in a box of (top, left, bottom, right), half-open.

    The box should hold the whole lesion, with up to a third of its extent to spare on each side.
    The mask is one part without holes, inside the box. A box without contrast gives an oval.
    """
    check_image(grey)
    top, left, bottom, right = map(int, box)
    check_box((top, left, bottom, right), grey.shape)
    height, width = bottom - top, right - left
    rise, run = height * _BORDER / (2 * _HALF), width * _BORDER / (2 * _HALF)
    patch = Window(top - rise, left - run, bottom + rise, right + run, (_SIDE, _SIDE)).sample(grey)
    patch = ndimage.gaussian_filter(patch - patch.min(), 0.9)
    along_rays = ndimage.map_coordinates(patch, _RAYS, np.float64, order=1, mode="nearest")
    appearance = _appearance(along_rays)
    phi = _refine(patch, _star_radii(along_rays, appearance), appearance)
    mask = np.zeros(grey.shape[:2], bool)
    inside = resize(phi, (height, width), (_BORDER, _BORDER, _SIDE - _BORDER, _SIDE - _BORDER))
    mask[top:bottom, left:right] = main_part(inside >= min(inside.max(), 0))
    return mask


def _appearance(along_rays: Grid) -> _Appearance:
    reach = _RADII / _EXPECTED
    core, ring = (reach < 0.8) * _RADII, ((reach > 1) & (reach < 1.35)) * _RADII
    inside, outside = np.average(along_rays, weights=core), np.average(along_rays, weights=ring)
    # What lies outside differs from side to side: a shadow behind, fat in front.
    nearby = ndimage.gaussian_filter1d(np.average(along_rays, 1, ring), 2.2, mode="wrap")
    difference = abs(inside - outside)
    spread = max(_deviation(along_rays, core + ring), 1e-4 * abs(inside), 1e-20)
    own_spread = max(_deviation(along_rays, core), spread / 5)
    return _Appearance(
        boundary=(inside + nearby) / 2,
        unit=np.copysign(own_spread, inside - outside),
        contrast=difference / spread,
        vagueness=own_spread / max(difference, own_spread),
    )


def _star_radii(along_rays: Grid, appearance: _Appearance) -> Grid:
    likeness = (along_rays - appearance.boundary[:, None]) / appearance.unit
    enclosed = np.tanh(3 * likeness).cumsum(axis=1) * _STEP
    drop = ndimage.gaussian_filter1d(-np.diff(likeness, append=likeness[:, -1:]), 0.65)
    ends = _RADII + _STEP / 2
    scores = (
        _REGION_WEIGHT * np.sqrt(appearance.contrast) * enclosed
        + _EDGE_WEIGHT * drop.clip(-3, 3)
        - ((ends - _EXPECTED) / _EXPECTED_SPREAD) ** 2 / 2
        - 50 * (ends - _TO_BOX - _STEP).clip(min=0)
    )
    return ends[0] + _STEP * expected_steps(scores, _STIFFNESS) + _FRINGE * appearance.vagueness


def _refine(patch: Field, radii: Grid, appearance: _Appearance) -> Field:
    """The level set is tethered to the first contour, the more tightly the vaguer the lesion."""

    def on_grid(by_ray: Grid) -> Grid:
        return np.interp(_PIXEL_ANGLES, _ANGLES, by_ray, period=2 * np.pi)

    depth = _HALF * (on_grid(radii) - _PIXEL_RADII)
    likeness = (patch - on_grid(appearance.boundary)) / appearance.unit
    edges = 1 / (1 + np.square(np.gradient(patch / appearance.unit)).sum(axis=0))
    push = _PUSH * np.tanh(likeness) * (1 - appearance.vagueness) ** 2
    force = (push + _TETHER * appearance.vagueness * depth).clip(-2, 2)
    start = depth.clip(-2, 2).astype(np.float32)
    return evolve(start, edges.astype(np.float32), force.astype(np.float32), _LENGTH_WEIGHT, _STEPS)


def _deviation(values: Grid, weights: Grid) -> float:
    return np.sqrt(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights))
