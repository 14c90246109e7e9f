"""Writing plots with an instruction-tuned model on its int8 path."""

import secrets
from typing import NamedTuple

import ctranslate2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from plotreel.batching import Batcher, Row
from plotreel.models.generative import generative
from plotreel.v1.plotgen_pb2 import Brief

# On a CPU, more rows gain no speed and take gigabytes.
BATCH = 8


class Sampling(NamedTuple):
    """Rows that agree in all this can be written in one batch."""

    writer: str
    # The model keeps its reading of this for good, so it must not vary with the request.
    shared: str
    tokens: int
    top_k: int
    temperature: float
    # CTranslate2 has one random generator, and a seed gives other text in another batch.
    seed: int | None
    request: object


def _write(sampling: Sampling, rows: list[Row[Sampling, str, str]]) -> list[str]:
    writer = InstructWriter(sampling.writer).writer
    tokenizer = writer.tokenizer

    def split(text: str) -> list[str]:
        return list(tokenizer.encode(text, add_special_tokens=False).tokens)

    prompts = [split(row.item) for row in rows]
    # Only as many tokens as the shortest row has are read in one go, so blank lines even the rows out.
    prompts = [split("\n")[-1:] * (max(map(len, prompts)) - len(prompt)) + prompt for prompt in prompts]
    ctranslate2.set_random_seed(secrets.randbits(31) if sampling.seed is None else sampling.seed)
    results = writer.model.generate_batch(
        prompts,
        static_prompt=split(sampling.shared),
        include_prompt_in_result=False,
        max_length=sampling.tokens,
        callback=lambda step: rows[step.batch_id].task.cancelled or "\n" in tokenizer.decode([step.token_id]),
        sampling_topk=sampling.top_k,
        sampling_temperature=sampling.temperature,
        repetition_penalty=1.1,
    )
    return [tokenizer.decode(result.sequences_ids[0]).partition("\n")[0] for result in results]


_batches = Batcher("writer", _write, BATCH)


class InstructWriter:
    def __init__(self, name: str) -> None:
        self.name, self.writer = name, generative(ctranslate2.Generator, name, "int8")

    def prompt(self, turns: list[str]) -> str:
        """The user's and the model's turns, ending with the user's."""
        facts = self.writer.facts
        messages = [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)]
        template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(
            facts["chat_template"]
        )
        return template.render(messages=messages, add_generation_prompt=True, **facts["special_tokens"])

    def finish_lines(self, shared: str, texts: list[str], tokens: int, brief: Brief, seed: int) -> list[str]:
        """What follows `shared` and then each text, up to the end of the line. A seeded brief runs alone."""
        alone = (seed, object()) if brief.HasField("seed") else (None, None)
        return _batches.map(
            Sampling(self.name, shared, tokens, brief.top_k or 20, brief.temperature or 0.6, *alone), texts
        )
