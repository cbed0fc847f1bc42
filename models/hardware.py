"""The device and precision to compute with, chosen from the hardware."""

import platform

import torch


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_onednn(device: torch.device) -> bool:
    is_x86 = platform.machine().lower() in {"x86_64", "amd64"}
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only the native kind counts."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return has_onednn(device) and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
