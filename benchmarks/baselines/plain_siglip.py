"""SigLIP 2 as its model card has it, in float32: the share of each file's queries whose photo comes first."""

import json
import sys
from itertools import batched
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from plotreel.models.hub import fetch

folder = fetch("google/siglip2-base-patch16-224")
model, processor = AutoModel.from_pretrained(folder).eval(), AutoProcessor.from_pretrained(folder)
photos = sorted(Path(sys.argv[1]).rglob("*.jpg"))
torch.set_grad_enabled(False)


def embedded(items, embed):
    return torch.nn.functional.normalize(
        torch.cat([embed(batch).pooler_output for batch in batched(items, 8, strict=False)])
    )


def see(paths):
    return model.vision_model(
        **processor(images=[Image.open(path).convert("RGB") for path in paths], return_tensors="pt")
    )


def read(texts):
    tokens = processor(
        text=[text.lower() for text in texts], padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )
    return model.text_model(input_ids=tokens["input_ids"])


pictures = embedded(photos, see)
for file in map(Path, sys.argv[2:]):
    queries = [json.loads(line) for line in file.read_text().splitlines()]
    best = (embedded([query["text"] for query in queries], read) @ pictures.T).argmax(1)
    right = sum(photos[at].stem == query["video"] for at, query in zip(best, queries, strict=True))
    print(json.dumps({"queries": file.name, "r_at_1": round(right / len(queries), 3)}), flush=True)
