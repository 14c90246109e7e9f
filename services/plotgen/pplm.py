"""PPLM with bags of words (thesis 2.1.2), for a batch of texts that start alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from plotreel.errors import BadInput

from .bags import wanted_tokens
from .history import History


class TokenBag(NamedTuple):
    entries: list[list[int]]
    weight: float


@dataclass
class Strength:
    step_size: float = 0.04
    iterations: int = 3
    kl_scale: float = 0.01
    gm_scale: float = 0.95
    gamma: float = 1.5


class Pplm:
    """Call `distribution`, choose a token for each text, `append` them, and repeat."""

    def __init__(
        self, model: Any, prompt: list[int], count: int, tokens: int, bags: Sequence[TokenBag], strength: Strength
    ) -> None:
        self.model, self.count, self.bags, self.strength = model, count, bags, strength
        self.texts = [list(prompt) for _ in range(count)]
        # The second half of the rows is never shifted. It gives the unsteered distribution for the cost of a batch row.
        self.copies = 2 if strength.iterations else 1
        self.history = History(len(prompt) + tokens)
        with torch.no_grad():
            self._forward([prompt[:-1]] * count * self.copies, self.history)
        if not self.history.layers:
            raise BadInput("This model does not use the attention interface of transformers. Use a GPT-2 or a Llama.")
        self.history.length = len(prompt) - 1

    def _forward(self, tokens: list[list[int]], history: History) -> Tensor:
        ids = torch.tensor(tokens, device=self.model.device)
        positions = (history.length + torch.arange(ids.shape[1], device=ids.device)).expand_as(ids)
        logits: Tensor = self.model(
            ids, position_ids=positions, use_cache=False, logits_to_keep=1, history=history
        ).logits
        return logits[:, -1].float().log_softmax(-1)

    def _loss(self, steered: Tensor, unsteered: Tensor) -> Tensor:
        """Summed over the texts, whose gradients do not mix."""
        loss = self.strength.kl_scale * (steered.exp() * (steered - unsteered)).sum()
        for bag in self.bags:
            wanted = torch.zeros_like(steered, dtype=torch.bool)
            for row, text in enumerate(self.texts):
                wanted[row, wanted_tokens(bag.entries, text)] = True
            loss = loss - bag.weight * steered.masked_fill(~wanted, -torch.inf).logsumexp(-1).sum()
        return loss

    def distribution(self) -> Tensor:
        """The log-probabilities of each text's next token: the geometric mean of steered and unsteered."""
        last, strength = [text[-1:] for text in self.texts], self.strength
        history = self.history
        with torch.set_grad_enabled(strength.iterations > 0):
            both = self._forward(last * self.copies, history)
        steered, unsteered = both[: self.count], both[-self.count :].detach()
        for remaining in reversed(range(strength.iterations)):
            history.descend(self._loss(steered, unsteered), self.count, strength.step_size, strength.gamma)
            history = self.history.first(self.count)
            with torch.set_grad_enabled(remaining > 0):
                steered = self._forward(last, history)
        return (strength.gm_scale * steered + (1 - strength.gm_scale) * unsteered).log_softmax(-1)

    def append(self, tokens: Sequence[int]) -> None:
        self.history.length += 1
        for text, token in zip(self.texts, tokens, strict=True):
            text.append(token)
