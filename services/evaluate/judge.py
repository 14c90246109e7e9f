"""A zero-shot judge of genre. Nothing else in plotreel uses its model, so it has no part in steering or choosing."""

from collections.abc import Sequence
from typing import Any

from transformers import pipeline

from plotreel.models.device import fast_dtype, torch_device
from plotreel.models.hub import fetch
from plotreel.runtime.settings import settings

HYPOTHESIS = "This is the plot of a {} film."


class Judge:
    def __init__(self) -> None:
        self._classify: Any = pipeline(
            "zero-shot-classification", str(fetch(settings().judge)), device=torch_device(), dtype=fast_dtype()
        )

    def chances(self, plot: str, genres: Sequence[str]) -> dict[str, float]:
        """They sum to 1."""
        spelt = {genre.replace("sci-fi", "science fiction"): genre for genre in genres}
        verdict = self._classify(plot, list(spelt), hypothesis_template=HYPOTHESIS, batch_size=len(spelt))
        return {spelt[label]: score for label, score in zip(verdict["labels"], verdict["scores"], strict=True)}
