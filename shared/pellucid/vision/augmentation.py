"""Random changes to training images, a batch at a time on the batch's device."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from skimage.color import hed_from_rgb, rgb_from_hed
from torch import Tensor
from torch.nn import functional

DRAWS = 7
"""Random numbers that one image's changes take."""


@dataclass(frozen=True)
class Augmentation:
    """Each amount is the largest change in either direction."""

    flip: bool = False  # left to right
    rotation: float = 0.0  # degrees
    zoom: float = 0.0
    brightness: float = 0.0
    stain_jitter: float = 0.0  # of the amounts of haematoxylin and eosin (Tellez et al. 2018)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def apply(self, images: Tensor, draws: NDArray[np.float64]) -> Tensor:
        """Change (n, 3, size, size) images in 0..1, each by its own row of (n, DRAWS) numbers in -1..1.

        The caller draws them, so that an image's changes depend on neither its batch nor the device.
        A row of zeros changes nothing.
        """
        given = images
        flip, angle, zoom, brightness, *stains = torch.tensor(
            draws, dtype=torch.float32, device=images.device
        ).T
        if self.flip:
            images = torch.where(flip.view(-1, 1, 1, 1) < 0, images.flip(3), images)
        if self.rotation or self.zoom:
            images = _warp(images, torch.deg2rad(angle * self.rotation), 1 + zoom * self.zoom)
        if self.stain_jitter:
            images = _restain(images, 1 + torch.stack(stains, dim=1) * self.stain_jitter)
        if self.brightness:
            images = images * (1 + brightness * self.brightness).view(-1, 1, 1, 1)
        untouched = torch.from_numpy(~draws.any(axis=1)).to(images.device).view(-1, 1, 1, 1)
        return torch.where(untouched, given, images.clamp(0, 1)).contiguous(memory_format=torch.channels_last)


def _warp(images: Tensor, angle: Tensor, scale: Tensor) -> Tensor:
    cos, sin, zero = angle.cos() / scale, angle.sin() / scale, torch.zeros_like(angle)
    matrices = torch.stack([cos, -sin, zero, sin, cos, zero], dim=1).view(-1, 2, 3)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)


def _restain(images: Tensor, amounts: Tensor) -> Tensor:
    """Optical densities add, so scaling each stain is one 3 × 3 matrix on the logarithm."""
    to_stains, to_colours = images.new_tensor(hed_from_rgb), images.new_tensor(rgb_from_hed)
    mixing = to_stains * amounts[:, None, :] @ to_colours
    return torch.einsum("nchw,ncd->ndhw", images.clamp_min(1 / 255).log(), mixing).exp()
