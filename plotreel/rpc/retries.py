"""Trying again. Every call rides out a blip, and work that was accepted waits out a restart."""

import random
import time
from collections.abc import Callable
from contextlib import suppress

from plotreel.errors import PlotreelError, Unavailable
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings

RETRY_PAUSES = (0.1, 0.3, 0.9)
HEALTHY_SECONDS, MAX_FRESH_STARTS = 30, 10


def briefly[T](call: Callable[[], T]) -> T:
    for pause in RETRY_PAUSES:
        with suppress(Unavailable):
            return call()
        tasks.sleep(pause * random.uniform(0.5, 1))
    return call()


def patiently[T](work: Callable[[], T]) -> T:
    """Tries again, with backoff, while a service is down, restarting or busy."""
    pause, deadline, fresh_starts = 0.25, 0.0, 0
    while True:
        began = time.monotonic()
        try:
            return work()
        except PlotreelError as error:
            tasks.check()
            if not (error.code in ("UNAVAILABLE", "CANCELLED") or error.reason == "OVERLOADED"):
                raise
            # An attempt that got well under way shows that the last trouble was over.
            if not deadline or (time.monotonic() - began > HEALTHY_SECONDS and fresh_starts < MAX_FRESH_STARTS):
                pause, deadline, fresh_starts = 0.25, time.monotonic() + settings().retry_seconds, fresh_starts + 1
            # A busy service is making progress, so work that was accepted waits its turn.
            if time.monotonic() >= deadline and error.reason != "OVERLOADED":
                raise
            tasks.report(f"Waiting. {error}".rstrip("."))
            pause = min(2 * pause, 5)
            tasks.sleep(pause * random.uniform(0.5, 1))
