"""Running a frozen network fast: in small batches, and in 16 bits where that is native."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pellucid.errors import LimitError
from pellucid.vision.backbone import Backbone
from pellucid.vision.folding import for_inference


def compute_dtype(device: str, precision: str) -> torch.dtype:
    """With `auto` precision, the narrowest type that the device multiplies natively."""
    if precision != "auto":
        return torch.float32
    if device.startswith("cuda"):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = device == "cpu" and any(map(torch.cpu.get_capabilities().get, ("amx_bf16", "avx512_bf16")))
    return torch.bfloat16 if native else torch.float32


def training_dtype(network: nn.Module, device: str, precision: str) -> torch.dtype:
    """A CPU finds the gradients of depthwise convolutions more slowly in 16 bits than in 32."""
    depthwise = any(isinstance(module, nn.Conv2d) and module.groups > 1 for module in network.modules())
    return torch.float32 if device == "cpu" and depthwise else compute_dtype(device, precision)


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
    return torch.from_numpy(np.require(tiles, requirements=["C", "W"])).to(device).permute(0, 3, 1, 2) / 255


class Runner:
    """A frozen backbone on a device, from tiles to maps."""

    def __init__(self, backbone: Backbone, device: str, precision: str) -> None:
        self.device = device
        self.dtype = compute_dtype(device, precision)
        # A CPU is fastest while a batch's activations stay in its cache, and a GPU when it is full.
        pixels = (8 if device == "cpu" else 64) * 224**2
        self.batch_size = max(1, min(64, pixels // backbone.architecture.size**2))
        dense = any(isinstance(module, nn.Linear) for module in backbone.modules())
        if device == "cpu" and self.dtype != torch.float32 and dense:
            # AMX's matrix products round differently by batch size. Its convolutions do not.
            self.batch_size = 1 if torch.cpu.get_capabilities().get("amx_bf16") else -(-self.batch_size // 2)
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
