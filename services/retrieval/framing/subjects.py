"""Finding what a shot is of: the thing that its line names, or else a person or an animal."""

import re
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from plotreel.models.encoder import Floats, encoder
from plotreel.runtime.settings import settings
from plotreel.text.words import stems_of
from plotreel.timeline.framing import Rect

ALWAYS_SOUGHT = ("a human face", "a person", "an animal")
FACE, PERSON = 0, 1
# The share of a box's best chance that its chance of being a person must be.
SEEMS_A_PERSON = 0.25
# A line's subject comes early in it, so each of its words counts for this much of the one before.
MOST_WORDS, LATER_WORD = 6, 0.8
# The model's chances are low even when it is right.
LEAST_CHANCE, FAINTEST_CHANCE = 0.03, 0.005
# A box that is this share of the picture is the setting, and one this small is a detail.
SETTING, DETAIL = 0.85, 0.01
# Another of the same kind belongs to the subject if it has this share of its chance, and of its area.
AS_LIKELY, AS_LARGE = 0.6, 0.5
# A face is kept with this many times its own width, for the ears and the hair.
HEAD_ROOM = 1.1
# Of two people, the larger is more likely the subject: chances go by this power of the area.
SIZE_WEIGHT, USUAL_AREA = 0.25, 0.1


class _Found:
    """A box for each patch of a picture, and its chance of being each thing that was sought."""

    def __init__(self, frame: NDArray[np.uint8], words: list[str]) -> None:
        model = encoder(settings().subject_finder, "boxes")
        names = [model.tokenizer.encode(name) for name in (*ALWAYS_SOUGHT, *(f"a {word}" for word in words))]
        found = model.run_tokens(names, rgb=np.array(Image.fromarray(frame).resize(model.facts["size"]))[None])[0]
        starts, ends = (np.clip(found[:, :2] + side * found[:, 2:4] / 2, 0, 1) for side in (-1, 1))
        self.boxes = [Rect(*box) for box in np.hstack([starts, ends - starts]).tolist()]
        self.centres, self.areas = (starts + ends) / 2, (ends - starts).prod(1)
        weights = np.array([1.0] * len(ALWAYS_SOUGHT) + [LATER_WORD**at for at in range(len(words))])
        plausible = (self.areas < SETTING) * np.minimum(1, self.areas / DETAIL)
        self.chances: Floats = weights * plausible[:, None] / (1 + np.exp(-found[:, 4:]))
        self.chances[:, PERSON : len(ALWAYS_SOUGHT)] *= (self.areas[:, None] / USUAL_AREA) ** SIZE_WEIGHT

    def head_of(self, at: int) -> Rect:
        """The box itself, unless it is a person whose face is in view."""
        box = self.boxes[at]
        is_inside = (np.abs(self.centres - box.centre) <= (box.width / 2, box.height / 2)).all(1)
        chances = self.chances[:, FACE] * is_inside
        is_person = self.chances[at, [FACE, PERSON]].max() >= SEEMS_A_PERSON * self.chances[at].max()
        if not is_person or chances.max() < LEAST_CHANCE:
            return box
        margin = (HEAD_ROOM - 1) / 2
        head = self.boxes[int(chances.argmax())].part(Rect(-margin, -margin, HEAD_ROOM, HEAD_ROOM))
        return head.inside_frame()

    def group_of(self, at: int, name: int) -> Rect:
        is_likely = self.chances[:, name] >= AS_LIKELY * self.chances[at, name]
        others = np.flatnonzero(is_likely & (self.areas >= AS_LARGE * self.areas[at])).tolist()
        return reduce(Rect.joined, map(self.head_of, [at, *others]))


def subject_in(frame: NDArray[np.uint8], text: str, must_crop: bool) -> Rect:
    """A crop that must be made takes the best guess, and one of two people. Otherwise doubt gives the whole picture."""
    words = list(dict.fromkeys(word for word in re.findall(r"[^\W\d_]{3,}", text.lower()) if stems_of(word)))
    found = _Found(frame, words[:MOST_WORDS])
    best, name = map(int, np.unravel_index(found.chances.argmax(), found.chances.shape))
    if found.chances[best, name] < (FAINTEST_CHANCE if must_crop else LEAST_CHANCE):
        return Rect()
    return found.head_of(best) if must_crop else found.group_of(best, name)
