"""Distance regularised level set evolution (Li, Xu, Gui and Fox 2010, IEEE TIP 19:3243).

    dφ/dt = µ div(d(|∇φ|) ∇φ) + δ(φ) (λ div(g ∇φ/|∇φ|) + F)

with the double-well potential. φ is positive inside. The paper's F is a constant times g, which only
grows or only shrinks the contour; here F is any field, so that region evidence can do both.
"""

import math

import numpy as np
from numba import njit

from pellucid.lesions.windows import Field

_TIME_STEP = 1.0
_REGULARISATION = 0.2  # stable while its product with the time step is under 1/4
_DELTA_WIDTH = 1.5


@njit(cache=True, nogil=True, fastmath=True)
def evolve(start: Field, edges: Field, force: Field, length_weight: float, steps: int) -> Field:
    """`edges` is g: near 0 on an edge and 1 away from one. The outermost pixels stay as they start."""
    phi = start.copy()
    height, width = phi.shape
    normal = np.zeros((2, height, width), np.float32)
    flux = np.zeros((2, height, width), np.float32)
    for _ in range(steps):
        for row in range(1, height - 1):
            for column in range(1, width - 1):
                down = (phi[row + 1, column] - phi[row - 1, column]) / 2
                across = (phi[row, column + 1] - phi[row, column - 1]) / 2
                slope = math.sqrt(down * down + across * across) + 1e-6
                normal[0, row, column] = edges[row, column] * down / slope
                normal[1, row, column] = edges[row, column] * across / slope
                # The Laplacian is split off and taken on five points, which keeps the scheme stable.
                excess = _diffusion_rate(slope) - 1
                flux[0, row, column] = excess * down
                flux[1, row, column] = excess * across
        before = phi.copy()
        for row in range(1, height - 1):
            for column in range(1, width - 1):
                level = before[row, column]
                around = before[row - 1, column] + before[row + 1, column]
                around += before[row, column - 1] + before[row, column + 1]
                change = _REGULARISATION * (_divergence(flux, row, column) + around - 4 * level)
                if abs(level) < _DELTA_WIDTH:
                    delta = (1 + math.cos(math.pi * level / _DELTA_WIDTH)) / (2 * _DELTA_WIDTH)
                    change += delta * (length_weight * _divergence(normal, row, column) + force[row, column])
                phi[row, column] = level + _TIME_STEP * change
    return phi


@njit(cache=True, inline="always", fastmath=True)
def _diffusion_rate(slope: float) -> float:
    """Draws slopes above 1/2 towards 1, and the rest towards 0."""
    if slope >= 1:
        return 1 - 1 / slope
    return 1.0 if slope < 1e-2 else math.sin(2 * math.pi * slope) / (2 * math.pi * slope)


@njit(cache=True, inline="always", fastmath=True)
def _divergence(field: Field, row: int, column: int) -> float:
    down = field[0, row + 1, column] - field[0, row - 1, column]
    return (down + field[1, row, column + 1] - field[1, row, column - 1]) / 2
