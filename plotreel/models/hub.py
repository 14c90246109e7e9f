"""Getting a model's files, once, and telling clients how that goes."""

import hashlib
import io
import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from plotreel.errors import Refused
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.digests import digest_of
from plotreel.storage.files import atomic, write_text
from plotreel.v1.common_pb2 import Progress

# Raise it when a recipe in convert.py changes what it writes.
CONVERSION_VERSION = 2
VOICE_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")

preparing: dict[str, Progress] = {}


def is_voice(name: str) -> bool:
    return name.endswith(".onnx") or bool(VOICE_NAME.fullmatch(name))


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf") or Path(name).is_file()


def chats(folder: Path) -> bool:
    """Whether it was trained to follow instructions."""
    configs = (json.loads(file.read_bytes()) for file in folder.glob("tokenizer_config.json"))
    return (folder / "chat_template.jinja").exists() or any(config.get("chat_template") for config in configs)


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


def split_revision(name: str) -> tuple[str, str]:
    """A name may end in @ and a revision: a commit on the hub, or the digest of a folder."""
    pinned = re.fullmatch(r"(.+)@([0-9a-f]{24}|[0-9a-f]{40})", name)
    return (pinned[1], pinned[2]) if pinned else (name, "")


def _folder_digest(folder: Path) -> str:
    files = (file for file in sorted(folder.rglob("*")) if file.suffix in (".json", ".safetensors", ".bin"))
    return digest_of([file for file in files if not file.relative_to(folder).as_posix().startswith(".")])


def _last_fetched(name: str, files: Sequence[str] = ()) -> Path | None:
    """The hub's cache names each folder after its commit."""
    with suppress(FileNotFoundError):
        return Path(_record(name, repr(files)).read_text())
    return None


@cache
def pinned(name: str) -> str:
    """The name with its revision. If it gives none, that is the one that was fetched."""
    if split_revision(name)[1]:
        return name
    if Path(name).is_dir():
        return f"{name}@{_folder_digest(Path(name))}"
    return f"{name}@{(_last_fetched(name) or fetch(name)).name}"


def fetch(name: str, files: Sequence[str] = ()) -> Path:
    """The folder of a model, given by hub name or path. Once it is here, the hub is not asked again."""
    plain, revision = split_revision(name)
    if Path(plain).is_dir():
        if revision and revision != _folder_digest(Path(plain)):
            raise Refused(
                f"The model in {plain} has changed since it was first used. Put it back, or index into a new library.",
                "OTHER_MODEL",
            )
        return Path(plain)
    for folder in (_last_fetched(plain, files), _last_fetched(name, files)):
        if folder and folder.is_dir() and revision in ("", folder.name):
            return folder
    folder = _download(plain, revision, files)
    write_text(_record(name, repr(files)), str(folder))
    return folder


def _needed(name: str, revision: str) -> dict[str, int]:
    """The files that a model needs, with their sizes. Of its weights, only one form."""
    from huggingface_hub import RepoFile, list_repo_tree

    listed = list_repo_tree(name, recursive=True, revision=revision or None)
    sizes = {file.path: file.size for file in listed if isinstance(file, RepoFile)}
    is_safe = any(file.endswith(".safetensors") and "/" not in file for file in sizes)
    patterns = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors" if is_safe else "*pytorch_model*.bin"]
    return {
        file: size
        for file, size in sizes.items()
        if any(fnmatch(file, pattern) for pattern in patterns) and not file.startswith(("onnx/", "openvino/"))
    }


def _download(name: str, revision: str, files: Sequence[str]) -> Path:
    """A file at a time, by branch, since a mirror of the hub may not list a model's files by commit."""
    from huggingface_hub import constants, hf_hub_download, snapshot_download
    from tqdm import tqdm

    task = tasks.current()
    # Its HTTP client overflows on a wait of more than 24 days, which is how some set "no limit".
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **kwargs)

        def update(self, n: float | None = 1) -> None:
            task.run(super().update, n)
            progress.done += n or 0

    try:
        if constants.HF_HUB_OFFLINE:
            return Path(snapshot_download(name, revision=revision or None))
        sizes = dict.fromkeys(files, 0) or _needed(name, revision)
        total, folders = sum(sizes.values()), set()
        with announce(f"Downloading {name}" + (f" ({total / 1e9:.1f} GB)" if total > 1e8 else "")) as progress:
            progress.total = total
            for file in sizes:
                fetched = hf_hub_download(name, file, revision=revision or None, tqdm_class=Bar)
                folders.add(fetched.removesuffix(file))
        if len(folders) != 1:
            raise ValueError("it has no weights, or it changed while it was being fetched")
        return Path(folders.pop())
    except Exception as error:
        tasks.check()
        wanted = f"{name}@{revision}" if revision else name
        raise _unavailable(wanted, str(error).strip().splitlines()[0].rstrip(".")) from error


def converted(name: str, recipe: str) -> Path:
    """The folder of a model as one of convert.py's recipes leaves it.

    Another process converts it, so that a server never holds torch and the full weights for that.
    """
    name, revision = split_revision(pinned(name))
    target = _record(name, f"{recipe} {revision}", CONVERSION_VERSION)
    if target.is_dir():
        return target
    source = fetch(f"{name}@{revision}")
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
