"""Progress on stderr: bars in a terminal, and a line a stage in a log."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich import progress as rich
from rich.console import Console

from plotreel.client import Client
from plotreel.errors import PlotreelError
from plotreel.runtime.tasks import Task
from plotreel.v1.common_pb2 import Progress
from plotreel.v1.server_pb2 import GetInfoRequest


class Display:
    """One bar for the work, and one for a model that is being fetched for it."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
        )
        self.bars = rich.Progress(
            *columns,
            rich.TimeElapsedColumn(),
            console=self.console,
            transient=True,
            disable=not self.console.is_terminal,
        )
        self.shown: dict[str, tuple[str, rich.TaskID]] = {}

    def show(self, progress: Progress, slot: str = "work") -> None:
        if progress.notice:
            self.console.print(progress.notice)
            return
        if slot in self.shown and self.shown[slot][0] != progress.stage:
            self.bars.remove_task(self.shown.pop(slot)[1])
        if progress.stage:
            if slot not in self.shown:
                self.shown[slot] = progress.stage, self.bars.add_task(progress.stage, total=None)
                if not self.console.is_terminal:
                    self.console.print(f"{progress.stage}...")
            latest = f": {' '.join(progress.drafts[0].split())[-50:]:50}" if progress.drafts else ""
            self.bars.update(
                self.shown[slot][1],
                completed=progress.done,
                total=progress.total or None,
                description=progress.stage + latest,
            )


def here[T](work: Callable[[], T]) -> T:
    """Runs work in this process, with its progress on show."""
    display = Display()
    with display.bars:
        return Task(display.show).run(work)


@contextmanager
def connected() -> Iterator[Client]:
    display, finished = Display(), threading.Event()

    def watch_models() -> None:
        with suppress(PlotreelError, ValueError):
            while not finished.wait(0.5):
                preparing = client.stubs.server.GetInfo(GetInfoRequest(), timeout=30).preparing
                display.show(preparing[0] if preparing else Progress(), "model")

    with Client(on_progress=display.show) as client, display.bars:
        threading.Thread(target=watch_models, daemon=True).start()
        try:
            yield client
        finally:
            finished.set()
