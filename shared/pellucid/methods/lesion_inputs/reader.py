"""The descriptors of a set of cases, as named criteria."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Box, Case, CaseSet, Picture
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.lesions import describe, segment
from pellucid.lesions.boxes import Mask, loose_box
from pellucid.lesions.catalogue import DESCRIPTORS, PAPER_DESCRIPTORS, Descriptor
from pellucid.lesions.shape import outlines
from pellucid.methods.lesion_inputs.cautions import contour_caution
from pellucid.methods.lesion_inputs.settings import LesionSettings, marked_pictures, unmarked
from pellucid.methods.protocol import Workspace
from pellucid.pixels import PixelStore
from pellucid.progress import Progress

_RECIPE = "lesion 3"  # raise the number whenever contours or descriptors change
_REMEMBERED = 20_000
_STARTS = dict(zip(DESCRIPTORS, np.cumsum([0, *(each.length for each in DESCRIPTORS)]), strict=False))
_WIDTH = sum(each.length for each in DESCRIPTORS)


@dataclass(frozen=True)
class Criterion:
    """One descriptor in one modality."""

    descriptor: Descriptor
    modality: str
    values: NDArray[np.float64]  # (cases, k); NaN where the modality, or the tissue it needs, is missing

    @property
    def name(self) -> str:
        return f"{self.descriptor.name} ({self.modality})" if self.modality else self.descriptor.name

    @property
    def family(self) -> str:
        return self.descriptor.family


def modalities_of(cases: CaseSet) -> tuple[str, ...]:
    """The modalities in which any lesion is marked. A model stores those of its training cases."""
    return tuple(sorted({picture.modality for case in cases for picture in marked_pictures(case)}))


class LesionReader:
    """Outlines and describes each picture once. It reads no labels, so all folds share it."""

    def __init__(self, settings: LesionSettings, workspace: Workspace) -> None:
        self._settings = settings
        self._cache = workspace.cache
        self._descriptors = PAPER_DESCRIPTORS if settings.descriptors == "paper" else DESCRIPTORS
        self._remembered: dict[Picture, NDArray[np.float64]] = {}

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        """The cases with no lesion that can be described, each with the reason."""
        refused = self._describe_all(cases, Progress())
        return unmarked(cases) | {
            case.key: refused[picture] for case in cases for picture in case.pictures if picture in refused
        }

    def prepare(self, cases: CaseSet, progress: Progress) -> None:
        refused = self._describe_all(cases, progress)
        for case in cases if refused else ():
            for picture in refused.keys() & case.pictures:
                raise InputError(f"{case.key}: {refused[picture]}")

    def criteria(self, cases: CaseSet, modalities: Sequence[str]) -> list[Criterion]:
        """Every descriptor in each modality, in a fixed order. Views of one modality are averaged."""
        self.prepare(cases, Progress())
        table = np.full((len(modalities), len(cases), _WIDTH), np.nan)
        for row, case in enumerate(cases):
            for modality, pictures in _by_modality(case, modalities).items():
                views = [self._remembered[picture] for picture in pictures]
                mean = views[0] if len(views) == 1 else np.ma.masked_invalid(views).mean(0).filled(np.nan)
                table[modalities.index(modality), row] = mean
        return [
            Criterion(each, modality, values[:, _STARTS[each] : _STARTS[each] + each.length])
            for modality, values in zip(modalities, table, strict=True)
            for each in self._descriptors
        ]

    def drawn_share(self, cases: CaseSet) -> float:
        """The share of contours that are readers' masks. A model stores that of its training cases."""
        drawn = [self._uses_mask(picture) for case in cases for picture in marked_pictures(case)]
        return float(np.mean(drawn)) if drawn else 0.0

    def cautions(self, cases: CaseSet, drawn_share: float) -> list[str]:
        """For `Prediction.cautions`."""
        drawn = ([self._uses_mask(picture) for picture in marked_pictures(case)] for case in cases)
        return [contour_caution(each, drawn_share) for each in drawn]

    def evidence(self, case: CaseSet) -> Document:
        """One case's contours, for `view.contour_blocks`. Merge its data and arrays into the evidence."""
        contours, arrays = [], {}
        for number, picture in enumerate(marked_pictures(case[0])):
            mask, box = self._contour(picture, case.pixels)
            gap = np.full((1, 2), np.nan)
            curves = [part for curve in outlines(mask) for part in (curve, gap)]
            arrays[f"contour {number}"] = np.concatenate(curves).astype(np.float32)
            contours.append({"box": box, "redrawn": bool(picture.mask and box and not picture.box)})
        return Document({"contours": contours}, arrays)

    def _describe_all(self, cases: CaseSet, progress: Progress) -> dict[Picture, str]:
        """Remember every picture's descriptors, and return why the rest have none."""
        if len(self._remembered) > _REMEMBERED + len(cases):
            self._remembered.clear()
        pictures = (picture for case in cases for picture in marked_pictures(case))
        wanted = [picture for picture in dict.fromkeys(pictures) if picture not in self._remembered]
        refused = {}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            work = [pool.submit(self._describe, picture, cases.pixels) for picture in wanted]
            for done, (picture, future) in enumerate(zip(wanted, work, strict=True), 1):
                try:
                    self._remembered[picture] = future.result()
                except InputError as error:
                    refused[picture] = str(error)
                progress.update(done / len(wanted), f"Describing lesions: {done} of {len(wanted)}")
        return refused

    def _describe(self, picture: Picture, pixels: PixelStore) -> NDArray[np.float64]:
        source = "mask" if self._uses_mask(picture) else (picture.box or self._settings.box_slack)
        recipe = f"{_RECIPE} {picture.mask} {source} {picture.spacing_mm}"
        if cached := self._cache.get(picture.pixels, recipe):
            return cached["values"]
        mask, _ = self._contour(picture, pixels)
        values = np.concatenate(list(describe(pixels.get(picture.pixels), mask, picture.spacing_mm).values()))
        self._cache.put(picture.pixels, recipe, {"values": values})
        return values

    def _uses_mask(self, picture: Picture) -> bool:
        return bool(picture.mask) and self._settings.contours == "masks"

    def _contour(self, picture: Picture, pixels: PixelStore) -> tuple[Mask, Box | None]:
        """The mask to describe, and the box that it was found in, if it was."""
        box = picture.box
        if picture.mask and self._uses_mask(picture):
            return pixels.get(picture.mask).astype(bool, copy=False), None
        if box is None:
            # Seeded by the image, so a lesion has the same box in every fold, run and explanation.
            rng = np.random.default_rng(int(picture.pixels[:16], 16))
            box = loose_box(pixels.get(str(picture.mask)), self._settings.box_slack, rng)
        return segment(pixels.get(picture.pixels), box), box


def _by_modality(case: Case, modalities: Sequence[str]) -> dict[str, list[Picture]]:
    """A picture that names no modality is of a run's only one; a run that names none takes any."""
    found: dict[str, list[Picture]] = {}
    pictures = marked_pictures(case)
    for picture in pictures:
        unnamed = len(modalities) == 1 and not (picture.modality and modalities[0])
        modality = modalities[0] if unnamed else picture.modality
        if modality in modalities:
            found.setdefault(modality, []).append(picture)
    if pictures and modalities and not found:
        raise InputError(
            f"{case.key} is of the modality {pictures[0].modality or 'unnamed'}, but the run learned from "
            f"{' and '.join(name or 'unnamed' for name in modalities)}. Name it in a manifest."
        )
    return found
