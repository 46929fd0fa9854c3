"""Reading any network at some of its layers, without knowing its forward method."""

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor, nn

from pellucid.errors import InputError

LAST, EARLIER, STAGES = "last", "earlier", "stages"
_MOST_STAGES = 5


class _ReachedError(Exception):
    pass


def stage_ends(model: Any) -> list[str]:
    """The layers that end each stage: one per resolution, or for a transformer one per block."""
    names = [stage["module"] for stage in getattr(model, "feature_info", [])]
    pooling_only = names and isinstance(model.get_submodule(names[-1]), nn.MaxPool2d)  # as VGG's last is
    return names[:-1] if pooling_only else names


def resolve_layers(model: Any, layer: str) -> list[str]:
    """The names of the modules that a `layer` setting stands for, in order. LAST stands for itself."""
    ends = stage_ends(model)
    if layer == LAST:
        return [LAST]
    if layer == EARLIER and len(ends) > 1:
        return [ends[-2]]
    if layer == STAGES and len(ends) > _MOST_STAGES:
        return [share[-1] for share in np.array_split(np.array(ends, object), _MOST_STAGES - 1)]
    if layer == STAGES and ends:
        return ends
    if layer not in dict(model.named_modules()):
        raise InputError(f"The backbone has no layer {layer!r}. Choose one of {', '.join([*ends, LAST])}.")
    return [layer]


def read_layers(
    model: Any, images: Tensor, readers: Mapping[str, Callable[[Tensor], Tensor]]
) -> list[Tensor]:
    """Hand each named layer's output to its reader, before anything can change it in place.

    Nothing runs after the last of them.
    """
    if LAST in readers:
        return [readers[LAST](model.forward_features(images))]
    read: dict[str, Tensor] = {}

    def reach(name: str, _: nn.Module, __: Any, output: Any) -> None:
        if isinstance(output, Tensor):
            read[name] = readers[name](output)
        if len(read) == len(readers):
            raise _ReachedError

    with contextlib.ExitStack() as hooks, contextlib.suppress(_ReachedError):
        for name in readers:
            hooks.enter_context(model.get_submodule(name).register_forward_hook(partial(reach, name)))
        model.forward_features(images)
    for name in readers.keys() - read.keys():
        raise InputError(f"The layer {name!r} gives no feature map. Set layer to another, such as {LAST}.")
    return [read[name] for name in readers]


def finishing_order(model: nn.Module, run: Callable[[], object]) -> list[tuple[str, Any]]:
    """Each module's name and output, as they finish during `run`."""
    finished: list[tuple[str, Any]] = []

    def finish(name: str, _: nn.Module, __: Any, output: Any) -> None:
        finished.append((name, output))

    with contextlib.ExitStack() as hooks:
        for name, module in model.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(finish, name)))
        run()
    return finished
