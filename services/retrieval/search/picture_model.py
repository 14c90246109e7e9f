"""What SigLIP says of a text, and of a picture's vector."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from plotreel.models.encoder import Floats, encoder, unit
from plotreel.models.hub import split_revision
from plotreel.runtime.loading import load_once

# A picture is as likely to fit as not if it is this much nearer to a sentence than to sentences at large.
EVEN_MARGIN = 0.074
EVEN_MARGIN_OF = {"google/siglip-base-patch16-224": 0.09}
# How fast the odds move with the cosine.
STEEPNESS = 60.0
# For the probes: where a picture, or a text, is as likely to be of the kind as not, and how sharply that turns.
PICTURE_BORDER, PICTURE_WIDTH = -0.012, 0.004
ABSTRACT_BORDER, ABSTRACT_WIDTH = 0.1, 0.025
SUBTITLED_BORDER, SUBTITLED_WIDTH = 0.006, 0.002
# Each kind of picture, and what it has added if it is subtitled.
SUBTITLED = {
    "a film frame": "with subtitles at the bottom",
    "a video": "with subtitles",
    "a screenshot of a movie": "with english subtitles",
    "a scene": "with a caption of dialogue",
}


def chance(log_odds: float) -> float:
    return float(1 / (1 + np.exp(-log_odds)))


class PictureModel:
    def __init__(self, name: str) -> None:
        self._encoder = encoder(name, "picture_words")
        self._probes = {kind: np.array(vector, np.float32) for kind, vector in self._encoder.facts["probes"].items()}
        self._even_margin = EVEN_MARGIN_OF.get(split_revision(name)[0], EVEN_MARGIN)
        # What any sentence is like. A picture that is near it matches everything.
        self.any_sentence: Floats = (self._probes["concrete"] + self._probes["abstract"]) / 2
        # Kept, since a line is searched for, and is then part of the story around each of the others.
        self.vector = lru_cache(4096)(self._embed)

    def _embed(self, text: str) -> Floats:
        # SigLIP 2 was trained on lower case, and its tokenizer does not see to that.
        vector: Floats = self._encoder.embed([text.lower()])[0]
        return vector

    def vectors(self, texts: Sequence[str]) -> Floats:
        return np.array([self.vector(text) for text in texts])

    def log_odds(self, text: Floats, picture: Floats) -> float:
        return float(STEEPNESS * ((text - self.any_sentence) @ picture - self._even_margin))

    def chance_of(self, kind: str, picture: Floats) -> float:
        """That a picture is "drawn", or "lettered"."""
        return chance((picture @ (self._probes[kind] - self._probes["filmed"]) - PICTURE_BORDER) / PICTURE_WIDTH)

    def subtitled(self, pictures: Floats) -> Floats:
        """The chance that each has subtitles burnt in."""
        towards = self.vectors([" ".join(pair) for pair in SUBTITLED.items()]) - self.vectors(list(SUBTITLED))
        log_odds = (pictures @ towards.mean(0) - SUBTITLED_BORDER) / SUBTITLED_WIDTH
        return np.array(list(map(chance, log_odds)), np.float32)

    def abstractness(self, text: Floats) -> float:
        towards = unit(self._probes["abstract"] - self._probes["concrete"])
        return chance(((text - self.any_sentence) @ towards - ABSTRACT_BORDER) / ABSTRACT_WIDTH)


picture_model = load_once(PictureModel)
