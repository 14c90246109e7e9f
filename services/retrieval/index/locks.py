"""One writer to a library at a time, in this process and across replicas."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from plotreel import access, tasks
from plotreel.errors import Unavailable
from plotreel.settings import settings

SILENT_SECONDS = 60

_writers: dict[str, threading.Lock] = defaultdict(threading.Lock)


def _wait_for(acquire: Callable[[], object]) -> None:
    while not acquire():
        tasks.report("Waiting for another run on this library")
        tasks.sleep(0.2)


def _lock_in_postgres(url: str, library: str, shared: bool, held: ExitStack) -> None:
    """The lock goes with the connection, so a process that is killed frees it."""
    import psycopg

    query = b"SELECT pg_try_advisory_lock%s(hashtext(%%s))" % (b"_shared" * shared)
    task, released = tasks.current(), threading.Event()

    def hold() -> None:
        """Work stops if the lock is lost. A holder that goes silent loses it."""
        while not released.wait(SILENT_SECONDS / 6):
            try:
                database.execute("SELECT 1")
            except psycopg.Error:
                return None if released.is_set() else task.cancel()

    try:
        options = f"-c idle_session_timeout={SILENT_SECONDS}s"
        database = held.enter_context(psycopg.connect(url, autocommit=True, connect_timeout=10, options=options))
        _wait_for(lambda: database.execute(query, [f"plotreel.{library}"]).fetchall()[0][0])
        held.callback(released.set)
        threading.Thread(target=hold, daemon=True).start()
    except psycopg.OperationalError as error:
        raise Unavailable("PostgreSQL does not answer. Check PLOTREEL_DATABASE_URL.", "DATABASE_DOWN") from error


@contextmanager
def sole_writer(library: str, shard: bool = False) -> Iterator[None]:
    """The shards of a run count as one writer."""
    access.require_library(library := library or "default", write=True)
    with ExitStack() as held:
        _wait_for(lambda: _writers[library].acquire(blocking=False))
        held.callback(_writers[library].release)
        if url := settings().database_url:
            _lock_in_postgres(url.get_secret_value(), library, shard, held)
        yield
