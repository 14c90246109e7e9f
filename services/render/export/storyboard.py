"""A storyboard on one page, with its pictures inside it."""

import base64
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment

from plotreel.runtime import tasks
from plotreel.timeline.sources import is_offline
from plotreel.v1.timeline_pb2 import Scene, Timeline

from ..previews import thumbnail
from ..workspace import Workspace


def _thumbnail(scene: Scene, workspace: Workspace) -> str:
    if not scene.HasField("clip") or is_offline(scene.clip):
        return ""
    return base64.b64encode(thumbnail(scene.clip, workspace).read_bytes()).decode()


def to_storyboard(timeline: Timeline, workspace: Workspace) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["file"] = lambda path: Path(path).name
    page = environment.from_string(files(__package__).joinpath("storyboard.html").read_text(encoding="utf-8"))
    return page.render(
        timeline=timeline, thumbnails=tasks.parallel(lambda scene: _thumbnail(scene, workspace), timeline.scenes)
    )
