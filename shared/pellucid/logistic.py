"""Multinomial logistic regression with a ridge penalty.

A run fits hundreds of these. scikit-learn's takes longer to load, and to check its input, than to solve.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def fit_logistic(design: NDArray[Any], counts: Floats, penalty: float, start: Floats | None = None) -> Floats:
    """(columns, classes) weights. The last column of `design` holds ones, and is not penalised.

    `counts` has each row's cases of each class. `penalty` is 1 / C in scikit-learn's multinomial objective.
    """
    from scipy.optimize import minimize  # pages need only `log_softmax`

    start = np.zeros((design.shape[1], counts.shape[1])) if start is None else start
    ridge = np.append(np.full(design.shape[1] - 1, penalty), 0)[:, None]
    sizes = counts.sum(axis=1, keepdims=True)
    # With uncorrelated columns the Hessian is nearly diagonal, so scaling by it saves most iterations.
    likely = np.exp(log_softmax(design @ start))
    curvature = ((likely * (1 - likely)).mean(axis=1) + 1e-3) * sizes[:, 0]
    scale = 1 / np.sqrt((curvature @ design**2)[:, None] + ridge)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape) * scale
        # Memory sets the pace: a few matrix-vector products beat one narrow matrix product.
        columns = weights.T.astype(design.dtype, order="C")
        logs = log_softmax(np.array([design @ each for each in columns], float).T)
        errors = (np.exp(logs) * sizes - counts).T.astype(design.dtype, order="C")
        slope = np.array([each @ design for each in errors]).T + ridge * weights
        return (ridge * weights**2).sum() / 2 - (logs * counts).sum(), (slope * scale).ravel()

    options = {"maxiter": 200, "ftol": 1e-6, "gtol": 1e-4, "maxcor": 5}
    found = minimize(objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape) * scale
