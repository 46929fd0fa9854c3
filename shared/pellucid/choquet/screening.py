"""Cutting a wide table down to as many criteria as a capacity can weigh."""

from collections.abc import Sequence

import numpy as np

from pellucid.choquet.degrees import CrossFitted


def screen(fitted: CrossFitted, pools: Sequence[Sequence[int]], total: int, per_pool: int) -> list[int]:
    """Take criteria one by one for their information, discounted by their likeness to those taken.

    Without the discount, a radiomics table would fill every place with copies of its best feature.
    Each pool's best criterion goes first, unless there are too many pools for that.
    """
    candidates = np.concatenate(pools)
    if len(candidates) <= total and max(map(len, pools)) <= per_pool:
        return sorted(candidates.tolist())
    pool_of = np.repeat(np.arange(len(pools)), [len(pool) for pool in pools])
    degrees = fitted.degrees[candidates]
    profiles = (degrees - degrees.mean(axis=-1, keepdims=True)).reshape(len(candidates), -1)
    profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-12)
    information = fitted.information[candidates]

    likeness = np.zeros(len(candidates))
    free = np.ones(len(candidates), bool)
    taken = np.zeros(len(pools), int)
    while taken.sum() < total and (open_ := free & (taken[pool_of] < per_pool)).any():
        if 2 * len(pools) <= total and not taken.all():
            open_ &= taken[pool_of] == 0
        merit = np.minimum(information, information * (1 - likeness))
        best = np.where(open_, merit, -np.inf).argmax()
        free[best] = False
        taken[pool_of[best]] += 1
        likeness = np.maximum(likeness, (profiles @ profiles[best]) ** 2)
    return sorted(candidates[~free].tolist())
