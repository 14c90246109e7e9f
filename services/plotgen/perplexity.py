"""How fluent texts are to a language model."""

import math

import numpy as np

from plotreel.models.language import LanguageModel, Memory, Text
from plotreel.runtime import tasks

MAX_TOKENS, TOKENS_A_STEP = 1024, 128


def perplexity(prose: str, model: LanguageModel) -> float:
    # Something must come first, or a text's first word goes unscored.
    tokens = model.encode(f"\n{prose}")[: min(MAX_TOKENS, model.facts["context"])]
    memory, text, surprise = Memory(model), Text(tokens[:-1]), 0.0
    for first in range(1, len(tokens), TOKENS_A_STEP):
        tasks.check()
        logits = memory.read([text], TOKENS_A_STEP, every=True)
        logits = logits - logits.max(1, keepdims=True)
        written = logits[np.arange(len(logits)), tokens[first : first + TOKENS_A_STEP]]
        surprise += float((np.log(np.exp(logits).sum(1)) - written).sum())
    return math.exp(surprise / max(1, len(tokens) - 1))
