"""The shape of a mask. All but orientation and size hold under rotation and scale."""

from functools import cache
from math import factorial

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage.measure import find_contours

from pellucid.lesions.boxes import Mask, bounding_box
from pellucid.lesions.texture import Vector

_POINTS = 256
_HARMONICS = 32  # finer detail than this is the pixel grid's, not the lesion's
_CHORD = 4  # points; a turn measured over fewer follows a small lesion's pixels
_RADII, _ANGLES = 48, 128
_ZERNIKE_ORDER = 8
_LOBE_BANDS = ((2, 4), (4, 7), (7, 13), (13, 25))


def outlines(mask: Mask) -> list[Vector]:
    """Closed curves of (row, column) round each part of a mask, without the staircase of its pixels."""
    top, left, bottom, right = bounding_box(mask)
    soft = ndimage.gaussian_filter(np.pad(mask[top:bottom, left:right], 3).astype(np.float32), 0.8)
    return [curve + np.array([top - 3, left - 3]) for curve in find_contours(soft, min(0.5, soft.max() / 2))]


def even_outline(mask: Mask) -> Vector:
    """The longest outline as evenly spaced points, with the same detail whatever the lesion's size."""
    curve = max(outlines(mask), key=len) @ np.array([1, 1j])
    travelled = np.append(0, np.abs(np.diff(curve)).cumsum())
    spectrum = np.fft.fft(np.interp(np.linspace(0, travelled[-1], _POINTS, endpoint=False), travelled, curve))
    spectrum[_HARMONICS + 1 : -_HARMONICS] = 0
    points = np.fft.ifft(spectrum)
    return np.column_stack([points.real, points.imag])


def shape_descriptors(mask: Mask, spacing_mm: float | None) -> dict[str, Vector | float]:
    """`mask` is one part without holes."""
    outline = even_outline(mask)
    area, perimeter = _area(outline), _perimeter(outline)
    hull = outline[ConvexHull(outline).vertices]
    pixels = np.argwhere(mask)
    centre = pixels.mean(axis=0)
    spread = np.cov(pixels.T, bias=True) + np.eye(2) / 12  # a pixel is a square, not a point
    variances, axes = np.linalg.eigh(spread)
    raster = _polar_raster(mask, centre, np.linalg.norm(outline - centre, axis=1).max())
    # Distances from the centre, where its own ellipse is the unit circle.
    radii = np.linalg.norm((outline - centre) @ axes / (2 * np.sqrt(variances)), axis=1)
    power = np.abs(np.fft.rfft(radii) / _POINTS) ** 2
    compactness = 4 * np.pi * area / perimeter**2
    return {
        "compactness": compactness,
        "roundness": 1 / compactness,
        "eccentricity": np.sqrt(variances[1] / variances[0]),
        "Zernike moments": zernike_moments(raster),
        "GFD": generic_fourier(raster),
        "concavity": np.log(np.array([1 - area / _area(hull), perimeter / _perimeter(hull) - 1]) + 2e-3),
        "angularity": _angularity(outline),
        "departure from an oval": np.log(radii.std() + 1e-2),
        "lobulation": np.log([np.sqrt(power[low:high].sum()) + 1e-3 for low, high in _LOBE_BANDS]),
        "orientation": np.log(spread[0, 0] / spread[1, 1]) / 2,
        "size": np.log(np.array([pdist(hull).max(), np.sqrt(12 * spread[0, 0])]) * (spacing_mm or np.nan)),
    }


def zernike_moments(raster: Vector) -> Vector:
    """|Z(n, m)| to order 8, from a (radii, angles) raster of the unit disc. A full disc has Z(0, 0) = 1."""
    repetitions, weights = _zernike_weights(len(raster))
    harmonics = np.fft.fft(raster, axis=1) / raster.shape[1]
    return np.abs((weights * harmonics[:, repetitions].T).sum(axis=1))


def generic_fourier(raster: Vector) -> Vector:
    """Zhang and Lu's descriptor, 4 radial by 9 angular frequencies. The first is the raster's mean."""
    spectrum = np.abs(np.fft.fft2(raster))[:4, :9].ravel()
    return np.append(raster.mean(), spectrum[1:] / spectrum[0])


@cache
def _zernike_weights(radii: int) -> tuple[list[int], Vector]:
    rho = (np.arange(radii) + 0.5) / radii
    orders = [(n, m) for n in range(_ZERNIKE_ORDER + 1) for m in range(n % 2, n + 1, 2)]
    weights = [2 * (n + 1) * _radial_polynomial(n, m, rho) * rho / radii for n, m in orders]
    return [m for _, m in orders], np.array(weights)


def _radial_polynomial(n: int, m: int, rho: Vector) -> Vector:
    total = np.zeros_like(rho)
    for k in range((n - m) // 2 + 1):
        below = factorial(k) * factorial((n + m) // 2 - k) * factorial((n - m) // 2 - k)
        total += (-1) ** k * factorial(n - k) / below * rho ** (n - 2 * k)
    return total


def _polar_raster(mask: Mask, centre: Vector, radius: float) -> Vector:
    angles = np.linspace(0, 2 * np.pi, _ANGLES, endpoint=False)
    radii = (np.arange(_RADII) + 0.5) / _RADII * radius
    points = [centre[0] + np.outer(radii, np.sin(angles)), centre[1] + np.outer(radii, np.cos(angles))]
    return ndimage.map_coordinates(mask.astype(float), points, order=1, mode="grid-constant")


def _angularity(outline: Vector) -> Vector:
    """How far the outline turns inwards in all, and how sharp its sharpest turns are."""
    chords = (np.roll(outline, -_CHORD, axis=0) - outline) @ np.array([1, 1j])
    turns = np.angle(np.roll(chords, -_CHORD) * chords.conj()) / _CHORD
    inwards = (np.abs(turns).sum() - abs(turns.sum())) / 2
    return np.log([inwards + 0.5, np.percentile(np.abs(turns), 95)])


def _area(points: Vector) -> float:
    following = np.roll(points, -1, axis=0)
    return abs(float(points[:, 0] @ following[:, 1] - points[:, 1] @ following[:, 0])) / 2


def _perimeter(points: Vector) -> float:
    return np.linalg.norm(points - np.roll(points, -1, axis=0), axis=1).sum()
