"""A model in this process, on llama.cpp."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import xllamacpp

from plotreel.errors import BadInput
from plotreel.models.device import cpu_because, wants_cuda
from plotreel.models.hub import announce
from plotreel.runtime.settings import settings

from .question import Question, text_in
from .waiting import Take, parts_from

CONTEXT_TOKENS = 4096
# It can be stopped only between batches.
BATCH_TOKENS = 128
PROMPT_CACHE_MIB = 256
# A token is never drawn if it is this much less likely than the best.
MIN_P = 0.1


def _uses_gpu() -> bool:
    if settings().device == "cpu":
        return False
    kinds = xllamacpp.ggml_backend_dev_type
    if any(device["type"] == kinds.GGML_BACKEND_DEVICE_TYPE_GPU for device in xllamacpp.get_device_info()):
        return True
    if wants_cuda():
        cpu_because("the writer's xllamacpp is not a CUDA build, as docs/settings.md describes")
    return False


class LocalChat:
    def __init__(self, file: Path) -> None:
        if not file.is_file():
            raise BadInput(f"There is no file {file}.", "MODEL_UNAVAILABLE")
        params = xllamacpp.CommonParams()
        params.model.path, params.n_ctx, params.n_parallel = str(file), CONTEXT_TOKENS, 1
        params.n_batch = params.n_ubatch = BATCH_TOKENS
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings().threads
        params.cache_ram_mib, params.ui, params.warmup, params.verbosity = PROMPT_CACHE_MIB, False, False, -1
        # It rearranges the weights, so a mapped file would be in memory twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        # Only so are its sums the same however a prompt was batched, and a seed's story the same whatever came before.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_ENABLED
        params.cache_type_k = params.cache_type_v = xllamacpp.ggml_type.GGML_TYPE_Q8_0
        if not _uses_gpu():
            params.n_gpu_layers = 0
        # It insists on listening. It gets a socket in a private folder, which is gone before anything could use it.
        with tempfile.TemporaryDirectory(dir="/tmp") as folder, announce("Loading the writer"):
            params.hostnames = [f"{folder}/writer.sock"]
            try:
                self._server = xllamacpp.Server(params)
            except RuntimeError as error:
                raise BadInput(
                    f"llama.cpp cannot load {file}. Is it a whole GGUF file?", "MODEL_UNAVAILABLE"
                ) from error

    def answer(self, question: Question, hear: Callable[[str], object] = lambda _: None) -> str:
        answer = ""
        for part in parts_from(partial(self._ask, question)):
            hear(answer := answer + part)
        return answer

    def _ask(self, question: Question, take: Take) -> None:
        # With progress, it can be stopped while it reads.
        body = question.body() | {"min_p": MIN_P, "return_progress": True}
        body["chat_template_kwargs"] = {"enable_thinking": False}
        if question.grammar:
            body["grammar"] = question.grammar
        errors = []

        def take_chunk(chunk: dict[str, Any]) -> bool:
            if "choices" not in chunk:
                errors.append(chunk.get("error", chunk))
            return take(text_in(chunk))

        self._server.handle_chat_completions(body, take_chunk)
        if errors:
            raise BadInput(f"The writer could not answer: {errors[0].get('message')}", "WRITER")
