"""The expected radius of a star-shaped contour along each ray, over all smooth closed contours.

This is dynamic programming in polar coordinates, with sums in place of maxima: where the image shows
no edge, the mean of all contours errs less than the single best one.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Grid = NDArray[np.float64]


@njit(cache=True, nogil=True, fastmath=True)
def expected_steps(scores: Grid, stiffness: Grid) -> Grid:
    """Mean step along each ray, with a contour weighing exp(its scores) times its `stiffness` factors.

    `scores` is (rays, steps). `stiffness[k]` is the factor for neighbouring rays k steps apart.
    """
    rays, steps = scores.shape
    own = np.empty_like(scores)
    for ray in range(rays):
        own[ray] = np.exp(scores[ray] - scores[ray].max())
    belief = own.copy()
    for direction in (1, -1):
        message = np.ones(steps)
        # A run-up of half a turn closes the loop: by then the message has forgotten its start.
        for position in range(-rays // 2, rays):
            ray = (direction * position) % rays
            if position >= 0:
                belief[ray] *= message
            message = _spread(message * own[ray], stiffness)
    return (belief * np.arange(steps)).sum(axis=1) / belief.sum(axis=1)


@njit(cache=True, fastmath=True)
def _spread(weights: Grid, stiffness: Grid) -> Grid:
    steps, reach = len(weights), len(stiffness) - 1
    total = weights.sum()
    spread = np.full(steps, 1e-30)
    for step in range(steps):
        for other in range(max(step - reach, 0), min(step + reach + 1, steps)):
            spread[step] += weights[other] / total * stiffness[abs(step - other)]
    return spread
