"""Writing a plot as running prose, as the thesis does: a causal model on torch, steered or not."""

import re
import threading
from dataclasses import replace
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from plotreel.errors import BadInput, within
from plotreel.models.device import torch_device
from plotreel.models.hub import fetch
from plotreel.runtime import tasks
from plotreel.runtime.loading import load_once
from plotreel.text.sentences import is_ended, split_sentences
from plotreel.v1.plotgen_pb2 import Brief, Plot

from .bags import bags_for, step_size
from .history import ATTENTION
from .pplm import Pplm, Strength, TokenBag
from .writers import Writer

# Left alone, GPT-2 goes on from "The film" with trade news. This names no genre, which is the steering's to give.
PRIMER = "Plot\n\n"
TOKENS_A_SENTENCE = 45
BATCH = 8

_alone = threading.Lock()


@load_once
def load(name: str) -> tuple[Any, Any]:
    folder = fetch(name)
    try:
        model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation=ATTENTION)
    except (ValueError, KeyError, OSError) as error:
        raise BadInput(f"{name} is not a causal language model that can be steered. Use a GPT-2 or a Llama.") from error
    return model.to(torch_device()).eval().requires_grad_(False), AutoTokenizer.from_pretrained(folder)


def whole_sentences(text: str) -> list[str]:
    return [sentence for sentence in split_sentences(re.sub(r"\[\w{1,4}\]", "", text)) if is_ended(sentence)]


def _strength(brief: Brief, tokenizer: Any) -> tuple[list[TokenBag], Strength]:
    if not brief.HasField("steering"):
        return [], Strength(iterations=0)
    bags = bags_for(brief.genre, brief.steering.bag)
    given = {field.name: value for field, value in brief.steering.ListFields() if field.name != "bag"}
    strength = replace(Strength(step_size(bags)), **given)
    for name, most in {"iterations": 20, "step_size": 1, "kl_scale": 10, "gm_scale": 1, "gamma": 3}.items():
        within(name, getattr(strength, name), 0, most)
    # A word in running text has a space before it, and is another token without.
    encoded = [tokenizer([f" {entry}" for entry in bag.entries], add_special_tokens=False).input_ids for bag in bags]
    return [TokenBag(entries, bag.weight) for entries, bag in zip(encoded, bags, strict=True)], strength


def _prompt(writer: Writer, brief: Brief, tokenizer: Any) -> list[int]:
    asked = " ".join(f"{item.rstrip('.')}." for item in [*brief.characters, *brief.events])
    if writer.chats:
        ask = [{"role": "user", "content": f"Write the plot summary of a film, in one paragraph. {asked}"}]
        before = tokenizer.apply_chat_template(ask, tokenize=False, add_generation_prompt=True)
    else:
        before = (
            (tokenizer.bos_token or tokenizer.eos_token) + ("" if writer.trained else PRIMER) + (asked and f"{asked}\n")
        )
    ids: list[int] = tokenizer(before + brief.start, add_special_tokens=False).input_ids
    # The last token is the one fed in, so there must be another to make a history of.
    return ids if len(ids) > 1 else ids * 2


def write_prose(writer: Writer, brief: Brief, count: int, seed: int) -> list[Plot]:
    model, tokenizer = load(writer.model)
    bags, strength = _strength(brief, tokenizer)
    prompt = _prompt(writer, brief, tokenizer)
    room = model.config.max_position_embeddings - len(prompt)
    within("The number of tokens", brief.tokens, 0, min(room, 2000))
    tokens = brief.tokens or min(TOKENS_A_SENTENCE * brief.sentences, room)
    texts = [brief.start] * count
    # Only a model trained on plots knows when one is over.
    may_end, end = writer.trained and not brief.tokens, tokenizer.eos_token
    for first in range(0, count, BATCH):
        rows = range(first, min(first + BATCH, count))
        # A generator for each plot, so that its luck does not depend on the rest of its batch.
        generators = [torch.Generator().manual_seed(seed * 1000 + row) for row in rows]
        with _alone:
            pplm = Pplm(model, prompt, len(rows), tokens, bags, strength)
            for written in range(tokens):
                tasks.report("Writing the plot", first * tokens + written * len(rows), count * tokens, texts)
                scores = pplm.distribution().cpu() / (brief.temperature or 1)
                if not may_end:
                    scores[:, tokenizer.all_special_ids] = -torch.inf
                best = scores.topk(min(brief.top_k or 10, scores.shape[1]))
                picks = [
                    torch.multinomial(odds.softmax(-1), 1, generator=generator)
                    for odds, generator in zip(best.values, generators, strict=True)
                ]
                pplm.append([int(options[pick]) for options, pick in zip(best.indices, picks, strict=True)])
                texts[first : first + len(rows)] = [
                    brief.start + tokenizer.decode(ids[len(prompt) :]) for ids in pplm.texts
                ]
                if not brief.tokens and all(
                    end in texts[row] or len(split_sentences(texts[row])) > brief.sentences for row in rows
                ):
                    break
    texts = [text.partition(end)[0] for text in texts]
    limit = None if brief.tokens else brief.sentences
    return [
        Plot(genre=brief.genre, sentences=whole_sentences(text)[:limit] or [" ".join(text.split())]) for text in texts
    ]
