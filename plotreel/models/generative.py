"""Loading generative models on CTranslate2, with their tokenizers."""

import json
from dataclasses import dataclass
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from ..errors import BadInput
from .device import ctranslate2_options
from .hub import converted, load_once

ctranslate2.set_log_level(40)


@dataclass
class Generative:
    model: Any
    tokenizer: Tokenizer
    facts: dict[str, Any]


@load_once
def generative(kind: Any, name: str, precision: str) -> Generative:
    """`kind` is ctranslate2.Generator or ctranslate2.Translator."""
    if precision not in ("int8", "float32"):
        raise BadInput(f"The precision must be int8 or float32, not {precision!r}.")
    folder = converted(name, precision)
    return Generative(
        kind(str(folder), compute_type=precision, **ctranslate2_options()),
        Tokenizer.from_file(str(folder / "tokenizer.json")),
        json.loads((folder / "facts.json").read_text()),
    )
