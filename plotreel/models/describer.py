"""Prints what pictures show, as a JSON list: python -m plotreel.models.describer MODEL PICTURE...

It has its own process, so that a server does not keep torch and the model for work that it does once.
"""

import json
import sys
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from .device import fast_dtype, torch_device

QUESTION = "Give a brief alt text for this image."
MAX_TOKENS = 26


def describe(folder: str, files: list[str]) -> list[str]:
    processor = AutoProcessor.from_pretrained(folder, do_image_splitting=False, size={"longest_edge": 512})
    model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=fast_dtype())
    ask = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    prompts = [processor.apply_chat_template(ask, add_generation_prompt=True)] * len(files)
    inputs = processor(text=prompts, images=[[Image.open(file)] for file in files], return_tensors="pt")
    with torch.inference_mode():
        output = model.to(torch_device()).generate(
            **inputs.to(torch_device()), max_new_tokens=MAX_TOKENS, do_sample=False
        )
    return list(processor.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True))


if __name__ == "__main__":
    print(json.dumps(describe(sys.argv[1], sys.argv[2:])))
