"""The random texture from which synthetic pictures are drawn."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Field = NDArray[np.float32]


def smooth_noise(rng: np.random.Generator, size: int, grain: float, stretch: float = 1.0) -> Field:
    """A square of about unit variance, with blobs `grain` pixels tall and `stretch` times as wide."""
    coarse = rng.standard_normal((int(size / grain) + 2, int(size / grain / stretch) + 2), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC)) * 1.2


def step(values: Field, softness: float) -> Field:
    """A ramp from 0 to 1 across zero, `softness` wide."""
    return np.clip(values / softness + 0.5, 0, 1)
