"""Running encoders: int8 on ONNX Runtime for the CPU, torch for a GPU."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from plotreel.runtime import tasks
from plotreel.runtime.loading import load_once

from .device import on_gpu, onnx_session
from .hub import converted, fetch, pinned

Floats = NDArray[np.float32]
Run = Callable[[dict[str, NDArray[Any]]], Floats]

TOKENS_A_BATCH = 1024


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def standardised(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / (values.std() + 1e-9)
    return scaled


def on_torch(name: str, graph: str, device: str) -> Run:
    import torch

    from .graphs import GRAPHS

    module = GRAPHS[graph](fetch(name)).graph.to(device)

    def run(inputs: dict[str, NDArray[Any]]) -> Floats:
        with torch.inference_mode():
            output: Floats = module(*(torch.from_numpy(x).to(device) for x in inputs.values())).cpu().numpy()
        return output

    return run


class Encoder:
    """One of the graphs in graphs.py, with its tokenizer if it reads text."""

    def __init__(self, name: str, graph: str) -> None:
        folder = converted(name, graph)
        self.facts: dict[str, Any] = json.loads((folder / "facts.json").read_text())
        if "pad_id" in self.facts:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.run: Run
        if on_gpu():
            self.run = on_torch(name, graph, "cuda")
        else:
            session = onnx_session(folder / "model.onnx")
            self.run = lambda inputs: session.run(None, inputs)[0]

    def run_tokens(self, encodings: Sequence[Any], **others: NDArray[Any]) -> Floats:
        length = self.facts["fixed_length"] or max(map(len, encodings))
        ids, mask, types = np.zeros((3, len(encodings), length), np.int64)
        ids[:] = self.facts["pad_id"]
        for row, encoding in enumerate(encodings):
            used = len(encoding)
            ids[row, :used], mask[row, :used], types[row, :used] = encoding.ids, 1, encoding.type_ids
        return self.run(dict(zip(self.facts["inputs"], (ids, mask, types), strict=False)) | others)

    def encode(self, texts: Sequence[str | tuple[str, str]]) -> Floats:
        """One row for each text or pair of texts."""
        encodings = [
            self.tokenizer.encode(*text) if isinstance(text, tuple) else self.tokenizer.encode(text) for text in texts
        ]
        rows = np.zeros((len(texts), self.facts["width"]), np.float32)
        for batch in _batches([self.facts["fixed_length"] or len(encoding) for encoding in encodings]):
            tasks.check()
            rows[batch] = self.run_tokens([encodings[i] for i in batch])
        return rows

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit(self.encode(texts))


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Indexes of texts of like length, filled to a token budget, so that little is spent on padding."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[i] > TOKENS_A_BATCH or lengths[i] > 1.25 * lengths[batch[0]] + 2):
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


_load = load_once(Encoder)


def encoder(name: str, graph: str) -> Encoder:
    return _load(pinned(name), graph)
