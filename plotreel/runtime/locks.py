"""Taking turns: among threads, among processes on one disk, and among replicas. A killed holder frees its lock."""

import fcntl
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from plotreel.errors import Unavailable
from plotreel.storage.files import hidden_name
from plotreel.storage.places import Place

from . import tasks
from .extras import needing
from .settings import settings

SILENT_SECONDS = 60

_held_here: dict[str, threading.Lock] = defaultdict(threading.Lock)


def _wait_for(acquire: Callable[[], object], stage: str) -> None:
    while not acquire():
        tasks.report(stage)
        tasks.sleep(0.2)


def _lock_in_postgres(url: str, name: str, stage: str, shared: bool, held: ExitStack) -> None:
    """The lock goes with the connection."""
    with needing("postgres", "PLOTREEL_DATABASE_URL"):
        import psycopg

    function = b"pg_try_advisory_lock_shared" if shared else b"pg_try_advisory_lock"
    task, released = tasks.current(), threading.Event()

    def hold() -> None:
        """Work stops if the lock is lost. A holder that goes silent loses it."""
        while not released.wait(SILENT_SECONDS / 6):
            try:
                database.execute("SELECT 1")
            except psycopg.Error:
                if not released.is_set():
                    task.cancel()
                return

    try:
        options = f"-c idle_session_timeout={SILENT_SECONDS}s"
        database = held.enter_context(psycopg.connect(url, autocommit=True, connect_timeout=10, options=options))
        _wait_for(lambda: database.execute(b"SELECT %s(hashtext(%%s))" % function, [name]).fetchall()[0][0], stage)
        held.callback(released.set)
        threading.Thread(target=hold, daemon=True).start()
    except psycopg.OperationalError as error:
        raise Unavailable("PostgreSQL does not answer. Check PLOTREEL_DATABASE_URL.", "DATABASE_DOWN") from error


@contextmanager
def named_lock(name: str, stage: str, shared: bool = False) -> Iterator[None]:
    """`stage` is reported while it waits. Replicas that ask for it as `shared` may hold it together."""
    with ExitStack() as held:
        _wait_for(lambda: _held_here[name].acquire(blocking=False), stage)
        held.callback(_held_here[name].release)
        if url := settings().database_url:
            _lock_in_postgres(url.get_secret_value(), name, stage, shared, held)
        yield


def _try_file_lock(path: Path, held: ExitStack) -> bool:
    with ExitStack() as attempt, suppress(BlockingIOError, FileNotFoundError):
        file = attempt.enter_context(path.open("a"))
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have deleted it since it was opened.
        if os.path.samestat(path.stat(), os.fstat(file.fileno())):
            attempt.callback(path.unlink, missing_ok=True)
            held.push(attempt.pop_all())
            return True
    return False


@contextmanager
def film_lock(film: Place) -> Iterator[None]:
    """Held while a film and the files beside it are written, so that they all come from one run."""
    stage = f"Waiting for another run that writes {film.name}"
    with ExitStack() as held:
        if isinstance(film, Path):
            film.parent.mkdir(parents=True, exist_ok=True)
            # filelock would leave its file in the user's folder.
            lock = film.with_name(f"{hidden_name(film.with_suffix(''))}.lock")
            _wait_for(lambda: _try_file_lock(lock, held), stage)
        else:
            held.enter_context(named_lock(str(film), stage))
        yield
