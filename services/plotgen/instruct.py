"""An instruction-tuned model, shown an example once and then asked for stories."""

from collections.abc import Iterator, Sequence

import numpy as np
from jinja2.sandbox import ImmutableSandboxedEnvironment

from plotreel.errors import BadInput
from plotreel.models.language import Memory, Text, language_model
from plotreel.runtime.loading import load_once
from plotreel.v1.plotgen_pb2 import Brief

from .desk import Desk, Seat, Story

TOP_K, TEMPERATURE = 20, 0.6


class InstructWriter:
    def __init__(self, name: str, question: str, answer: str) -> None:
        self._model, self._question, self._answer = language_model(name, "int8"), question, answer
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        self._template = environment.from_string(self._model.facts["chat_template"])
        self._opening = Text(self._model.encode(self._chat("")[0] + answer))
        self._memory = Memory(self._model)
        self._memory.read([self._opening], len(self._opening.tokens))
        self._desk = self._new_desk()

    def _new_desk(self) -> Desk:
        return Desk(self._model, self._opening, self._memory)

    def _chat(self, request: str) -> tuple[str, str, str]:
        turns = ("user", self._question), ("assistant", self._answer), ("user", request)
        messages = [{"role": role, "content": content} for role, content in turns]
        special = self._model.facts["special_tokens"]
        chat = self._template.render(messages=messages, add_generation_prompt=True, **special)
        if self._answer not in chat:
            raise BadInput("This writer's chat template rewrites earlier answers. Choose another --writer.")
        return chat.partition(self._answer)

    def asking(self, request: str) -> str:
        """What follows the example, up to where the model is to answer."""
        return self._chat(request)[2]

    def write(self, stories: Sequence[Story], brief: Brief, seed: int) -> Iterator[None]:
        """Sums depend a little on what shares a step, so a seeded brief has a desk to itself."""
        sampling = brief.top_k or TOP_K, brief.temperature or TEMPERATURE
        seats = [Seat(story, *sampling, np.random.default_rng([seed, at])) for at, story in enumerate(stories)]
        return (self._new_desk() if brief.HasField("seed") else self._desk).write(seats)


instruct_writer = load_once(InstructWriter)
