"""Running a causal language model a step at a time: int8 on ONNX Runtime for the CPU, and otherwise on torch."""

import copy
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from plotreel.runtime.loading import load_once

from .device import on_gpu, onnx_session
from .encoder import Floats
from .hub import converted, fetch

# Every step reads all of a memory's places, so it grows by few.
GROWTH = 64
HIDDEN = -1e9


class LanguageModel:
    """The graph in causal.py. `arrays` is numpy or torch, whichever holds its keys and values."""

    def __init__(self, name: str, precision: str) -> None:
        self.facts: dict[str, Any]
        self.arrays: Any
        self.run: Callable[..., list[Any]]
        if precision == "int8" and not on_gpu():
            folder = converted(name, "step")
            self.facts, self.arrays, self.device = json.loads((folder / "facts.json").read_text()), np, "cpu"
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            session = onnx_session(folder / "model.onnx", alone=True)
            names = [given.name for given in session.get_inputs()]
            self.run = lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))
        else:
            import torch

            from .causal import Step
            from .device import torch_device

            step = Step(fetch(name)).to(torch_device())
            self.facts, self.arrays, self.device = step.facts, torch, torch_device()
            self.tokenizer, self.run = step.tokenizer.backend_tokenizer, step
        self.ends = {token for token, kind in self.tokenizer.get_added_tokens_decoder().items() if kind.special}

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)


language_model = load_once(LanguageModel)


@dataclass
class Text:
    """Its tokens, and the places in a memory of those that have been read."""

    tokens: list[int]
    places: list[int] = field(default_factory=list)

    def become(self, tokens: list[int]) -> None:
        """What still starts it stays read. The last token never does, since its logits are wanted."""
        pairs = zip(self.tokens[: len(self.places)], tokens[:-1], strict=False)
        same = next((at for at, (old, new) in enumerate(pairs) if old != new), len(tokens) - 1)
        self.tokens, self.places = tokens, self.places[:same]


class Memory:
    """The keys and values of the tokens that some texts have read."""

    def __init__(self, model: LanguageModel, seen: Floats | None = None) -> None:
        self.model, self.size = model, 1
        self._seen = np.zeros((1, model.facts["width"]), np.float32) if seen is None else seen
        self._keys, self._values = self._blank()

    def _blank(self) -> list[Any]:
        layers, heads, size = (self.model.facts[name] for name in ("layers", "heads", "size"))
        arrays, shapes = self.model.arrays, [(layers, 1, heads, size, self.size), (layers, 1, heads, self.size, size)]
        return [arrays.zeros(shape, dtype=arrays.float32, device=self.model.device) for shape in shapes]

    def copy(self) -> Memory:
        twin = copy.copy(self)
        # Growing gives it arrays of its own.
        twin._grow(0)
        return twin

    def _grow(self, more: int) -> None:
        old, keys, values, self.size = self.size, self._keys, self._values, self.size + more
        self._keys, self._values = self._blank()
        self._keys[..., :old], self._values[..., :old, :] = keys, values

    def read(self, texts: Sequence[Text], most: int, every: bool = False) -> Floats:
        """Reads on in each text, by up to `most` tokens, and forgets any text that is not given.

        Gives the logits after the last token read of each, or after `every` one.
        """
        spans = [range(len(text.places), min(len(text.tokens), len(text.places) + most)) for text in texts]
        ends = np.cumsum([len(span) for span in spans])
        count, used = int(ends[-1]), set().union(*(text.places for text in texts))
        if (lacking := len(used) + count - self.size) > 0:
            self._grow(lacking + max(GROWTH, self.size // 16))
        free = sorted(set(range(self.size)) - used)[:count]
        mask = np.full((count, self.size + count), HIDDEN, np.float32)
        for text, span, end in zip(texts, spans, ends, strict=True):
            rows = slice(end - len(span), end)
            mask[rows, text.places] = 0
            mask[rows, self.size :][:, rows] *= 1 - np.tri(len(span), dtype=np.float32)
            text.places += free[rows]
        ids = [text.tokens[at] for text, span in zip(texts, spans, strict=True) for at in span]
        given = ids, self._seen, [at for span in spans for at in span], mask, np.arange(count) if every else ends - 1
        arrays, past = self.model.arrays, [half for pair in zip(self._keys, self._values, strict=True) for half in pair]
        logits, *fresh = self.model.run(*(arrays.asarray(part, device=self.model.device) for part in given), *past)
        self._keys[..., free], self._values[..., free, :] = arrays.stack(fresh[::2]), arrays.stack(fresh[1::2])
        return np.asarray(arrays.asarray(logits, device="cpu"))
