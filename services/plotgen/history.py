"""The key-value history H that PPLM shifts, kept in place and never copied.

It plugs into transformers as an attention function, so it serves any model that uses that interface.
One token's gradient on a head's keys is an outer product, of the gradient on its scores and its query,
and likewise for the values. So autograd handles only those small factors, and a step is one pass over H.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from plotreel.errors import BadInput

ATTENTION = "plotreel_history"
SMALL = 1e-15


@dataclass
class Layer:
    # Each is (rows, key-value heads, capacity, head size).
    keys: Tensor
    values: Tensor
    # The largest norm so far of each row's gradient, over all iterations and tokens.
    largest: Tensor
    # From the latest pass: query, scores, attention weights and output.
    traced: tuple[Tensor, ...] = ()


@dataclass
class History:
    capacity: int
    length: int = 0
    layers: dict[Any, Layer] = field(default_factory=dict)

    def attend(self, module: Any, query: Tensor, key: Tensor, value: Tensor, scaling: float) -> Tensor:
        rows, heads, count, size = key.shape
        if module not in self.layers:
            shape = rows, heads, self.capacity, size
            self.layers[module] = Layer(key.new_empty(shape), value.new_empty(shape), key.new_zeros(rows))
        layer, past = self.layers[module], self.length
        # Every pass overwrites the newest place. Only what is there when `length` moves on is kept.
        layer.keys.data[:, :, past : past + count], layer.values.data[:, :, past : past + count] = (
            key.detach(),
            value.detach(),
        )
        if not past:
            return torch.nn.functional.scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=scaling, enable_gqa=True
            )
        grouped = query.reshape(rows, heads, -1, size) * scaling
        scores = grouped @ layer.keys[:, :, :past].mT
        if torch.is_grad_enabled() and not scores.requires_grad:
            scores.requires_grad_()
        weights = torch.cat([scores, (grouped * key).sum(-1, keepdim=True)], -1).softmax(-1)
        output = weights[..., :past] @ layer.values[:, :, :past] + weights[..., past:] * value
        layer.traced = grouped, scores, weights[..., :past], output
        return output.reshape(query.shape)

    def descend(self, loss: Tensor, rows: int, step_size: float, gamma: float) -> None:
        """One normalised gradient step on the first `rows` rows, each layer's keys and values together."""
        layers = list(self.layers.values())
        gradients = iter(torch.autograd.grad(loss, [tensor for layer in layers for tensor in layer.traced[1::2]]))
        for layer in layers:
            query, _, weights, _ = layer.traced
            factors = (next(gradients)[:rows], query.detach()[:rows]), (weights.detach()[:rows], next(gradients)[:rows])
            squared = sum(((a @ a.mT) * (b @ b.mT)).sum((1, 2, 3)) for a, b in factors)
            layer.largest[:rows] = torch.maximum(layer.largest[:rows], torch.as_tensor(squared).sqrt() + SMALL)
            scale = (-step_size / layer.largest[:rows] ** gamma)[:, None, None, None]
            for stored, (a, b) in zip((layer.keys, layer.values), factors, strict=True):
                for member in range(a.shape[2]):
                    stored[:rows, :, : self.length].addcmul_(a[:, :, member, :, None], (scale * b)[:, :, member, None])
            layer.traced = ()

    def first(self, rows: int) -> History:
        """A view of the first rows."""
        layers = {
            m: Layer(layer.keys[:rows], layer.values[:rows], layer.largest[:rows]) for m, layer in self.layers.items()
        }
        return History(self.capacity, self.length, layers)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, *, history: History, **options: Any
) -> tuple[Tensor, None]:
    if (
        options.get("softcap")
        or options.get("s_aux") is not None
        or (options.get("sliding_window") or history.capacity) < history.capacity
    ):
        raise BadInput("This model's attention is not of the plain kind that steering needs. Use a GPT-2 or a Llama.")
    scaling = options.get("scaling") or query.shape[-1] ** -0.5
    return history.attend(module, query, key, value, scaling).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attention)
