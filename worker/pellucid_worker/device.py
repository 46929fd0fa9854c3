"""Which device a worker computes on. `python -m pellucid_worker.device` tries it and prints it."""

import ctypes
import os


def choose_device(setting: str) -> str:
    if setting != "auto":
        return setting
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:  # no driver, which saves table jobs and cached runs the seconds that torch takes to load
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def describe_device(setting: str) -> str:
    import torch

    device = torch.device(choose_device(setting))
    if device.type == "cpu":
        return f"CPU, {os.cpu_count()} cores"
    torch.ones(1, device=device).add_(1).item()  # a visible GPU may still have no working driver
    return f"{device}, {torch.cuda.get_device_name(device)}" if device.type == "cuda" else str(device)


if __name__ == "__main__":
    from pellucid.config import Config

    print(describe_device(Config.load().device))
