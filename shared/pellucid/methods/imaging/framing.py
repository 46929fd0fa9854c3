"""Which image of a case a network sees, and at what scale."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from statistics import median

from pellucid.cases import Box, Case, CaseSet, Picture
from pellucid.errors import InputError
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.vision.colour import Normalisation
from pellucid.vision.geometry import tile_boxes

_SCALE_TOLERANCE = 1.25


@dataclass(frozen=True)
class Framing:
    """The fields are those of `ImageSettings`."""

    size: int
    normalisation: Normalisation
    tile_size: int
    microns_per_pixel: float | None
    image_microns_per_pixel: float | None
    modality: str | None

    @classmethod
    def from_settings(cls, settings: ImageSettings, size: int) -> "Framing":
        return cls(size, **{field.name: getattr(settings, field.name) for field in fields(cls)[1:]})

    def continued(self, settings: ImageSettings) -> "Framing":
        """A later run keeps the size and colours that the network learned, and its scale unless given one."""
        return replace(
            Framing.from_settings(settings, self.size),
            normalisation=self.normalisation,
            microns_per_pixel=settings.microns_per_pixel or self.microns_per_pixel,
        )

    def picture(self, case: Case) -> Picture:
        return chosen_picture(case, self.modality)

    def boxes(self, case: Case) -> list[Box]:
        """Its tiles, blank ones included."""
        picture = self.picture(case)
        return tile_boxes(picture.height, picture.width, self.side(picture))

    def side(self, picture: Picture) -> int | None:
        """A tile's side in the image's pixels, or None where the image is seen whole."""
        if self.microns_per_pixel is None:
            return self.tile_size if max(picture.height, picture.width) > self.tile_size else None
        if (microns := self._microns(picture)) is None:
            raise InputError(
                "The image has no pixel size, which this scale needs. Set image_microns_per_pixel."
            )
        return max(1, round(self.size * self.microns_per_pixel / microns))

    def left_out(self, cases: CaseSet) -> dict[str, str]:
        reasons = {}
        for case in cases:
            try:
                self.boxes(case)
            except InputError as error:
                reasons[case.key] = str(error)
        return reasons

    def scale(self, case: Case) -> float | None:
        """µm per pixel of the network's input, where the image's pixel size is known."""
        picture = self.picture(case)
        if (microns := self._microns(picture)) is None:
            return None
        return microns * (self.side(picture) or (picture.height * picture.width) ** 0.5) / self.size

    def scales(self, cases: CaseSet) -> list[float]:
        """The smallest, median and largest scale, or nothing where none is known."""
        known = [scale for case in cases if (scale := self.scale(case))]
        return [min(known), median(known), max(known)] if known else []

    def _microns(self, picture: Picture) -> float | None:
        return picture.spacing_mm * 1000 if picture.spacing_mm else self.image_microns_per_pixel


def chosen_picture(case: Case, modality: str | None) -> Picture:
    for picture in case.pictures:
        if modality in (None, picture.modality):
            return picture
    raise InputError(f"The case has no {modality + ' ' if modality else ''}image. Add one.")


def mixed_scales(scales: Sequence[float]) -> str | None:
    """A warning if a data set's images reached the network at clearly different scales."""
    if not scales or scales[-1] <= scales[0] * _SCALE_TOLERANCE**2:
        return None
    return (
        f"The network saw these images at {scales[0]:.3g} to {scales[-1]:.3g} µm per pixel. If the "
        "scale differs between classes, it can learn that. Set microns_per_pixel to even this out."
    )


def scale_mismatch(scale: float | None, trained: Sequence[float]) -> str | None:
    """A warning if `scale` lies well outside the scales that a model was trained at."""
    if not scale or not trained or trained[0] / _SCALE_TOLERANCE <= scale <= trained[-1] * _SCALE_TOLERANCE:
        return None
    return (
        f"The network saw {scale:.3g} µm per pixel here, but was trained at about {trained[1]:.3g}. "
        "Results may not hold at another magnification. Train with microns_per_pixel set to even this out."
    )
