"""Running a frozen network fast: folded batch norms, channels-last, and 16-bit products where native."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from timm.layers import BatchNormAct2d, Conv2dSame
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from pellucid.errors import LimitError
from pellucid.vision.backbone import Backbone


def compute_dtype(device: str, precision: str) -> torch.dtype:
    """With `auto` precision, the narrowest type that the device multiplies natively."""
    if precision != "auto":
        return torch.float32
    if device.startswith("cuda"):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return (
        torch.bfloat16 if device == "cpu" and torch.cpu.get_capabilities().get("amx_bf16") else torch.float32
    )


@contextmanager
def computing(device: str, dtype: torch.dtype = torch.float32) -> Iterator[None]:
    """Mixed precision, and a message that a user can act on when the GPU is full."""
    # Not a disabled autocast: while any is open, inner ones keep stale 16-bit copies of the weights.
    mixed = nullcontext() if dtype == torch.float32 else torch.autocast(torch.device(device).type, dtype)
    try:
        with mixed:
            yield
    except torch.OutOfMemoryError as error:
        raise LimitError(
            "The GPU ran out of memory. Lower batch_size or image_size, or choose a smaller backbone."
        ) from error


def as_images(tiles: NDArray[np.uint8], device: str) -> Tensor:
    """(n, size, size, 3) bytes to (n, 3, size, size) in 0..1, channels last, converted on the device."""
    return torch.from_numpy(np.require(tiles, requirements="CW")).to(device).permute(0, 3, 1, 2) / 255


def for_inference(backbone: Backbone, device: str, dtype: torch.dtype) -> Backbone:
    """A copy that computes the same maps sooner, and cannot be trained."""
    fast = _folded(backbone).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for module in fast.modules():
        if type(module) in (nn.Conv2d, Conv2dSame, nn.Linear):
            module.to(dtype)  # autocast would otherwise convert frozen weights on every call
    return fast


def _folded(backbone: Backbone) -> Backbone:
    """Merge each batch norm into the convolution before it, where nothing else reads that convolution."""
    copied = copy.deepcopy(backbone)
    for convolution, name, norm in _foldable(copied):
        weight, bias = fuse_conv_bn_weights(
            convolution.weight,
            convolution.bias,
            norm.running_mean,
            norm.running_var,
            norm.eps,
            norm.weight,
            norm.bias,
        )
        convolution.weight, convolution.bias = weight, bias
        copied.set_submodule(name, norm.act if isinstance(norm, BatchNormAct2d) else nn.Identity())
    return copied.requires_grad_(False)


def _foldable(backbone: Backbone) -> list[tuple[Any, str, Any]]:
    """Read the pairs off the autograd graph of one pass, which works for any architecture."""
    norms = {m: name for name, m in backbone.named_modules() if type(m) in (nn.BatchNorm2d, BatchNormAct2d)}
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
        for node, _ in waiting.pop().next_functions:  # type: ignore[union-attr]
            if node is not None and node not in readers:
                waiting.append(node)
            readers[node] = readers.get(node, 0) + 1
    calls = [*made_by.values(), *(norm for _, norm in fed)]
    return [
        (made_by[node], norms[norm], norm)
        for node, norm in fed
        if node in made_by and readers.get(node) == calls.count(made_by[node]) == calls.count(norm) == 1
    ]


class Runner:
    """A frozen backbone on a device, from tiles to maps."""

    def __init__(self, backbone: Backbone, device: str, precision: str) -> None:
        self.device = device
        self.dtype = compute_dtype(device, precision)
        # A CPU is fastest while a batch's activations stay in its cache, and a GPU when it is full.
        pixels = (4 if device == "cpu" else 64) * 224**2
        self.batch_size = max(1, min(64, pixels // backbone.architecture.size**2))
        # In 16 bits, a CPU's matrix products round differently by batch size. Its convolutions do not.
        dense = any(isinstance(module, nn.Linear) for module in backbone.modules())
        if device == "cpu" and self.dtype != torch.float32 and dense:
            self.batch_size = 1
        with computing(device):
            self.network = for_inference(backbone, device, self.dtype)

    def __call__(
        self, tiles: NDArray[np.uint8], change: Callable[[Tensor], Tensor] | None = None
    ) -> NDArray[np.float16]:
        """`change` edits the images on the device first, as augmentation does."""
        with torch.inference_mode(), computing(self.device):
            images = as_images(tiles, self.device)
            images = change(images) if change else images
            if self.device != "cpu":  # a GPU picks kernels by shape, and a case must not depend on its batch
                images = images[torch.arange(max(len(tiles), self.batch_size)) % len(tiles)]
            with computing(self.device, self.dtype):
                return as_halves(self.network(images)[: len(tiles)])


def as_halves(values: Tensor) -> NDArray[np.float16]:
    limit = torch.finfo(torch.float16).max
    return values.half().clamp_(-limit, limit).contiguous().cpu().numpy()
