"""Cutting any network at one of its layers, without knowing its forward method."""

import contextlib
from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from pellucid.errors import InputError

LAST, EARLIER = "last", "earlier"


class _ReachedError(Exception):
    pass


def stage_ends(model: Any) -> list[str]:
    """The layers that end each stage but the last: for a convolutional network, one per resolution."""
    names = [stage["module"] for stage in getattr(model, "feature_info", [])]
    pooling_only = names and isinstance(model.get_submodule(names[-1]), nn.MaxPool2d)  # as VGG's last is
    return names[: -2 if pooling_only else -1]


def resolve_layer(model: Any, layer: str) -> str:
    """A module's name, or LAST."""
    if layer == LAST:
        return layer
    ends = stage_ends(model)
    if layer == EARLIER and ends:
        return ends[-1]
    if layer not in dict(model.named_modules()):
        raise InputError(f"The backbone has no layer {layer!r}. Choose one of {', '.join([*ends, LAST])}.")
    return layer


def run_to(model: Any, layer: str, images: Tensor) -> Tensor:
    """The output of a layer. Nothing after it runs."""
    if layer == LAST:
        return model.forward_features(images)
    reached: list[Tensor] = []

    def stop(_: nn.Module, __: Any, output: Tensor) -> None:
        reached.append(output)
        raise _ReachedError

    with model.get_submodule(layer).register_forward_hook(stop), contextlib.suppress(_ReachedError):
        model.forward_features(images)
    if not reached:
        raise InputError(f"The layer {layer!r} gives no feature map. Choose another, such as {LAST}.")
    return reached[0]


def finishing_order(model: nn.Module, run: Callable[[], object]) -> list[tuple[str, Any]]:
    """Each module's name and output, as they finish during `run`."""
    finished: list[tuple[str, Any]] = []
    with contextlib.ExitStack() as hooks:
        for name, module in model.named_modules():
            hooks.enter_context(
                module.register_forward_hook(lambda _, __, y, name=name: finished.append((name, y)))
            )
        run()
    return finished
