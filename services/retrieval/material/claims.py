"""Whether a claim follows from its source, by natural language inference."""

from collections.abc import Sequence

import numpy as np

from plotreel.models.encoder import encoder
from plotreel.runtime.settings import settings
from plotreel.v1.retrieval_pb2 import Verdict


def verdicts_on(claims: Sequence[str], sources: Sequence[str]) -> list[Verdict]:
    model = encoder(settings().claim_checker, "pairs")
    labels = [label.lower() for label in model.facts["labels"]]
    odds = np.exp(model.encode(list(zip(sources, claims, strict=True))))
    return [
        Verdict(follows=chances[labels.index("entailment")], contradicts=chances[labels.index("contradiction")])
        for chances in odds / odds.sum(1, keepdims=True)
    ]
