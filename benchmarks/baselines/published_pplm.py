"""PPLM written plainly from its equations, by the published procedure. GENRE TOKENS

One text at a time. Autograd gives the gradient on a dense ΔH, and the unsteered distribution is
recomputed from the whole text for each token. The tests hold plotreel's distributions to this one's.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

SMALL = 1e-15


class PublishedPplm:
    def __init__(self, model, prompt, bags, step_size=0.04, iterations=3, kl_scale=0.01, gm_scale=0.95, gamma=1.5):
        """`bags` holds, for each bag, a function from the text to its wanted tokens, and its weight."""
        self.model, self.text, self.bags = model.eval().requires_grad_(False), list(prompt), bags
        self.step_size, self.iterations, self.gamma = step_size, iterations, gamma
        self.kl_scale, self.gm_scale = kl_scale, gm_scale
        self.history = self._stacked(model(torch.tensor([prompt[:-1]])).past_key_values)
        self.largest = [0.0] * len(self.history)

    @staticmethod
    def _stacked(cache):
        return [torch.stack([layer.keys, layer.values]) for layer in cache.layers]

    def _step(self, deltas):
        cache = DynamicCache([tuple(past + delta) for past, delta in zip(self.history, deltas, strict=True)])
        return self.model(torch.tensor([self.text[-1:]]), cache=cache).logits[0, -1].softmax(-1), cache

    def distribution(self):
        unsteered = self.model(torch.tensor([self.text])).logits[0, -1].softmax(-1)
        deltas = [torch.zeros_like(past) for past in self.history]
        for _ in range(self.iterations):
            steered, _ = self._step([delta.requires_grad_() for delta in deltas])
            loss = sum(-weight * steered[wanted(self.text)].sum().log() for wanted, weight in self.bags)
            loss = loss + self.kl_scale * (steered * ((steered + SMALL) / (unsteered + SMALL)).log()).sum()
            for layer, gradient in enumerate(torch.autograd.grad(loss, deltas)):
                self.largest[layer] = max(self.largest[layer], float(gradient.norm()) + SMALL)
                deltas[layer] = deltas[layer].detach() - self.step_size * gradient / self.largest[layer] ** self.gamma
        steered, cache = self._step(deltas)
        self.history = self._stacked(cache)
        fused = steered**self.gm_scale * unsteered ** (1 - self.gm_scale)
        return fused / fused.sum()


def main(genre, tokens):
    from plotreel.services.plotgen.bags import built_in
    from plotreel.services.plotgen.prose import PRIMER
    from plotreel.services.plotgen.writers import THESIS_MODEL

    model, tokenizer = AutoModelForCausalLM.from_pretrained(THESIS_MODEL), AutoTokenizer.from_pretrained(THESIS_MODEL)
    words = sorted({ids[0] for ids in tokenizer([f" {word}" for word in built_in()[genre]]).input_ids if len(ids) == 1})
    prompt = tokenizer.encode(f"{tokenizer.bos_token}{PRIMER}The film")
    torch.manual_seed(0)
    began = time.monotonic()
    pplm = PublishedPplm(model, prompt, [(lambda _: words, 1)])
    for _ in range(tokens):
        best = pplm.distribution().index_fill(0, torch.tensor([tokenizer.eos_token_id]), 0).topk(10)
        pplm.text.append(int(best.indices[torch.multinomial(best.values, 1)]))
    print(
        json.dumps(
            {"seconds": time.monotonic() - began, "text": "The film" + tokenizer.decode(pplm.text[len(prompt) :])}
        )
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
