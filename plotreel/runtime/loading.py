"""Loading a slow thing once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import wraps

from . import tasks


def load_once[*A, T](load: Callable[[*A], T]) -> Callable[[*A], T]:
    """Keeps what `load` returns. Threads that ask for the same thing share one load, and wait for no other."""
    loaded: dict[Hashable, T] = {}
    locks: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    @wraps(load, updated=())
    def get(*arguments: *A) -> T:
        if arguments not in loaded:
            while not locks[arguments].acquire(timeout=0.2):
                tasks.check()
            try:
                if arguments not in loaded:
                    loaded[arguments] = load(*arguments)
            finally:
                locks[arguments].release()
        return loaded[arguments]

    return get
