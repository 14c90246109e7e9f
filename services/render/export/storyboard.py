"""A storyboard on one page, with its pictures inside it."""

import base64
import io
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment

from plotreel import decoding, tasks
from plotreel.v1.timeline_pb2 import Scene, Timeline

from ..sources import is_offline, media_of

SIDE = 400


def _thumbnail(scene: Scene) -> str:
    if not scene.HasField("clip") or is_offline(scene.clip):
        return ""
    media = media_of(scene.clip)
    width, height = (
        max(2, 2 * round(SIDE / 2 * side / max(media.width, media.height))) for side in (media.width, media.height)
    )
    decoding.still(media, (scene.clip.start_seconds + scene.clip.end_seconds) / 2, width, height).save(
        jpeg := io.BytesIO(), "JPEG"
    )
    return base64.b64encode(jpeg.getvalue()).decode()


def to_storyboard(timeline: Timeline) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["file"] = lambda path: Path(path).name
    page = environment.from_string(files(__package__).joinpath("storyboard.html").read_text(encoding="utf-8"))
    return page.render(timeline=timeline, thumbnails=tasks.parallel(_thumbnail, timeline.scenes))
