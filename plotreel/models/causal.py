"""A causal language model as one step over tokens of any texts, with their keys and values kept outside it.

The texts share one row, and a mask says which tokens each may see. So nothing is padded, one text can be read while
another is written, and an opening that they share is held once.
"""

import math
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers.pytorch_utils import Conv1D

ATTENTION = "plotreel_step"
ROTATED_TOGETHER = 32
# With 7 bits, the quick int8 sums of x86 processors cannot overflow.
LARGEST_WEIGHT = 63


def _attention(module: Any, query: Tensor, key: Tensor, value: Tensor, _: Any, **given: Any) -> tuple[Tensor, None]:
    fresh, held = given["fresh"], given["held"]
    keys, values = given["past"][len(fresh) : len(fresh) + 2]
    fresh += [key.transpose(2, 3), value]
    # Plain numbers, so that the export does not work them out on every step.
    heads, shared, size = int(query.shape[1]), int(key.shape[1]), int(key.shape[3])
    grouped = query.reshape(1, shared, -1, size) * (given.get("scaling") or size**-0.5)
    # Old and new are multiplied apart, since joining them would copy all that has been read.
    scores = torch.cat([grouped @ keys, grouped @ fresh[-2]], -1)
    if cap := given.get("softcap"):
        scores = (scores / cap).tanh() * cap
    weights = (scores + given["visible"]).softmax(-1)
    output = weights[..., :held] @ values + weights[..., held:] @ value
    return output.reshape(1, heads, -1, size).transpose(1, 2), None


transformers.AttentionInterface.register(ATTENTION, _attention)


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, steps: Tensor) -> Tensor:
        return rows @ weight.float() * steps

    @staticmethod
    def symbolic(graph: Any, *inputs: Any) -> Any:
        return graph.op("com.microsoft::DynamicQuantizeMatMul", *inputs).setType(
            inputs[0].type().with_sizes([1, None, None])
        )


class Int8Linear(torch.nn.Module):
    """A linear layer for export.

    A few tokens and channels of a language model are huge, and would leave no precision for the rest. So a Hadamard
    rotation spreads each channel over its neighbours, and each token is scaled alone.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight, self.bias = layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias
        self.width, self.block = weight.shape[1], math.gcd(weight.shape[1], ROTATED_TOGETHER)
        self.rotation = torch.ones(1, 1)
        while len(self.rotation) < self.block:
            self.rotation = torch.kron(torch.tensor([[1, 1], [1, -1]]) / math.sqrt(2), self.rotation)
        rotated = self._rotated(weight)[0].T
        steps = rotated.abs().amax(0) / LARGEST_WEIGHT + 1e-12
        self.steps = torch.nn.Buffer(steps)
        self.weight = torch.nn.Buffer((rotated / steps).round().to(torch.int8).contiguous())

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, self.block) @ self.rotation).reshape(1, -1, self.width)

    def forward(self, rows: Tensor) -> Tensor:
        rows = self._rotated(rows)
        scale = rows.abs().amax(-1, keepdim=True) + 1e-12
        product: Tensor = _Int8Product.apply(rows / scale, self.weight, self.steps) * scale
        return product if self.bias is None else product + self.bias


class Step(torch.nn.Module):
    """Gives the logits after the `wanted` tokens, and then each layer's new keys and values.

    Keys are (1, heads, size, tokens) and values (1, heads, tokens, size). The mask covers old tokens and then new.
    The ids -1, -2 and so on stand for the rows of `seen`, which are parts of pictures.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = transformers.AutoConfig.from_pretrained(folder)
        kind = (
            transformers.AutoModelForImageTextToText
            if hasattr(config, "vision_config")
            else transformers.AutoModelForCausalLM
        )
        self.model: Any = kind.from_pretrained(folder, dtype=torch.float32, attn_implementation=ATTENTION)
        config = self.model.eval().requires_grad_(False).config.get_text_config()
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        self.groups = config.num_attention_heads // heads
        self.tokenizer = tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.facts = {
            "layers": config.num_hidden_layers,
            "heads": heads,
            "size": getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads,
            "width": self.model.get_input_embeddings().embedding_dim,
            # The mask knows of no window, so no text may outgrow one.
            "context": getattr(config, "sliding_window", None) or config.max_position_embeddings,
            "chat_template": tokenizer.chat_template,
            "special_tokens": tokenizer.special_tokens_map,
        }

    def forward(
        self, ids: Tensor, seen: Tensor, positions: Tensor, mask: Tensor, wanted: Tensor, *past: Tensor
    ) -> list[Tensor]:
        fresh: list[Tensor] = []
        # transformers leaves alone a mask that has four axes.
        given = {"attention_mask": mask[None, None], "position_ids": positions[None], "logits_to_keep": wanted}
        kept = {"past": past, "fresh": fresh, "visible": mask.repeat(self.groups, 1), "held": past[0].shape[3]}
        words = self.model.get_input_embeddings()(ids.clamp(min=0)).float()
        vectors = torch.where(ids[:, None] < 0, seen[(-1 - ids).clamp(min=0)], words)
        logits = self.model(inputs_embeds=vectors[None], use_cache=False, **given, **kept).logits[0]
        if len(fresh) != len(past):
            raise ValueError("its layers do not all use the attention interface of transformers, as a Llama's do")
        return [logits, *fresh]

    def in_int8(self) -> Step:
        for name in [name for name, layer in self.model.named_modules() if type(layer) in (torch.nn.Linear, Conv1D)]:
            self.model.set_submodule(name, Int8Linear(self.model.get_submodule(name)))
        self.model.get_input_embeddings().half()
        return self

    def example(self) -> dict[str, tuple[Tensor, dict[int, str]]]:
        heads, size = self.facts["heads"], self.facts["size"]
        inputs = {
            "ids": (torch.arange(3), {0: "new"}),
            "seen": (torch.zeros(2, self.facts["width"]), {0: "seen"}),
            "positions": (torch.arange(3), {0: "new"}),
            "mask": (torch.zeros(3, 7), {0: "new", 1: "all"}),
            "wanted": (torch.arange(2), {0: "wanted"}),
        }
        for layer in range(self.facts["layers"]):
            inputs[f"keys{layer}"] = torch.zeros(1, heads, size, 4), {3: "old"}
            inputs[f"values{layer}"] = torch.zeros(1, heads, 4, size), {2: "old"}
        return inputs
