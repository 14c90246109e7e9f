"""Where each runtime computes, and with how many threads."""

import ctypes
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any

import ctranslate2
import onnxruntime

from plotreel.errors import BadInput, Refused
from plotreel.runtime.logs import log
from plotreel.runtime.settings import settings

CUBLAS = "libcublas.so.12"


def cpu_because(obstacle: str) -> str:
    """Where the GPU cannot be used, "auto" takes the CPU and says why, and "cuda" stops."""
    if settings().device == "cuda":
        raise Refused(f"PLOTREEL_DEVICE is cuda, but {obstacle}. Unset it to use the CPU.", "NO_GPU")
    log.warning(f"Using the CPU, since {obstacle}")
    return "cpu"


@cache
def wants_cuda() -> bool:
    """Answered without importing torch, which a machine with no GPU never needs for inference."""
    if settings().device == "cpu":
        return False
    found: bool = ctranslate2.get_cuda_device_count() > 0
    if settings().device == "cuda" and not found:
        cpu_because("no GPU was found, or its driver is not on the library path")
    return found


@cache
def _torch_gpu() -> str:
    import torch

    try:
        # A card that torch has no code for counts as available, and fails only when it is used.
        (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).sum().item()
    except (RuntimeError, AssertionError) as error:
        return cpu_because(f"torch {torch.__version__} cannot use the GPU ({str(error).splitlines()[0][:200]})")
    return "cuda"


def torch_device() -> str:
    import torch

    torch.set_num_threads(settings().threads)
    return _torch_gpu() if wants_cuda() else "cpu"


@cache
def _ctranslate2_gpu() -> str:
    """Its wheels need CUDA 12's cuBLAS, whichever version torch brought."""
    packaged = Path(sysconfig.get_path("platlib"), "nvidia/cublas/lib", CUBLAS)
    try:
        ctypes.CDLL(str(packaged) if packaged.exists() else CUBLAS)
    except OSError:
        return cpu_because(f"CTranslate2 finds no {CUBLAS}, which the extra gpu installs")
    return "cuda"


def ctranslate2_options(precision: str) -> dict[str, Any]:
    device = _ctranslate2_gpu() if wants_cuda() else "cpu"
    # Some cards have no int8.
    is_supported = precision in ctranslate2.get_supported_compute_types(device)
    return {"device": device, "compute_type": precision if is_supported else "auto"}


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

    if torch_device() == "cuda":
        # By default it also says yes for cards that only emulate it.
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
