"""Converts a model to its fast form: python -m plotreel.models.convert RECIPE SOURCE TARGET."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import transformers
from ctranslate2.converters import TransformersConverter
from onnxruntime.quantization import QuantType, quantize_dynamic

from .gguf_file import write_gguf
from .graphs import GRAPHS


def _export(graph: torch.nn.Module, example: dict[str, tuple[torch.Tensor, dict[int, str]]], file: Path) -> None:
    """`example` holds each input, and its axes that vary."""
    file.parent.mkdir()
    torch.onnx.export(
        graph.eval(),
        tuple(tensor for tensor, _ in example.values()),
        str(file),
        input_names=list(example),
        dynamic_axes={name: axes for name, (_, axes) in example.items()},
        opset_version=17,
        dynamo=False,
    )


def to_onnx(graph: str, source: Path, target: Path) -> None:
    export = GRAPHS[graph](source)
    axes = {0: "batch", 1: "tokens"} if export.any_length else {0: "batch"}
    _export(export.graph, {name: (tensor, axes) for name, tensor in export.example.items()}, target / "full.onnx")
    quantize_dynamic(
        target / "full.onnx",
        target / "model.onnx",
        per_channel=True,
        # With 7 bits, the quick int8 sums of x86 processors cannot overflow.
        reduce_range=True,
        weight_type=QuantType.QInt8,
        op_types_to_quantize=["MatMul"],
    )
    (target / "full.onnx").unlink()
    if export.tokenizer:
        export.tokenizer.save(str(target / "tokenizer.json"))
    width = export.graph(*export.example.values()).shape[-1]
    (target / "facts.json").write_text(json.dumps(export.facts | {"inputs": list(export.example), "width": width}))


def to_gguf(_: str, source: Path, target: Path) -> None:
    target.mkdir()
    write_gguf(source, target / "model.gguf")


def to_ctranslate2(precision: str, source: Path, target: Path) -> None:
    TransformersConverter(str(source)).convert(str(target), quantization=precision)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
    for extra in source.glob("preprocessor_config.json"):
        shutil.copyfile(extra, target / extra.name)


if __name__ == "__main__":
    recipe, source, target = sys.argv[1:]
    converters: dict[str, Callable[[str, Path, Path], None]] = dict.fromkeys(GRAPHS, to_onnx) | {"gguf": to_gguf}
    converters.get(recipe, to_ctranslate2)(recipe, Path(source), Path(target))
