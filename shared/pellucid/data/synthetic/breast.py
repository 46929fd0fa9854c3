"""Synthetic breast masses, seen on MRI and on contrast mammography, with a clinical record."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet, Column, Value
from pellucid.data.pictures import put_picture
from pellucid.data.synthetic.noise import smooth_noise, step
from pellucid.pixels import PixelStore

_SIZE = 128
_SPACING_MM = {"MRI": 0.5, "CESM": 0.4}
_DENSITIES = ("fatty", "scattered", "heterogeneously dense", "extremely dense")
_ENHANCEMENTS = ("low", "medium", "high")
# Each word's chance in a benign and in a malignant mass.
_WORDS = {
    "shape": {"round": (0.38, 0.06), "oval": (0.5, 0.1), "irregular": (0.12, 0.84)},
    "margin": {"circumscribed": (0.82, 0.12), "indistinct": (0.15, 0.38), "spiculated": (0.03, 0.5)},
    "texture": {"homogeneous": (0.8, 0.2), "heterogeneous": (0.2, 0.8)},
    "density": dict(zip(_DENSITIES, [(0.2, 0.1), (0.4, 0.3), (0.3, 0.4), (0.1, 0.2)], strict=True)),
    "enhancement": dict(zip(_ENHANCEMENTS, [(0.55, 0.1), (0.35, 0.3), (0.1, 0.6)], strict=True)),
}


@dataclass(frozen=True)
class _Mass:
    shape: str
    margin: str
    texture: str
    density: str
    enhancement: str
    radius_mm: float


def lesions(pixels: PixelStore, patients: int = 60, seed: int = 0) -> CaseSet:
    """One mass a patient, benign and malignant in turn. Every ninth lacks a modality.

    The words in the record are the ones that the pictures were drawn from.
    """
    cases = []
    for number in range(patients):
        rng = np.random.default_rng([seed, number])
        malignant = number % 2
        words = {
            column: str(rng.choice(list(chances), p=[pair[malignant] for pair in chances.values()]))
            for column, chances in _WORDS.items()
        }
        mass = _Mass(**words, radius_mm=rng.uniform(6, 11) + 1.5 * malignant)
        absent = list(_SPACING_MM)[number // 18 % 2] if number % 9 == 8 else None
        pictures = []
        for modality, spacing in _SPACING_MM.items():
            if modality != absent:
                image, mask = _draw(rng, mass, modality)
                pictures.append(put_picture(pixels, image, mask=mask, modality=modality, spacing_mm=spacing))
        age = float(np.clip(round(rng.normal(47 + 11 * malignant, 11)), 22, 90))
        values: dict[str, Value] = {"age": age, **words}
        patient = f"synthetic-{seed}-{number + 1:03}"
        cases.append(Case(patient, ("benign", "malignant")[malignant], patient, tuple(pictures), values))
    columns = [Column("age", "feature", True), *(Column(name, "feature", False) for name in _WORDS)]
    return CaseSet(cases, columns, pixels)


def _draw(
    rng: np.random.Generator, mass: _Mass, modality: str
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    rows, columns = np.indices((_SIZE, _SIZE)) - rng.normal(_SIZE / 2, 3, (2, 1, 1))
    place = (columns + 1j * rows) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    aspect = {"round": rng.uniform(1, 1.1), "oval": rng.uniform(1.4, 1.9), "irregular": rng.uniform(1, 1.5)}
    place = place.real / aspect[mass.shape] ** 0.5 + 1j * place.imag * aspect[mass.shape] ** 0.5
    angles = np.linspace(-np.pi, np.pi, 360)
    outline = _outline(rng, mass, angles) * mass.radius_mm / _SPACING_MM[modality]
    inside = (np.interp(np.angle(place), angles, outline) - np.abs(place)).astype(np.float32)

    grain = 9 if modality == "MRI" else 5
    glandular = 0.02 + 0.01 * _DENSITIES.index(mass.density)
    breast = (0.14 if modality == "MRI" else 0.26) + glandular * (
        2 + smooth_noise(rng, _SIZE, 28) + 0.6 * smooth_noise(rng, _SIZE, grain, stretch=2)
    )
    mottle = (0.24 if mass.texture == "heterogeneous" else 0.04) * smooth_noise(rng, _SIZE, grain * 0.6)
    uptake = (0.27 + 0.09 * _ENHANCEMENTS.index(mass.enhancement)) * (1 + mottle)
    image = breast + uptake * step(inside, 8 if mass.margin == "indistinct" else 2)
    image += 0.018 * smooth_noise(rng, _SIZE, 1.6 if modality == "MRI" else 1)
    return np.rint(255 * np.clip(image, 0, 1)).astype(np.uint8), inside > 0


def _outline(rng: np.random.Generator, mass: _Mass, angles: NDArray[np.float64]) -> NDArray[np.float64]:
    """The radius at each angle, about 1."""
    orders = np.arange(3, 8)[:, None]
    lobes = rng.uniform(0.5, 1, orders.shape) * np.cos(orders * angles + rng.uniform(0, 7, orders.shape))
    outline = 1 + (0.42 if mass.shape == "irregular" else 0.04) * (lobes / orders).sum(axis=0)
    if mass.margin == "spiculated":
        tips = rng.uniform(-np.pi, np.pi, (rng.integers(9, 15), 1))
        apart = np.abs(np.angle(np.exp(1j * (angles - tips))))
        outline += (rng.uniform(0.25, 0.5, tips.shape) * np.clip(1 - apart / 0.14, 0, 1)).max(axis=0)
    return outline
