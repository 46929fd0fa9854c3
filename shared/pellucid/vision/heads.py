"""What turns feature maps into class scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Head(nn.Module):
    """Standardises each channel, averages over the image, and scores it with `members` linear models.

    Each member learns from its own split of the patients, and their mean decides. The Standard CNN's
    head is `dense`: it flattens the map, and has two hidden layers.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, channels: int, classes: int, members: int = 1, dense_positions: int = 0) -> None:
        super().__init__()
        self.shape = channels, classes, members, dense_positions
        self.classes, self.dense = classes, bool(dense_positions)
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.hidden = nn.Sequential()
        width = channels * max(1, dense_positions)
        for units in (512, 256) if self.dense else ():
            self.hidden.extend([nn.Linear(width, units), nn.ReLU(), nn.Dropout(0.5)])
            width = units
        self.output = nn.Linear(width, members * classes)
        self.eval()

    def forward(self, vectors: Tensor) -> Tensor:
        """(cases, members, classes) logits of pooled vectors. Each set of classes sums to 0."""
        return self._logits(vectors if self.dense else self.standardised(vectors))

    def pool(self, maps: Tensor) -> Tensor:
        """One vector for each tile. A case's vector is the mean of its tiles'."""
        return maps.flatten(1).float() if self.dense else maps.float().mean(dim=(1, 2))

    def standardised(self, features: Tensor) -> Tensor:
        return (features.float() - self.centre) / self.spread

    def above(self, standardised_maps: Tensor) -> Tensor:
        """One case's logits from its standardised maps, which are the layer that Grad-CAM reads."""
        return self._logits(self.pool(standardised_maps).mean(dim=0, keepdim=True))[0].mean(dim=0)

    def standardise_by(self, centre: Tensor, spread: Tensor) -> None:
        """A channel that hardly varies in training is not magnified without bound."""
        self.centre.copy_(centre)
        self.spread.copy_(spread.clamp_min(0.02 * float(spread.median()) + 1e-8))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    @classmethod
    def restore(cls, shape: Sequence[int], arrays: Mapping[str, NDArray[Any]]) -> "Head":
        with torch.device("meta"):
            head = cls(*shape)
        head.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, assign=True)
        return head.requires_grad_(False)

    def _logits(self, vectors: Tensor) -> Tensor:
        logits = self.output(self.hidden(vectors)).unflatten(1, (-1, self.classes))
        return logits - logits.mean(dim=2, keepdim=True)
