"""Lets requests that arrive together share a model's batch."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field

from . import tasks
from .metrics import BATCH_ROWS

# Callers that were just answered tend to ask again, and are given this long to join the next batch.
LINGER_SECONDS = 0.03


@dataclass(eq=False)
class Row[K: Hashable, A, B]:
    kind: K
    item: A
    task: tasks.Task
    result: Future[B] = field(default_factory=Future)


class Batcher[K: Hashable, A, B]:
    """One thread runs the model, on the oldest row and others of its kind. Abandoned rows are dropped."""

    def __init__(self, name: str, run: Callable[[K, list[Row[K, A, B]]], Sequence[B]], size: int) -> None:
        self._name, self._run, self._size = name, run, size
        self._waiting: list[Row[K, A, B]] = []
        self._arrived = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def map(self, kind: K, items: Sequence[A]) -> list[B]:
        results: list[B] = []
        # A batch at a time, so that a large request takes turns with small ones.
        for first in range(0, len(items), self._size):
            results += self._wait([Row(kind, item, tasks.current()) for item in items[first : first + self._size]])
        return results

    def _wait(self, rows: list[Row[K, A, B]]) -> list[B]:
        with self._arrived:
            self._waiting += rows
            self._arrived.notify()
        try:
            with tasks.current().on_cancel(lambda: [row.result.cancel() for row in rows]):
                return [row.result.result() for row in rows]
        except CancelledError:
            tasks.check()
            raise

    def _take(self) -> list[Row[K, A, B]]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting)
            rows = [row for row in self._waiting if row.kind == self._waiting[0].kind][: self._size]
            self._waiting = [row for row in self._waiting if row not in rows]
        return [row for row in rows if row.result.set_running_or_notify_cancel()]

    def _work(self) -> None:
        while True:
            rows = self._take()
            if not rows:
                continue
            BATCH_ROWS.labels(self._name).observe(len(rows))
            try:
                for row, result in zip(rows, list(self._run(rows[0].kind, rows)), strict=True):
                    row.result.set_result(result)
            except Exception as error:
                for row in rows:
                    row.result.set_exception(error)
            if len({row.task for row in (*rows, *self._waiting)}) > 1:
                time.sleep(LINGER_SECONDS)
