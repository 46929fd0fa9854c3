"""Synthetic H&E tissue: glands, nuclei and stroma, drawn as amounts of the two stains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from pellucid.cases import Case, CaseSet, Column
from pellucid.data.pictures import put_picture
from pellucid.data.synthetic.noise import Field, smooth_noise, step
from pellucid.pixels import PixelStore

_STAINS = np.array([[0.72, 0.92, 0.34], [0.10, 0.80, 0.30]])  # optical density: haematoxylin, eosin
_SPACING_MM = 0.001


@dataclass(frozen=True)
class _Pattern:
    """Lengths are in pixels; `lumen` and `nuclear_band` are shares of a gland's radius."""

    radius: float
    packing: float  # distance between glands, in radii
    elongation: float
    distortion: float
    lumen: float
    nuclear_band: float
    nucleus: float
    mucin: float


_PATTERNS = {
    "benign": {
        "healthy": _Pattern(30, 2.5, 1.1, 1.2, 0.24, 0.14, 2.0, 1.0),
        "adenomatous": _Pattern(31, 2.5, 1.9, 2.5, 0.30, 0.30, 2.3, 0.55),
    },
    "malignant": {
        "cribriform": _Pattern(29, 1.9, 1.4, 6.0, 0.36, 0.60, 3.0, 0.1),
        "solid": _Pattern(36, 1.9, 1.2, 8.0, 0.0, 1.0, 3.7, 0.0),
        "infiltrating": _Pattern(15, 3.1, 1.8, 5.0, 0.22, 0.85, 3.1, 0.0),
    },
}


def tissue(
    pixels: PixelStore, patients: int = 12, per_patient: int = 4, size: int = 224, seed: int = 0
) -> CaseSet:
    """Benign and malignant patients in turn, each with a stain of their own. Masks mark the glands."""
    cases = []
    for number in range(patients):
        rng = np.random.default_rng([seed, number])
        label, other = ("malignant", "benign") if number % 2 else ("benign", "malignant")
        patient = f"synthetic-{seed}-{number + 1:03}"
        stains = _STAINS * rng.uniform(0.85, 1.15, (2, 1)) + rng.normal(0, 0.025, (2, 3))
        for region in range(per_patient):
            subtype = str(rng.choice(list(_PATTERNS[label])))
            rival = _PATTERNS[other][rng.choice(list(_PATTERNS[other]))]
            pattern = _blend(_PATTERNS[label][subtype], rival, 0.55 * rng.random() ** 3)
            amounts, glands = _draw(rng, size, pattern)
            light = 246 * np.exp(-amounts @ stains.astype(np.float32))
            light += 2 * rng.standard_normal(light.shape, np.float32)
            image = np.clip(light, 0, 255).astype(np.uint8)
            picture = put_picture(
                pixels, image, mask=glands if glands.any() else None, spacing_mm=_SPACING_MM
            )
            values = {"subtype": subtype, "site": "AB"[number // 2 % 2]}
            cases.append(Case(f"{patient}-{region + 1}", label, patient, (picture,), values))
    return CaseSet(cases, [Column("subtype", "leak", False), Column("site", "metadata", False)], pixels)


def _blend(own: _Pattern, rival: _Pattern, share: float) -> _Pattern:
    """Borderline regions borrow from the other class, so that the classes overlap."""
    return _Pattern(
        *(a + share * (b - a) for a, b in zip(vars(own).values(), vars(rival).values(), strict=True))
    )


def _draw(rng: np.random.Generator, size: int, pattern: _Pattern) -> tuple[Field, NDArray[np.bool_]]:
    depth = _gland_depth(rng, size, pattern)
    gland = step(1 - depth, 0.06)
    lumen = step(pattern.lumen - 0.03 - depth + 0.03 * smooth_noise(rng, size, 5), 0.06)
    inner = 0.93 - pattern.nuclear_band
    goblets = step(smooth_noise(rng, size, 5) + 1.6 * pattern.mucin - 1.5, 0.9) * step(inner - depth, 0.1)
    fibres = smooth_noise(rng, size, 2.2, stretch=5)
    fibres = fibres.T if rng.random() < 0.5 else fibres
    stroma = (1 - gland) * step(depth - 1.05, 0.08) * np.clip(0.5 + 0.15 * fibres, 0.05, 1)
    cytoplasm = gland * (1 - lumen) * (1 - 0.75 * goblets) * (1 + 0.12 * smooth_noise(rng, size, 2))

    epithelium = (depth < 0.92) & (depth > max(inner, pattern.lumen + 0.08))
    inflamed = (depth > 1.12) & (smooth_noise(rng, size, 50) > rng.uniform(-0.5, 2))
    down, across = np.gradient(depth)
    outward = np.arctan2(down, across)
    nuclei = Image.new("L", (2 * size, 2 * size))
    _scatter(rng, nuclei, epithelium, outward, pattern.nucleus, 1.6, cover=1.05 - 0.35 * pattern.nuclear_band)
    _scatter(rng, nuclei, depth > 1.1, outward + np.pi / 2, 1.5, 2.6, cover=0.09)
    _scatter(rng, nuclei, inflamed, outward, 2.0, 1.05, cover=0.25)
    chromatin = np.asarray(nuclei.reduce(2), np.float32) / 255 * (1 + 0.2 * smooth_noise(rng, size, 1.5))

    haematoxylin = 1.35 * chromatin + (0.36 - 0.14 * pattern.mucin) * cytoplasm + 0.1 * stroma
    eosin = 0.36 * cytoplasm + stroma + 0.02
    return ndimage.gaussian_filter(np.dstack([haematoxylin, eosin]), (0.5, 0.5, 0)), depth < 1


def _gland_depth(rng: np.random.Generator, size: int, pattern: _Pattern) -> Field:
    """Distance to the nearest gland's centre, in that gland's radii, on a warped hexagonal grid."""
    rows, columns = np.indices((size, size), np.float32) - size / 2
    rows += pattern.distortion * smooth_noise(rng, size, 26)
    columns += pattern.distortion * smooth_noise(rng, size, 26)
    turn, pitch = rng.uniform(0, np.pi), pattern.radius * pattern.packing
    place = (columns + 1j * rows) * np.complex64(np.exp(1j * turn) / pitch)
    along, across = (
        place.real / pattern.elongation + rng.uniform(-0.3, 0.3),
        place.imag + rng.uniform(-0.3, 0.3),
    )
    jitter = rng.normal(0, 0.02 + pattern.distortion / 70, (3, 16, 16)).astype(np.float32)
    depth = np.full((size, size), np.inf, np.float32)
    for row in (np.floor(across / 0.87), np.floor(across / 0.87) + 1):
        shifted = along - row % 2 / 2
        for column in (np.floor(shifted), np.floor(shifted) + 1):
            down, right, growth = jitter[:, row.astype(int) % 16, column.astype(int) % 16]
            distance = np.hypot(across - 0.87 * row - down, shifted - column - right)
            depth = np.minimum(depth, distance * pattern.packing * np.exp(growth))
    return depth


def _scatter(
    rng: np.random.Generator,
    canvas: Image.Image,
    where: NDArray[np.bool_],
    direction: Field,
    radius: float,
    elongation: float,
    cover: float,
) -> None:
    """Draw oval nuclei over about the share `cover` of a region, on a canvas of twice its size."""
    rows, columns = np.nonzero(where & (rng.random(where.shape) < cover / (np.pi * radius**2)))
    rim = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    oval = np.cos(rim) * elongation**0.5 + 1j * np.sin(rim) / elongation**0.5
    sizes = radius * rng.lognormal(0, 0.06 * radius, len(rows))
    turns = np.exp(1j * (direction[rows, columns] + rng.normal(0, 0.04 * radius**2, len(rows))))
    outlines = 2 * ((columns + 1j * rows)[:, None] + (sizes * turns)[:, None] * oval)
    pen = ImageDraw.Draw(canvas)
    for outline, shade in zip(outlines.view(float).tolist(), rng.integers(130, 235, len(rows)), strict=True):
        pen.polygon(outline, fill=int(shade), outline=min(255, int(shade) + 40))
