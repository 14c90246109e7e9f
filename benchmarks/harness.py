"""Shared by the benchmarks: the data, a fresh home, and timing a command with its peak memory."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from plotreel import Client
from plotreel.runtime.settings import settings

PLOTREEL = [sys.executable, "-m", "plotreel"]


class Run(NamedTuple):
    seconds: float
    peak_mb: int
    output: str

    def rows(self):
        return [json.loads(line) for line in self.output.splitlines()]


def data():
    if not (folder := os.environ.get("PLOTREEL_TEST_DATA")):
        sys.exit("Set PLOTREEL_TEST_DATA to the folder of real data that docs/benchmarks.md describes.")
    return Path(folder).absolute()


@contextmanager
def scratch():
    """A folder that also holds this run's PLOTREEL_HOME."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PLOTREEL_HOME"] = f"{folder}/home"
        settings.cache_clear()
        yield Path(folder)


def timed(*command):
    """Memory is that of the command and all that it starts, the local server included."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, peak = time.monotonic(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        seconds = time.monotonic() - began
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(errors.read())
        return Run(round(seconds, 2), peak >> 20, output.read())


def server_peak_mb():
    """Of the local server that this process started. Linux keeps the figure."""
    status = Path(f"/proc/{psutil.Process().children()[0].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


def plotreel(*arguments):
    return timed(*PLOTREEL, *arguments)


def baseline(name, *arguments, python=sys.executable):
    """Runs benchmarks/baselines/NAME.py in its own process."""
    return timed(python, Path(__file__).parent / "baselines" / f"{name}.py", *arguments)


def moviepy_baseline(timeline, output):
    """In the environment that `make bench` makes for MoviePy."""
    from plotreel.services.render.fonts import Typeface

    python = Path(sys.prefix, "moviepy/bin/python")
    return baseline("moviepy_film", timeline, output, Typeface("").paths[0], python=python)


def run_parts(*parts, connect=False):
    """Each part that the command line names, or else all. It gets a fresh folder and home, and perhaps a client."""
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with scratch() as folder, Client() if connect else nullcontext() as client:
                part(folder, client) if connect else part(folder)


def clocked(work):
    began = time.monotonic()
    return work(), time.monotonic() - began


def forget_renders():
    shutil.rmtree(settings().home / "renders", ignore_errors=True)


def show(name, /, **figures):
    print(
        f"{name}: " + ", ".join(f"{key} {round(v, 3) if isinstance(v, float) else v}" for key, v in figures.items()),
        flush=True,
    )
