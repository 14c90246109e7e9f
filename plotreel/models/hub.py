"""Getting a model's files, once, and telling clients how that goes."""

import hashlib
import io
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from .. import tasks
from ..errors import Refused
from ..files import atomic
from ..settings import settings
from ..v1.common_pb2 import Progress

# Raise it when a recipe in convert.py changes what it writes.
CONVERSION_VERSION = 2
VOICE_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")

preparing: dict[str, Progress] = {}


def is_voice(name: str) -> bool:
    return name.endswith(".onnx") or bool(VOICE_NAME.fullmatch(name))


def load_once[**P, T](load: Callable[P, T]) -> Callable[P, T]:
    """Keeps what `load` returns. Threads that ask together share one load."""
    cached, lock = cache(load), threading.RLock()

    @wraps(load)
    def locked(*args: Any, **kwargs: Any) -> T:
        with lock:
            return cached(*args, **kwargs)

    return cast(Callable[P, T], locked)


@contextmanager
def announce(stage: str) -> Iterator[Progress]:
    preparing[stage] = progress = Progress(stage=stage)
    try:
        yield progress
    finally:
        preparing.pop(stage, None)


def _unavailable(name: str, cause: object) -> Refused:
    return Refused(
        f"Cannot get the model {name}: {cause}. Check its name and the connection to huggingface.co, "
        "or give a folder that holds it.",
        "MODEL_UNAVAILABLE",
    )


def _record(name: str, form: str, version: int = 1) -> Path:
    """Where the cache keeps one form of a model. A folder whose files change gets a new place."""
    stamp = [(f.name, f.stat().st_mtime_ns) for f in sorted(Path(name).iterdir())] if Path(name).is_dir() else []
    key = hashlib.sha256(repr((name, form, stamp, version)).encode()).hexdigest()[:12]
    return settings().cache / "models" / f"{Path(name).name}-{key}"


def fetch(name: str, files: Sequence[str] = ()) -> Path:
    """The folder of a model, given by hub name or path. Once it is here, the hub is not asked again."""
    if Path(name).is_dir():
        return Path(name)
    record = _record(name, repr(files))
    with suppress(FileNotFoundError):
        if (folder := Path(record.read_text())).is_dir():
            return folder
    folder = _download(name, files)
    with atomic(record) as draft:
        draft.write_text(str(folder))
    return folder


def _download(name: str, files: Sequence[str]) -> Path:
    from huggingface_hub import constants, list_repo_files, snapshot_download
    from tqdm import tqdm

    task = tasks.current()
    with announce(f"Downloading {name}") as progress:

        class Bar(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                kwargs.update(file=io.StringIO(), disable=False)
                super().__init__(*args, **kwargs)

            def update(self, n: float | None = 1) -> None:
                task.run(super().update, n)
                if self.unit == "B" and self.total:
                    progress.done, progress.total = self.n, self.total

        try:
            if not files and not constants.HF_HUB_OFFLINE:
                safe = any(file.endswith(".safetensors") and "/" not in file for file in list_repo_files(name))
                files = [
                    "*.json",
                    "*.txt",
                    "*.model",
                    "*.jinja",
                    "*.safetensors" if safe else "*pytorch_model*.bin",
                ]
            patterns = {"allow_patterns": list(files) or None, "ignore_patterns": ["onnx/*", "openvino/*"]}
            return Path(snapshot_download(name, tqdm_class=Bar, **patterns))  # type: ignore[call-overload]
        except Exception as error:
            tasks.check()
            raise _unavailable(name, str(error).strip().splitlines()[0].rstrip(".")) from error


def converted(name: str, recipe: str) -> Path:
    """The folder of a model as one of convert.py's recipes leaves it.

    Another process converts it, so that a server never holds torch and the full weights for that.
    """
    target = _record(name, recipe, CONVERSION_VERSION)
    if target.is_dir():
        return target
    source = fetch(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), announce(f"Converting {name}"):
        if not target.is_dir():
            with atomic(target) as draft:
                command = [sys.executable, "-Pm", "plotreel.models.convert", recipe, str(source), str(draft)]
                with tasks.process(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
                    log = child.communicate()[0].decode(errors="replace").strip().splitlines()
                if child.returncode:
                    raise _unavailable(name, f"it did not convert ({log[-1][:300] if log else 'killed'})")
    return target
