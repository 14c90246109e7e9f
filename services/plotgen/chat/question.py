"""What a model is asked, in the form of OpenAI's chat API, which both engines take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Instruction:
    """What comes before a question. An engine need not read again what it has read."""

    text: str
    # Each is a question and its answer.
    examples: Sequence[tuple[str, str]] = ()

    def after(self, turns: Sequence[tuple[str, str]]) -> Instruction:
        return Instruction(self.text, [*self.examples, *turns])


@dataclass(frozen=True)
class Question:
    instruction: Instruction
    text: str
    max_tokens: int
    seed: int = 0
    temperature: float = 0
    top_k: int = 0
    # In llama.cpp's GBNF. Other engines are not held to it, so an answer is always checked.
    grammar: str = ""

    def body(self) -> dict[str, Any]:
        # Models that reason before they answer take this to mean that they should not.
        turns = [("system", f"{self.instruction.text} /no_think")]
        for asked, answered in self.instruction.examples:
            turns += [("user", asked), ("assistant", answered)]
        return {
            "messages": [{"role": role, "content": text} for role, text in [*turns, ("user", self.text)]],
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
            "seed": self.seed % 2**31,
            "stream": True,
        } | ({"top_k": self.top_k} if self.top_k else {})


class Chat(Protocol):
    def answer(self, question: Question, hear: Callable[[str], object] = ...) -> str:
        """`hear` is given the answer so far, as it grows."""


def text_in(chunk: dict[str, Any]) -> str:
    """What one message of a streamed answer adds to it."""
    return "".join(choice["delta"].get("content") or "" for choice in chunk.get("choices") or [])
