"""Writing several stories at once, a token of each a step. None waits for another to finish its line."""

import copy
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from plotreel.errors import BadInput
from plotreel.models.encoder import Floats
from plotreel.models.language import LanguageModel, Memory, Text
from plotreel.runtime import tasks
from plotreel.runtime.metrics import BATCH_ROWS

# Shared out among the callers, who get at least one each. On a CPU, more stories at once gain no speed.
SEATS = 8
READ_A_STEP = 32
REPETITION_PENALTY = 1.1
PHRASE_TOKENS = 4


class Prompt(NamedTuple):
    text: str
    most_tokens: int
    # Whether what has been added to the text is enough.
    is_done: Callable[[str], bool]
    # No phrase of this may be written again.
    stale: str


# It yields prompts, and is sent what the model adds to each.
Story = Generator[Prompt, str]


@dataclass(eq=False)
class Seat:
    story: Story
    top_k: int
    temperature: float
    rng: np.random.Generator
    text: Text = field(default_factory=lambda: Text([]))
    prompt: Prompt | None = None
    added: list[int] = field(default_factory=list)
    # The words that would carry on a stale phrase, by the tokens before them.
    banned: dict[tuple[int, ...], list[int]] = field(default_factory=dict)
    ended: bool = False
    error: Exception | None = None

    def pick(self, logits: Floats) -> int:
        said = logits[self.added]
        logits[self.added] = np.where(said > 0, said / REPETITION_PENALTY, said * REPETITION_PENALTY)
        logits[self.banned.get(tuple(self.text.tokens[-PHRASE_TOKENS:]), [])] = -np.inf
        best = np.argpartition(logits, -min(self.top_k, len(logits)))[-self.top_k :]
        return int(best[np.argmax(logits[best] / self.temperature + self.rng.gumbel(size=len(best)))])


class Desk:
    """Every prompt follows the `opening`, which is read once. Whichever caller is free takes the next step for all."""

    def __init__(self, model: LanguageModel, opening: Text, memory: Memory) -> None:
        self._model, self._opening, self._start = model, opening, memory
        self._memory: Memory | None = None
        self._seated: list[Seat] = []
        self._arriving: deque[Seat] = deque()
        self._callers: list[object] = []
        self._turn = threading.Lock()

    def write(self, seats: Sequence[Seat]) -> Iterator[None]:
        """Yields as the work goes on, until all these stories are written."""
        waiting, writing = deque(seats), list[Seat]()
        self._callers.append(caller := object())
        try:
            while waiting or writing:
                while waiting and len(writing) < max(1, SEATS // len(self._callers)):
                    writing.append(waiting.popleft())
                    self._arriving.append(writing[-1])
                if self._turn.acquire(timeout=0.05):
                    try:
                        self._step()
                    finally:
                        self._turn.release()
                tasks.check()
                writing = [seat for seat in writing if not seat.ended]
                if error := next((seat.error for seat in seats if seat.error), None):
                    raise error
                yield
        finally:
            self._callers.remove(caller)
            for seat in writing:
                seat.ended = True

    def _step(self) -> None:
        self._seated = [seat for seat in self._seated if not seat.ended]
        while self._arriving:
            seat = self._arriving.popleft()
            seat.text = copy.deepcopy(self._opening)
            self._ask(seat, None)
            self._seated += [seat] * (not seat.ended)
        if seats := self._seated:
            if self._memory is None:
                self._memory = self._start.copy()
            BATCH_ROWS.labels("writer").observe(len(seats))
            try:
                logits = self._memory.read([seat.text for seat in seats], READ_A_STEP)
            except Exception as error:
                for seat in seats:
                    seat.ended, seat.error = True, error
                raise
            for seat, scores in zip(seats, logits, strict=True):
                if len(seat.text.places) == len(seat.text.tokens):
                    self._add(seat, seat.pick(scores))
        if all(seat.ended for seat in seats):
            self._memory = None

    def _add(self, seat: Seat, token: int) -> None:
        assert seat.prompt
        seat.text.tokens.append(token)
        seat.added.append(token)
        added = self._model.tokenizer.decode(seat.added)
        if token in self._model.ends or len(seat.added) == seat.prompt.most_tokens or seat.prompt.is_done(added):
            self._ask(seat, added)

    def _ask(self, seat: Seat, added: str | None) -> None:
        """A story's error is kept for its own caller."""
        try:
            seat.prompt, seat.added = next(seat.story) if added is None else seat.story.send(added), []
            seat.text.become(self._opening.tokens + self._model.encode(seat.prompt.text))
            seat.banned, stale = {}, self._model.encode(seat.prompt.stale)
            for at in range(PHRASE_TOKENS, len(stale)):
                if self._model.tokenizer.decode([stale[at]]).startswith(" "):
                    seat.banned.setdefault(tuple(stale[at - PHRASE_TOKENS : at]), []).append(stale[at])
            if len(seat.text.tokens) + seat.prompt.most_tokens > self._model.facts["context"]:
                raise BadInput("The brief is more than the writer can read. Give fewer characters and events.", "LIMIT")
        except StopIteration:
            seat.ended = True
        except Exception as error:
            seat.error, seat.ended = error, True
