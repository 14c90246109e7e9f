"""Taking turns: among threads, among processes on one disk, and among replicas. A killed holder frees its lock."""

import fcntl
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from plotreel.errors import Unavailable
from plotreel.storage.files import hidden_name
from plotreel.storage.places import Place

from . import tasks
from .extras import needing
from .settings import settings

SILENT_SECONDS, CHECK_SECONDS = 60, 1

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
    task, released, in_use = tasks.current(), threading.Event(), threading.Lock()
    database: Any = None

    def connect() -> Any:
        options = f"-c idle_session_timeout={SILENT_SECONDS}s"
        return psycopg.connect(url, autocommit=True, connect_timeout=10, options=options)

    def take(database: Any) -> bool:
        return bool(database.execute(b"SELECT %s(hashtext(%%s))" % function, [name]).fetchall()[0][0])

    def hold() -> None:
        """A holder that goes silent loses it. After an outage it is taken again, and work stops if it cannot be."""
        nonlocal database
        while not released.wait(CHECK_SECONDS):
            with suppress(psycopg.Error), in_use:
                if released.is_set():
                    return
                if not database.closed:
                    database.execute("SELECT 1")
                    continue
                database = connect()
                if not take(database):
                    task.cancel()
                    return

    def release() -> None:
        released.set()
        with in_use:
            database.close()

    try:
        database = connect()
        held.callback(release)
        _wait_for(lambda: take(database), stage)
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
