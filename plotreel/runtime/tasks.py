"""Progress and cancellation for the work in hand, wherever in the call stack it is."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from plotreel.errors import Cancelled
from plotreel.rpc.tokens import OWNER, Caller
from plotreel.v1.common_pb2 import Progress

from .settings import settings

LOWEST_PRIORITY = 19


class Task:
    """One request or job. Code that runs under it reports to it and stops when it is cancelled."""

    def __init__(
        self, listener: Callable[[Progress], object] = lambda _: None, caller: Caller = OWNER, job: str = ""
    ) -> None:
        # Who asked, and for which job. Both go with every call that it makes.
        self.listener, self.caller, self.job = listener, caller, job
        self.cancelled = False
        # Its child processes give way to all others.
        self.can_wait = False
        self._stops: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def run[A](self, work: Callable[..., A], *arguments: Any) -> A:
        token = _current.set(self)
        _running.append(self)
        try:
            check()
            return work(*arguments)
        finally:
            _running.remove(self)
            _current.reset(token)

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            stops = list(self._stops)
        for stop in stops:
            stop()

    @contextmanager
    def on_cancel(self, stop: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._stops.append(stop)
        try:
            if self.cancelled:
                stop()
            yield
        finally:
            with self._lock:
                self._stops.remove(stop)


_IDLE = Task()
_current: ContextVar[Task] = ContextVar("task", default=_IDLE)
_running: list[Task] = []
current = _current.get


def running() -> list[Task]:
    return list(_running)


def check() -> None:
    if current().cancelled:
        raise Cancelled("Cancelled.")


def sleep(seconds: float) -> None:
    woken = threading.Event()
    with current().on_cancel(woken.set):
        woken.wait(seconds)
    check()


def report(stage: str, done: float = 0, total: float = 0, drafts: Sequence[str] = ()) -> None:
    check()
    current().listener(Progress(stage=stage, done=done, total=total, drafts=drafts))


def notify(notice: str) -> None:
    current().listener(Progress(notice=notice))


def parallel[A, B](work: Callable[[A], B], items: Iterable[A], workers: int = 0) -> list[B]:
    """Maps over the thread budget. The first failure stops the rest."""
    group = Task(current().listener, current().caller, current().job)
    with current().on_cancel(group.cancel), ThreadPoolExecutor(workers or settings().threads) as pool:
        futures = [pool.submit(group.run, work, item) for item in items]
        try:
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        except BaseException:
            group.cancel()
            raise
        return [future.result() for future in futures]


@contextmanager
def process(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A child process that does not outlive the block or the task."""
    check()
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(command, **options) as child, current().on_cancel(child.kill):
        try:
            if current().can_wait:
                os.setpriority(os.PRIO_PROCESS, child.pid, LOWEST_PRIORITY)
            yield child
        finally:
            child.kill()
            check()


def collect_notices() -> list[str]:
    """A list that the current task's notices go to from now on, for a call that cannot stream them."""
    notices: list[str] = []

    def hear(progress: Progress) -> None:
        if progress.notice and progress.notice not in notices:
            notices.append(progress.notice)

    current().listener = hear
    return notices
