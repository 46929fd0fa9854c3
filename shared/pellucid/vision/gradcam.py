"""Grad-CAM (Selvaraju et al. 2017) and Grad-CAM++ (Chattopadhay et al. 2018).

Both start from a layer's activations, so gradients flow only through what lies above it, and one
forward pass serves every score.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pellucid.vision.zoo import Variant

_EPSILON = 1e-6


def class_activation_maps(
    activations: NDArray[Any] | Tensor,
    above: Callable[[Tensor], Tensor],
    targets: Iterable[int] | None = None,
    variant: Variant = "grad-cam",
) -> NDArray[np.float32]:
    """One map for each target score of one image, of shape (targets, positions).

    `activations` is (..., channels), and `above` takes it to a vector of scores: class logits,
    lattice attributes or anything else differentiable. A map is relu(sum over channels of weight ×
    activation), unscaled. Grad-CAM's weight is the channel's mean gradient. The tiles of a large
    image count as one map.

    >>> class_activation_maps(np.array([[3.0, 0.0], [1.0, 2.0]]), lambda a: (a[:, :1] - a[:, 1:]).sum(0))
    array([[3., 0.]], dtype=float32)
    """
    with torch.inference_mode(False), torch.enable_grad():
        layer = torch.as_tensor(activations).detach().float().clone().requires_grad_()
        scores = above(layer)
        positions = layer.detach().flatten(0, -2)
        weights = []
        for target in range(len(scores)) if targets is None else targets:
            gradient = torch.autograd.grad(scores[target], layer, retain_graph=True)[0].flatten(0, -2)
            weights.append(gradient.mean(0) if variant == "grad-cam" else _second_order(gradient, positions))
    return (torch.stack(weights) @ positions.T).relu().cpu().numpy()


def _second_order(gradient: Tensor, positions: Tensor) -> Tensor:
    """Grad-CAM++'s weights (its eq. 19), which count positive gradients only."""
    squared = gradient.square()
    share = squared / (2 * squared + positions.sum(0) * squared * gradient + _EPSILON)
    return (share * gradient.relu()).nan_to_num(0, 0, 0).sum(0)
