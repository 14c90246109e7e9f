"""How fluent texts are to a language model."""

import math
from collections.abc import Sequence

import ctranslate2

from plotreel import tasks
from plotreel.models.generative import generative

BATCH = 8


def perplexities(texts: Sequence[str], name: str, precision: str) -> list[float]:
    scorer = generative(ctranslate2.Generator, name, precision)
    # Something must come first, or a text's first word goes unscored.
    tokens = [scorer.tokenizer.encode(f"\n{text}", add_special_tokens=False).tokens for text in texts]
    results = []
    for first in range(0, len(tokens), BATCH):
        tasks.check()
        results += scorer.model.score_batch(tokens[first : first + BATCH])
    return [math.exp(-sum(result.log_probs) / max(1, len(result.log_probs))) for result in results]
