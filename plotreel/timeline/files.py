"""Timelines on disk: film.json."""

import hashlib
import json
from pathlib import Path
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from plotreel.errors import BadInput
from plotreel.storage.files import write_keeping
from plotreel.storage.places import Place
from plotreel.storage.s3 import Object
from plotreel.text.reading import read_text
from plotreel.v1.timeline_pb2 import Scene, Timeline

from .clips import every_clip

FORMAT_VERSION = 1
MAX_SCENES = 5000


def as_dict(message: Message) -> dict[str, Any]:
    """Proto JSON with snake_case names, and with default values printed too."""
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def load_timeline(path: str | Place) -> Timeline:
    """Relative paths in it are taken from the file's own folder."""
    path = path if isinstance(path, Object) else Path(path).expanduser().absolute()
    if path.suffix.lower() == ".mp4":
        raise BadInput(f"{path} is a film. Give its timeline, {path.with_suffix('.json').name}.", "BAD_TIMELINE")
    where = str(path)
    try:
        document = json.loads(read_text(path))
        if not isinstance(document, dict) or not isinstance(document.get("scenes"), list):
            raise ValueError('it has no list of "scenes"')
        version = document.setdefault("format_version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise ValueError(f"its format_version is {version!r}, and this release reads {FORMAT_VERSION}")
        timeline = json_format.ParseDict(document | {"scenes": []}, Timeline())
        for number, scene in enumerate(document["scenes"], 1):
            where = f"Scene {number} of {path}"
            timeline.scenes.append(json_format.ParseDict(scene, Scene()))
    except (ValueError, TypeError, RecursionError, json_format.ParseError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        remedy = " Write times as plain seconds, such as 62.5." if "_seconds" in cause else ""
        raise BadInput(f"{where} cannot be read as a timeline: {cause}.{remedy}", "BAD_TIMELINE") from None

    def whole(name: str) -> str:
        return name if not name or name.startswith(("/", "s3://")) else str(path.parent / name)

    for clip in every_clip(timeline):
        clip.path = whole(clip.path)
    for setting in ("music", "font"):
        if value := getattr(timeline.settings, setting):
            setattr(timeline.settings, setting, whole(value))
    return timeline


def save_timeline(timeline: Timeline, path: str | Place) -> None:
    """A file that would be replaced is kept as a backup."""
    document = as_dict(timeline) | {"format_version": FORMAT_VERSION}
    write_keeping(
        Path(path).expanduser() if isinstance(path, str) else path,
        json.dumps(document, indent=2, ensure_ascii=False) + "\n",
    )


def load_earlier(path: Place) -> Timeline:
    """The timeline at a film's output. It is empty if there is none, or if the file is something else."""
    if not path.is_file() or b'"scenes"' not in path.read_bytes().replace(b"\0", b""):
        return Timeline()
    try:
        return load_timeline(path)
    except BadInput as error:
        raise BadInput(f"{error} Correct it to keep its edits, or start over with --fresh.", error.reason) from None


def cut_of(timeline: Timeline) -> str:
    """Tells one state of a film from another."""
    return hashlib.sha256(timeline.SerializeToString(deterministic=True)).hexdigest()[:16]
