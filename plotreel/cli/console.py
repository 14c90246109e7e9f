"""A command's client, and the forms in which it prints."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from google.protobuf.message import Message

    from plotreel.client import Client
    from plotreel.v1.common_pb2 import Evidence
    from plotreel.v1.render_pb2 import Film
    from plotreel.v1.timeline_pb2 import Clip, Scene


def session() -> AbstractContextManager[Client]:
    from .progress import connected

    return connected()


def wait_for_signal() -> None:
    """Until a handler raises. signal.pause() sleeps on if the signal came just before it, or went to another thread."""
    while True:
        time.sleep(0.2)


def print_json(value: Message | dict[str, Any]) -> None:
    from plotreel.timeline.files import as_dict

    click.echo(json.dumps(value if isinstance(value, dict) else as_dict(value), ensure_ascii=False))


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _shot(clip: Clip) -> str:
    return "generated" if clip.generated else f"{Path(clip.path).name} at {clock(clip.start_seconds)}"


def print_scene(number: int, scene: Scene) -> None:
    from plotreel.timeline.clips import clips_of

    shots = [_shot(clip) for clip in clips_of(scene)]
    if scene.hold:
        shots[0] += ", held"
    if scene.card_seconds:
        shots.append("card" if shots else "text card")
    words = scene.text or f"({scene.direction or scene.super_text or 'no words'})"
    click.echo(f"{number:3}. {words}  [{'; '.join(shots)}]")
    if scene.quote and scene.HasField("sound"):
        click.echo(f"     Heard from: {_shot(scene.sound)}")
    if scene.sources:
        click.echo(f"     Sources: {'; '.join(map(_source, scene.sources))}")


def _source(evidence: Evidence) -> str:
    return Path(evidence.path).name + (f" at {clock(evidence.start_seconds)}" if evidence.end_seconds else "")


def print_film(film: Film) -> None:
    from plotreel.storage.places import place

    click.echo(f"Film: {place(film.uri)} ({clock(film.duration_seconds)})")
