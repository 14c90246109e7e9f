"""Converts a model to its fast form: python -m plotreel.models.convert RECIPE SOURCE TARGET."""

import json
import shutil
import sys
from pathlib import Path

import torch
import transformers
from ctranslate2.converters import TransformersConverter
from onnxruntime.quantization import QuantType, quantize_dynamic

from .graphs import GRAPHS


def to_onnx(graph: str, source: Path, target: Path) -> None:
    export = GRAPHS[graph](source)
    target.mkdir()
    axes = {0: "batch", 1: "tokens"} if export.tokenizer and not export.facts["fixed_length"] else {0: "batch"}
    torch.onnx.export(
        export.graph.eval(),
        tuple(export.example.values()),
        target / "full.onnx",
        input_names=list(export.example),
        dynamic_axes=dict.fromkeys(export.example, axes),
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(
        target / "full.onnx",
        target / "model.onnx",
        per_channel=True,
        weight_type=QuantType.QInt8,
        op_types_to_quantize=["MatMul"],
    )
    (target / "full.onnx").unlink()
    if export.tokenizer:
        export.tokenizer.save(str(target / "tokenizer.json"))
    width = export.graph(*export.example.values()).shape[-1]
    (target / "facts.json").write_text(json.dumps(export.facts | {"inputs": list(export.example), "width": width}))


def to_ctranslate2(precision: str, source: Path, target: Path) -> None:
    TransformersConverter(str(source)).convert(str(target), quantization=precision)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
    facts = {"chat_template": tokenizer.chat_template, "special_tokens": tokenizer.special_tokens_map}
    (target / "facts.json").write_text(json.dumps(facts))
    for extra in source.glob("preprocessor_config.json"):
        shutil.copyfile(extra, target / extra.name)


if __name__ == "__main__":
    recipe, source, target = sys.argv[1:]
    (to_onnx if recipe in GRAPHS else to_ctranslate2)(recipe, Path(source), Path(target))
