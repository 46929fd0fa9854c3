"""A frozen network's convolutions, merged with the batch norms that follow them."""

import copy
from typing import Any

import torch
from timm.layers import BatchNormAct2d, Conv2dSame
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from pellucid.vision.backbone import Backbone


def for_inference(backbone: Backbone, device: str, dtype: torch.dtype) -> Backbone:
    """A copy that computes the same maps sooner, and cannot be trained."""
    fast = copy.deepcopy(backbone)
    for convolution, name, norm in _foldable(fast):
        statistics = norm.running_mean, norm.running_var, norm.eps
        convolution.weight, convolution.bias = fuse_conv_bn_weights(
            convolution.weight, convolution.bias, *statistics, norm.weight, norm.bias
        )
        fast.set_submodule(name, norm.act if isinstance(norm, BatchNormAct2d) else nn.Identity())
    fast.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for module in fast.modules():
        if type(module) in (nn.Conv2d, Conv2dSame, nn.Linear):
            module.to(dtype)  # autocast would otherwise convert frozen weights on every call
    return fast


def _foldable(backbone: Backbone) -> list[tuple[Any, str, Any]]:
    """Each convolution that only a batch norm reads, with that norm's name and the norm.

    They are read off the autograd graph of one pass, which works for any architecture.
    """
    names = {module: name for name, module in backbone.named_modules()}
    norms = [m for m in names if type(m) in (nn.BatchNorm2d, BatchNormAct2d)]
    if not norms:
        return []
    made_by: dict[Any, nn.Module] = {}
    fed: list[tuple[Any, nn.Module]] = []
    hooks = [
        norm.register_forward_pre_hook(lambda m, inputs: fed.append((inputs[0].grad_fn, m))) for norm in norms
    ]
    hooks += [
        module.register_forward_hook(lambda m, _, output: made_by.update({output.grad_fn: m}))
        for module in backbone.modules()
        if type(module) in (nn.Conv2d, Conv2dSame)
    ]
    with torch.inference_mode(False), torch.enable_grad():
        last = backbone(backbone.blank().requires_grad_()).grad_fn
    for hook in hooks:
        hook.remove()
    readers: dict[Any, int] = {last: 1}
    waiting = [last]
    while waiting:
        for node, _ in waiting.pop().next_functions:
            if node is not None and node not in readers:
                waiting.append(node)
            readers[node] = readers.get(node, 0) + 1
    calls = [*made_by.values(), *(norm for _, norm in fed)]
    return [
        (made_by[node], names[norm], norm)
        for node, norm in fed
        if node in made_by and readers.get(node) == calls.count(made_by[node]) == calls.count(norm) == 1
    ]
