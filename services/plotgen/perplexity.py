"""How fluent texts are to a language model."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from plotreel.errors import BadInput
from plotreel.models.device import fast_dtype, torch_device
from plotreel.models.hub import fetch
from plotreel.runtime import tasks
from plotreel.runtime.loading import load_once

MAX_TOKENS = 1024


@load_once
def _load(name: str, exact: bool) -> tuple[Any, Any]:
    disable_progress_bar()
    folder = fetch(name)
    try:
        model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32 if exact else fast_dtype())
    except (ValueError, KeyError, OSError) as error:
        raise BadInput(f"{name} is not a causal language model.", "MODEL_UNAVAILABLE") from error
    return model.to(torch_device()), AutoTokenizer.from_pretrained(folder)


def perplexity(prose: str, name: str, exact: bool) -> float:
    tasks.check()
    model, tokenizer = _load(name, exact)
    # Something must come first, or a text's first word goes unscored.
    tokens = tokenizer(f"\n{prose}", add_special_tokens=False).input_ids
    tokens = tokens[: min(MAX_TOKENS, model.config.max_position_embeddings)]
    if len(tokens) < 2:
        return 1.0
    read = torch.tensor([tokens], device=model.device)
    with torch.inference_mode():
        return float(model(read, labels=read, use_cache=False).loss.exp())
