"""A backbone split before its last block, so that the frozen trunk runs once and only the tail trains."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from pellucid.errors import InputError
from pellucid.vision.backbone import Backbone
from pellucid.vision.stages import finishing_order, read_layers, stage_ends


class Trunk(Backbone):
    """Gives all that the tail needs of an image as one vector: the lower layers' maps, then its input.

    The last block is the last stage: VGG's block 5, ResNet's layer4, MobileNet's last two blocks.
    """

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone.model, backbone.architecture)
        self.to(backbone.mean.device)
        order = [name for name, _ in _one_pass(backbone)]
        ends = [name for name in stage_ends(self.model)[:-1] if name in order and name != self.layers[-1]]
        if not ends:
            raise InputError(
                f"{self.architecture.name} has no last block to train apart. Set training to frozen or full."
            )
        self.start = ends[-1]
        self.lower = [name for name in self.layers if name in order[: order.index(self.start) + 1]]

    def forward(self, images: Tensor) -> Tensor:
        readers = dict.fromkeys(self.lower, self.on_grid) | {self.start: lambda features: features}
        *maps, features = read_layers(self.model, self.standardised(images), readers)
        maps += [self.on_grid(features)] if self.start in self.lower else []
        lower = [torch.cat(maps, dim=3).flatten(1)] if maps else []
        return torch.cat([*lower, features.movedim(1, -1).flatten(1)], dim=1)  # channels last, for a CNN


class Tail(nn.Module):
    """From a trunk's vectors to the backbone's maps. It takes over the backbone that it is given.

    The model's own forward method still runs, so any architecture works, but each module of the trunk
    only returns a recorded output, and the trunk's last returns the input.
    """

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        trunk = Trunk(backbone)
        self.backbone = backbone
        self._upper = [name for name in backbone.layers if name not in trunk.lower]
        sample = trunk(backbone.blank())
        self._input = self._bypass(trunk.start)
        self._shape = self._input.movedim(1, -1).shape[1:]
        weights = list(backbone.requires_grad_().parameters())
        with torch.enable_grad():
            gradients = torch.autograd.grad(self(sample).sum(), weights, allow_unused=True)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.requires_grad_(gradient is not None)

    def forward(self, vectors: Tensor) -> Tensor:
        backbone, size = self.backbone, self._shape.numel()
        self._input = vectors[:, -size:].clone().unflatten(1, self._shape).movedim(-1, 1)
        maps = read_layers(backbone.model, backbone.blank(), dict.fromkeys(self._upper, backbone.on_grid))
        if vectors.shape[1] > size:
            maps.insert(0, vectors[:, :-size].unflatten(1, (*backbone.architecture.grid, -1)))
        return torch.cat(maps, dim=3)

    def _bypass(self, start: str) -> Tensor:
        model = self.backbone.model
        finished = _one_pass(self.backbone)
        cut = [name for name, _ in finished].index(start) + 1
        above = {name for name, _ in finished[cut:]}
        below = {name: output for name, output in finished[:cut] if name not in above}
        for name, output in below.items():
            if name.rpartition(".")[0] not in below:
                model.get_submodule(name).forward = partial(_recorded, output)
        model.get_submodule(start).forward = lambda *_, **__: self._input
        return below[start]


def _recorded(output: Any, *_: Any, **__: Any) -> Any:
    return output


@torch.no_grad()
def _one_pass(backbone: Backbone) -> list[tuple[str, Any]]:
    return finishing_order(backbone.model, lambda: backbone(backbone.blank()))
