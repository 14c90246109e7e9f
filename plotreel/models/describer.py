"""Saying what pictures show, with a vision-language model. It is seldom needed, so it is not kept loaded."""

from itertools import count

import numpy as np
from PIL import Image

from plotreel.runtime import tasks

from .encoder import Encoder
from .language import LanguageModel, Memory, Text

MAX_TOKENS = 26
# Each step's time grows with all that the texts in it hold.
AT_ONCE = 4


def describe(name: str, pictures: list[Image.Image]) -> list[str]:
    vision, model = Encoder(name, "sight"), LanguageModel(name, "int8")
    size, descriptions = (vision.facts["side"],) * 2, []
    for first in range(0, len(pictures), AT_ONCE):
        seen = []
        for picture in pictures[first : first + AT_ONCE]:
            tasks.check()
            seen.append(vision.run({"rgb": np.array(picture.resize(size))[None]})[0])
        memory, parts, prompt = Memory(model, np.concatenate(seen)), count(-1, -1), vision.facts["prompt"]
        writing = texts = [Text([next(parts) if token is None else token for token in prompt]) for _ in seen]
        for _ in range(MAX_TOKENS):
            for text, logits in zip(writing, memory.read(writing, len(prompt)), strict=True):
                text.tokens.append(int(logits.argmax()))
            writing = [text for text in writing if text.tokens[-1] not in model.ends]
            if not writing:
                break
        descriptions += [model.tokenizer.decode(text.tokens[len(prompt) :]) for text in texts]
    return descriptions
