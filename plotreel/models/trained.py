"""Where the models that users train are kept, with their checkpoints."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from plotreel.errors import BadInput, Refused, require_format
from plotreel.runtime.settings import settings
from plotreel.storage.files import write_text

# Beside the weights of every trained model, and of its checkpoints.
RECORD = "plotreel.json"
FORMAT_VERSION = 1
_NAME = re.compile(r"\w[\w-]{0,63}")


def _folder(kind: str) -> Path:
    return (settings().trained or settings().home) / kind


def is_trained(folder: Path) -> bool:
    record = folder / RECORD
    if not record.is_file():
        return False
    require_format(json.loads(record.read_text())["format_version"], FORMAT_VERSION, f"the model {folder.name}")
    return True


def named(kind: str, name: str) -> Path | None:
    folder = _folder(kind) / name
    return folder if _NAME.fullmatch(name) and is_trained(folder) else None


def latest(kind: str) -> str:
    """Its name, or nothing."""
    records = sorted(_folder(kind).glob(f"[!.]*/{RECORD}"), key=lambda record: record.stat().st_mtime)
    return records[-1].parent.name if records else ""


def vacant(kind: str, name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot name a model. Use letters, digits, - and _.")
    target = _folder(kind) / name
    if target.exists():
        raise Refused(f"There is already a model named {name}. Choose another with --name, or delete {target}.")
    return target


def checkpoints(name: str, record: dict[str, Any]) -> Path:
    """The folder for a run's checkpoints. Other settings or data get another."""
    folder = _folder("checkpoints") / f"{name}-{hashlib.sha256(json.dumps(record).encode()).hexdigest()[:10]}"
    write_text(folder / RECORD, json.dumps(record))
    return folder
