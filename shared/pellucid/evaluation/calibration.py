"""Temperature scaling (Guo et al. 2017): turns a method's scores into probabilities in the same order.

It has no intercept, on purpose. One could overturn the method's decision, and it would learn each training
fold's class balance, which mirrors the held-out fold's and so drags pooled AUC below one half.
"""

from dataclasses import dataclass

import numpy as np

from pellucid.evaluation.groups import Floats, Rows, groups_per_class
from pellucid.logistic import log_softmax

# Votes and leaf frequencies reach exactly 0, and networks get close. The floor says how much to believe that.
_FLOORS = (1e-9, 1e-4, 1e-2, 1e-1)
_LOG_SLOPES = (np.log(0.01), np.log(1000.0))


@dataclass(frozen=True)
class Temperature:
    slope: float
    floor: float

    def __call__(self, scores: Floats) -> Floats:
        return np.exp(log_softmax(self.slope * np.log(scores + self.floor)))


def fit_temperature(scores: Floats, labels: Rows, groups: Rows) -> Temperature:
    """Minimise the loss on scores that were predicted out of sample.

    Targets are softened as Platt does, but by the number of groups: no mistakes on ten patients is not
    certainty, however many images they have.
    """
    classes = scores.shape[1]
    doubt = 0.5 / (groups_per_class(labels, groups, classes).sum() + 1)
    targets = np.where(np.eye(classes, dtype=bool), 1 - doubt, doubt / (classes - 1))[labels]

    def fitted(floor: float) -> Temperature:
        logs = np.log(scores + floor)
        low, high = _LOG_SLOPES
        for _ in range(16):  # the loss is convex in the slope, so bisect on the sign of its derivative
            middle = (low + high) / 2
            rising = ((np.exp(log_softmax(np.exp(middle) * logs)) - targets) * logs).sum() > 0
            low, high = (low, middle) if rising else (middle, high)
        return Temperature(float(np.exp(low)), floor)

    def loss(candidate: Temperature) -> float:
        return -(log_softmax(candidate.slope * np.log(scores + candidate.floor)) * targets).sum()

    return min(map(fitted, _FLOORS), key=loss)
