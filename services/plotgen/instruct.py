"""Writing plots with an instruction-tuned model on its int8 path."""

import threading
from typing import Any

import ctranslate2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from plotreel import tasks
from plotreel.models.generative import generative

# CTranslate2 has one random generator, and a seed gives other text in another batch.
_alone = threading.Lock()


class InstructWriter:
    def __init__(self, name: str) -> None:
        self.writer = generative(ctranslate2.Generator, name, "int8")

    def prompt(self, turns: list[str]) -> str:
        """The user's and the model's turns, ending with the user's."""
        facts = self.writer.facts
        messages = [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)]
        template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(
            facts["chat_template"]
        )
        return template.render(messages=messages, add_generation_prompt=True, **facts["special_tokens"])

    def finish_lines(self, shared: str, texts: list[str], tokens: int, seed: int, **sampling: Any) -> list[str]:
        """What follows `shared` and then each text, up to the end of the line. All are written in one batch.

        The model keeps its reading of `shared` for good, so that must not vary with the request.
        """
        tokenizer, task = self.writer.tokenizer, tasks.current()

        def split(text: str) -> list[str]:
            return list(tokenizer.encode(text, add_special_tokens=False).tokens)

        rows = [split(text) for text in texts]
        # Only as many tokens as the shortest row has are read in one go, so blank lines even the rows out.
        rows = [split("\n")[-1:] * (max(map(len, rows)) - len(row)) + row for row in rows]
        with _alone:
            tasks.check()
            ctranslate2.set_random_seed(seed)
            results = self.writer.model.generate_batch(
                rows,
                static_prompt=split(shared),
                include_prompt_in_result=False,
                max_length=tokens,
                callback=lambda step: task.cancelled or "\n" in tokenizer.decode([step.token_id]),
                **sampling,
            )
        tasks.check()
        return [tokenizer.decode(result.sequences_ids[0]).partition("\n")[0] for result in results]
