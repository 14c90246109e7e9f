"""Writing plots with an instruction-tuned model on its int8 path."""

import threading
from collections.abc import Callable
from typing import Any

import ctranslate2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from plotreel import tasks
from plotreel.models.generative import Generative, generative
from plotreel.models.hub import load_once

# CTranslate2 has one random generator, and a seed gives other text in another batch.
_alone = threading.Lock()


@load_once
def _writer(name: str) -> Generative:
    return generative(ctranslate2.Generator, name)


class InstructWriter:
    def __init__(self, name: str) -> None:
        self.writer = _writer(name)

    def prompt(self, turns: list[str]) -> str:
        """The user's and the model's turns, ending with the user's. A base model gets them as plain text."""
        facts = self.writer.facts
        if not facts["chat_template"]:
            return "\n\n".join(turns) + "\n\n"
        messages = [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)]
        template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(
            facts["chat_template"]
        )
        return template.render(messages=messages, add_generation_prompt=True, **facts["special_tokens"])

    def continue_texts(
        self,
        shared: str,
        openings: list[str],
        tokens: int,
        seed: int,
        finished: Callable[[int, str], bool],
        **sampling: Any,
    ) -> list[str]:
        """Goes on from `shared` and then each opening, until `finished` says so of what has been added."""
        tokenizer, task = self.writer.tokenizer, tasks.current()
        added: list[list[int]] = [[] for _ in openings]

        def step(result: Any) -> bool:
            added[result.batch_id].append(result.token_id)
            return task.cancelled or finished(result.batch_id, tokenizer.decode(added[result.batch_id]))

        def split(text: str) -> list[str]:
            return list(tokenizer.encode(text, add_special_tokens=False).tokens)

        with _alone:
            tasks.check()
            ctranslate2.set_random_seed(seed % (2**32 - 1))
            self.writer.model.generate_batch(
                [split(opening) for opening in openings],
                static_prompt=split(shared),
                cache_static_prompt=False,
                include_prompt_in_result=False,
                max_length=tokens,
                callback=step,
                **sampling,
            )
        tasks.check()
        return [tokenizer.decode(ids) for ids in added]
