"""Asking a small model for a plot in a form that it can keep to, and reading its answer."""

import re

from plotreel.sentences import is_ended, split_sentences
from plotreel.v1.plotgen_pb2 import Brief, Plot

from .instruct import InstructWriter

TOKENS_A_SENTENCE = 45
FEWEST_WORDS, MOST_WORDS = 3, 32
ATTEMPTS = 4

EXAMPLE = """1. A fisherman rows out to sea at dawn.
2. Dark clouds gather over the water.
3. A huge wave overturns his boat.
4. In the end, his daughter pulls him onto the beach."""


def _ask(genre: str, sentences: int) -> str:
    return (
        f"Write the plot of a short {genre} film in {sentences} numbered sentences. "
        "Each sentence is short and describes one thing we see. The last sentence ends the story."
    )


def _sentences(text: str) -> list[str]:
    lines = [re.sub(r"^\d+\.\s*", "", line) for line in text.split("\n")[:-1] if re.match(r"\d+\.", line)]
    firsts = [split_sentences(line)[0] for line in lines if line.strip()]
    return list(dict.fromkeys(s for s in firsts if is_ended(s) and FEWEST_WORDS <= len(s.split()) <= MOST_WORDS))


def write_plots(writer: InstructWriter, brief: Brief, count: int, seed: int) -> list[Plot]:
    shared = writer.prompt([_ask("survival", 4), EXAMPLE, _ask(brief.genre, brief.sentences)])
    opening = f"1. {brief.start}".strip()
    plots: list[Plot] = []
    for attempt in range(ATTEMPTS):
        texts = writer.continue_texts(
            shared,
            [opening] * (count - len(plots) + 1),
            TOKENS_A_SENTENCE * brief.sentences,
            seed + attempt,
            lambda _, text: len(_sentences(opening + text)) >= brief.sentences,
            sampling_topk=30,
            sampling_temperature=0.8,
        )
        drafts = [_sentences(opening + text + "\n") for text in texts]
        plots += [Plot(genre=brief.genre, sentences=d[: brief.sentences]) for d in drafts if len(d) >= brief.sentences]
        if len(plots) >= count:
            break
    return plots[:count]
