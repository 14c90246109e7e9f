"""The one local server of a PLOTREEL_HOME: started on demand, shared, and gone with its last client.

Three file locks do it, and the kernel frees them even if their holder is killed. Every client holds
`clients` shared, the server holds `server`, and whoever is starting or finding the server holds `start`.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from plotreel.errors import Refused, Unavailable
from plotreel.runtime.settings import settings

if TYPE_CHECKING:
    from .serving import Server

# A longer log is set aside when a server starts.
MAX_LOG_BYTES = 5 * 2**20


def _run_file(name: str) -> Path:
    settings().home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (settings().home / "run").mkdir(mode=0o700, exist_ok=True)
    return settings().home / "run" / name


def _lock(name: str, mode: int) -> IO[str]:
    """Held until the file is closed."""
    file = _run_file(f"{name}.lock").open("a")
    try:
        fcntl.flock(file, mode)
    except BaseException:
        file.close()
        raise
    return file


def _try_lock(name: str) -> IO[str] | None:
    with suppress(BlockingIOError):
        return _lock(name, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return None


def _new_address() -> str:
    # Not under the home, whose path may be longer than a socket's can be. Only the owner can enter the folder.
    address = f"unix:{tempfile.mkdtemp(prefix='plotreel-')}/socket"
    _run_file("address").write_text(address)
    return address


class Lease:
    """Keeps the local server alive until it is released."""

    def __init__(self) -> None:
        self._held = _lock("clients", fcntl.LOCK_SH)
        self._child: subprocess.Popen[bytes] | None = None
        try:
            with _lock("start", fcntl.LOCK_EX):
                if vacant := _try_lock("server"):
                    with vacant:
                        self._start(vacant.fileno())
                self.address = _run_file("address").read_text()
        except BaseException:
            self.release()
            raise

    def _start(self, server_lock: int) -> None:
        log = settings().home / "server.log"
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            log.replace(log.with_name("server.log.1"))
        with log.open("a") as errors:
            self._child = subprocess.Popen(
                [sys.executable, "-Pm", "plotreel.rpc.local", _new_address(), str(server_lock)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                pass_fds=[server_lock],
                # Ctrl-C in this terminal must not stop a server that other commands are using.
                start_new_session=True,
            )
        assert self._child.stdout
        with self._child.stdout as ready:
            if not ready.readline():
                raise Unavailable(f"The local server did not start. {log} says why.", "SERVICE_DOWN")

    def is_served(self) -> bool:
        """Whether the server that it was taken on is still running."""
        with _lock("start", fcntl.LOCK_EX):
            if vacant := _try_lock("server"):
                vacant.close()
            return not vacant and _run_file("address").read_text() == self.address

    def release(self) -> None:
        """The last client also waits for the server to go, so that a command leaves no process behind."""
        self._held.close()
        # Given a moment, a server with no clients left takes `clients`, and holds it until it has exited.
        time.sleep(0.01)
        _lock("clients", fcntl.LOCK_SH).close()
        if self._child:
            self._child.poll()


def _remove_socket(address: str) -> None:
    shutil.rmtree(Path(address.removeprefix("unix:")).parent, ignore_errors=True)


@contextmanager
def kept_warm(more_addresses: Sequence[str]) -> Iterator[Server]:
    """Makes this process the local server, and its own client, for the length of the block."""
    from .serving import Server

    with ExitStack() as held:
        held.enter_context(_lock("clients", fcntl.LOCK_SH))
        with _lock("start", fcntl.LOCK_EX):
            vacant = _try_lock("server")
            if not vacant:
                raise Refused(f"A server is already running for {settings().home}. Stop it, or let its commands end.")
            held.enter_context(vacant)
            address = _new_address()
            held.callback(_remove_socket, address)
            server = held.enter_context(Server(None, [address, *more_addresses]))
        yield server


def _serve_until_unused(address: str, server_lock: int) -> None:
    from plotreel.runtime.logs import start_logging

    from .serving import Server

    start_logging(calls=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Server(None, [address]) as server, suppress(KeyboardInterrupt, BrokenPipeError):
        server.become_ready()
        os.write(sys.stdout.fileno(), b"ready\n")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        _unused = _lock("clients", fcntl.LOCK_EX)
    _remove_socket(address)
    # Freed before `clients`, so that the next client finds the place vacant.
    os.close(server_lock)
    # A thread that is inside a model or a download cannot be joined, and has nothing left to save.
    os._exit(0)


if __name__ == "__main__":
    _serve_until_unused(sys.argv[1], int(sys.argv[2]))
