"""Loading generative models on CTranslate2, with their tokenizers."""

import json
from dataclasses import dataclass
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from .device import ctranslate2_options
from .hub import converted

ctranslate2.set_log_level(40)


@dataclass
class Generative:
    model: Any
    tokenizer: Tokenizer
    facts: dict[str, Any]


def generative(kind: Any, name: str, precision: str = "int8") -> Generative:
    """`kind` is ctranslate2.Generator or ctranslate2.Translator."""
    folder = converted(name, precision)
    return Generative(
        kind(str(folder), compute_type=precision, **ctranslate2_options()),
        Tokenizer.from_file(str(folder / "tokenizer.json")),
        json.loads((folder / "facts.json").read_text()),
    )
