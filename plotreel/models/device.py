"""Where each runtime computes, and with how many threads."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import ctranslate2
import onnxruntime

from plotreel.errors import BadInput, Refused
from plotreel.runtime.settings import settings


@cache
def wants_cuda() -> bool:
    """Answered without importing torch, which a machine with no GPU never needs for inference."""
    if settings().device == "cpu":
        return False
    found: bool = ctranslate2.get_cuda_device_count() > 0
    if settings().device == "cuda" and not found:
        raise Refused("PLOTREEL_DEVICE is cuda, but no GPU was found. Unset it to use the CPU.", "NO_GPU")
    return found


def torch_device() -> str:
    import torch

    torch.set_num_threads(settings().threads)
    return "cuda" if wants_cuda() and torch.cuda.is_available() else "cpu"


def ctranslate2_device() -> str:
    if not wants_cuda():
        return "cpu"
    try:
        # Its wheels need CUDA 12, whichever version torch brought.
        ctypes.CDLL("libcublas.so.12")
    except OSError:
        return "cpu"
    return "cuda"


def on_gpu() -> bool:
    return wants_cuda() and torch_device() == "cuda"


def precision_named(name: str) -> str:
    if name not in ("", "int8", "float32"):
        raise BadInput(f"The precision must be int8 or float32, not {name!r}.")
    return name or "int8"


def onnx_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings().threads
    # It would keep a plan for every shape of input that it has met.
    options.enable_mem_pattern = False
    # Threads that spin for work take the cores from other runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # That fusion is slower than the two steps that it replaces.
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def fast_dtype() -> Any:
    """bfloat16 where the hardware has it, for work that need not match fp32."""
    import torch

    native = (
        torch.cuda.is_bf16_supported() if torch_device() == "cuda" else torch.cpu.get_capabilities().get("avx512_bf16")
    )
    return torch.bfloat16 if native else torch.float32
