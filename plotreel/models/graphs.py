"""Each kind of encoder as a torch module: run as it is on a GPU, and exported for the CPU."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from .probes import PROBES

# Under a third of the patches that OWL-ViT was trained on, which is enough for a picture's main subject.
BOXES_SIZE, NAME_TOKENS = (512, 352), 6


class Graph(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, call: Callable[..., Tensor]) -> None:
        super().__init__()
        self.model, self.call = model.float().eval(), call

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.call(*inputs)


class ScaledByToken(torch.nn.Module):
    """The same linear layer. In int8 all tokens share one scale, which a few huge ones would take for themselves."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, tokens: Tensor) -> Tensor:
        # GELU goes no lower than minus this.
        scale = tokens.amax(-1, keepdim=True).clamp(min=0.17)
        return torch.nn.functional.linear(tokens / scale, self.weight) * scale + self.bias


def _safe_in_int8(tower: Any) -> Any:
    """Without this, SigLIP 2 finds the right photo a third as often."""
    for module in list(tower.modules()):
        if hasattr(module, "fc2"):
            module.fc2 = ScaledByToken(module.fc2)
    return tower


@dataclass
class Export:
    graph: Graph
    example: dict[str, Tensor]
    tokenizer: Any = None
    facts: dict[str, Any] = field(default_factory=dict)
    any_length: bool = False


def _text(graph: Graph, tokenizer: Any, inputs: int, length: int, fixed: bool = False, **facts: Any) -> Export:
    """`inputs` is how many of ids, mask and token types the graph takes."""
    batch = tokenizer(
        ["a", "a longer one"],
        padding="max_length" if fixed else True,
        return_attention_mask=True,
        return_token_type_ids=True,
        return_tensors="pt",
    )
    example = {name: batch[name] for name in ("input_ids", "attention_mask", "token_type_ids")[:inputs]}
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.enable_truncation(length)
    facts |= {"pad_id": tokenizer.pad_token_id, "fixed_length": length if fixed else 0}
    return Export(graph, example, backend, facts, any_length=not fixed)


def sentences(folder: Path) -> Export:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu", model_kwargs={"attn_implementation": "eager"})
    graph = Graph(model, lambda ids, mask: model({"input_ids": ids, "attention_mask": mask})["sentence_embedding"])
    return _text(graph, model.tokenizer, 2, min(model.max_seq_length or 256, 256))


def _classifier(folder: Path, kind: Any) -> Export:
    model = kind.from_pretrained(folder, attn_implementation="eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    names = ("input_ids", "attention_mask", "token_type_ids")[: len(tokenizer.model_input_names)]
    graph = Graph(model, lambda *inputs: model(**dict(zip(names, inputs, strict=True))).logits)
    labels = [label for _, label in sorted(model.config.id2label.items())]
    return _text(graph, tokenizer, len(names), 512, labels=labels)


def pairs(folder: Path) -> Export:
    return _classifier(folder, transformers.AutoModelForSequenceClassification)


def tags(folder: Path) -> Export:
    return _classifier(folder, transformers.AutoModelForTokenClassification)


def picture_words(folder: Path) -> Export:
    """Its facts hold the vectors of probes.py."""
    model = _safe_in_int8(transformers.AutoModel.from_pretrained(folder).text_model)
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    # SigLIP was trained on padded text with no mask, and reads the last position.
    tokenizer.model_max_length = length = model.config.max_position_embeddings
    graph = Graph(model, lambda ids: model(input_ids=ids).pooler_output)
    # SigLIP 2's vocabulary would otherwise be 0.8 GB.
    model.embeddings.token_embedding.half().register_forward_hook(lambda _, __, vectors: vectors.float())

    @torch.no_grad()
    def mean_vector(texts: list[str]) -> list[float]:
        ids = tokenizer(texts, padding="max_length", return_tensors="pt")["input_ids"]
        return torch.nn.functional.normalize(graph(ids)).mean(0).tolist()

    probes = {name: mean_vector(texts) for name, texts in PROBES.items()}
    return _text(graph, tokenizer, 1, length, fixed=True, probes=probes)


def picture(folder: Path) -> Export:
    model = _safe_in_int8(transformers.AutoModel.from_pretrained(folder).vision_model)
    side = model.config.image_size
    graph = Graph(model, lambda rgb: model(pixel_values=rgb.permute(0, 3, 1, 2) / 127.5 - 1).pooler_output)
    return Export(graph, {"rgb": torch.zeros(2, side, side, 3, dtype=torch.uint8)}, facts={"side": side})


def letters(folder: Path) -> Export:
    """A wav2vec 2.0: sound at 16 kHz, to the log odds of each letter in each fiftieth of a second."""
    model = transformers.AutoModelForCTC.from_pretrained(folder, attn_implementation="eager")
    graph = Graph(model, lambda sound: model((sound - sound.mean()) / (sound.std() + 1e-7)).logits)
    vocabulary = transformers.AutoTokenizer.from_pretrained(folder).get_vocab()
    facts = {"letters": vocabulary, "blank": model.config.pad_token_id}
    return Export(graph, {"sound": torch.randn(1, 16_000)}, facts=facts, any_length=True)


def boxes(folder: Path) -> Export:
    """An OWL-ViT: a picture and some names, to a box for each patch and the log odds that it is of each name."""
    model = _safe_in_int8(transformers.OwlViTForObjectDetection.from_pretrained(folder, attn_implementation="eager"))
    colours = json.loads((folder / "preprocessor_config.json").read_text())
    model.register_buffer("mean", 255 * torch.tensor(colours["image_mean"]))
    model.register_buffer("spread", 255 * torch.tensor(colours["image_std"]))
    # Worked out once, or the graph would resize the table of positions for every picture.
    embeddings, (width, height) = model.owlvit.vision_model.embeddings, BOXES_SIZE
    tokens = torch.zeros(1, 1 + width * height // embeddings.patch_size**2, model.config.vision_config.hidden_size)
    model.register_buffer("positions", embeddings.interpolate_pos_encoding(tokens, height, width).detach())
    embeddings.interpolate_pos_encoding = lambda *_: model.positions

    def detect(ids: Tensor, rgb: Tensor) -> Tensor:
        names = model.owlvit.text_projection(model.owlvit.text_model(input_ids=ids).pooler_output)
        pixels = ((rgb - model.mean) / model.spread).permute(0, 3, 1, 2)
        grid = model.image_embedder(pixels, interpolate_pos_encoding=True)[0]
        patches = grid.flatten(1, 2)
        found = model.box_predictor(patches, grid, interpolate_pos_encoding=True)
        return torch.cat([found, model.class_predictor(patches, names[None])[0]], -1)

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.model_max_length = NAME_TOKENS
    export = _text(Graph(model, detect), tokenizer, 1, NAME_TOKENS, fixed=True, size=BOXES_SIZE)
    export.example["rgb"] = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    return export


GRAPHS = {graph.__name__: graph for graph in (sentences, pairs, tags, picture_words, picture, letters, boxes)}
