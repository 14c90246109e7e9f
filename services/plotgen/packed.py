"""Linear layers for a frozen model that sees a few tokens at a time on a CPU.

torch's own rearrange the weights on every call, which costs several times the arithmetic on so few rows.
These have oneDNN do that once for each direction, for a second copy of the weights. The sums are still fp32.
"""

from typing import Any

import torch
from torch import Tensor
from transformers.pytorch_utils import Conv1D

USUAL_ROWS = 8


def _pack(weight: Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), USUAL_ROWS)


def _multiply(rows: Tensor, weight: Any, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(rows.contiguous(), weight, bias, "none", [], "")
    return product


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: PackedLinear) -> Tensor:
        context.layer = layer
        return _multiply(rows, layer.packed, layer.offset)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _multiply(gradient, context.layer.transposed), None


class PackedLinear(torch.nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed, self.transposed, self.offset = _pack(weight), _pack(weight.T), bias

    def forward(self, rows: Tensor) -> Tensor:
        output: Tensor = _Linear.apply(rows, self)
        return output


def pack_linears(model: Any) -> Any:
    if model.device.type == "cpu" and torch.backends.mkldnn.is_available():
        for name in [name for name, module in model.named_modules() if type(module) in (torch.nn.Linear, Conv1D)]:
            layer = model.get_submodule(name)
            model.set_submodule(
                name, PackedLinear(layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias)
            )
    return model
