"""Saying what pictures show, with a vision-language model. Its answers are kept, so it is not kept loaded."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from torch.nn.utils.parametrize import register_parametrization

from plotreel.runtime import tasks

from .device import fast_dtype, torch_device
from .hub import fetch

QUESTION = "Describe this scene in one short sentence: who or what is there, doing what, and where."
MAX_TOKENS, AT_ONCE = 32, 4


class _InFloat32(torch.nn.Module):
    def forward(self, weights: torch.Tensor) -> torch.Tensor:
        return weights.float()


def _load(folder: Path) -> Any:
    """Most of its weights stay in 16 bits until they are used, so that it fits in memory beside the writer."""
    model: Any = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.bfloat16)
    if fast_dtype() == torch.float32:
        for module in list(model.modules()):
            for name, parameter in list(module.named_parameters(recurse=False)):
                if isinstance(module, torch.nn.Linear):
                    register_parametrization(module, name, _InFloat32(), unsafe=True)
                else:
                    parameter.data = parameter.float()
    return model.to(torch_device())


def describe(name: str, pictures: Sequence[Image.Image]) -> list[str]:
    transformers.utils.logging.disable_progress_bar()
    folder = fetch(name)
    processor = transformers.AutoProcessor.from_pretrained(folder, do_image_splitting=False)
    model = _load(folder)
    asked = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    prompt = processor.apply_chat_template(asked, add_generation_prompt=True)
    descriptions = []
    for batch in batched(pictures, AT_ONCE, strict=False):
        tasks.check()
        inputs = processor(text=[prompt] * len(batch), images=[[picture] for picture in batch], return_tensors="pt")
        with torch.inference_mode():
            written = model.generate(
                **inputs.to(model.device, fast_dtype()),
                max_new_tokens=MAX_TOKENS,
                do_sample=False,
                stop_strings=["."],
                tokenizer=processor.tokenizer,
            )
        descriptions += processor.batch_decode(written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return [description.strip() for description in descriptions]
