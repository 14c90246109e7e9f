"""Waiting for an engine in a way that can be cancelled, even while the engine is silent."""

import queue
import threading
from collections.abc import Callable, Iterator

from plotreel.runtime import tasks

# Takes the next part of an answer, and says whether to stop.
type Take = Callable[[str], bool]


def parts_from(ask: Callable[[Take], object]) -> Iterator[str]:
    """`ask` runs in another thread, and is left to finish alone if the task is cancelled."""
    task, parts = tasks.current(), queue.SimpleQueue[str | Exception | None]()

    def take(part: str) -> bool:
        parts.put(part)
        return task.cancelled

    def work() -> None:
        try:
            ask(take)
        except Exception as error:
            parts.put(error)
        parts.put(None)

    threading.Thread(target=work, daemon=True).start()
    with task.on_cancel(lambda: parts.put(None)):
        while (part := parts.get()) is not None:
            if isinstance(part, Exception):
                raise part
            if part:
                yield part
    tasks.check()
