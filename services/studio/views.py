"""Messages as the page is given them."""

from functools import lru_cache
from typing import Any

from google.protobuf.message import Message

from plotreel.timeline.clips import every_clip
from plotreel.timeline.files import as_dict, cut_of
from plotreel.v1.projects_pb2 import Project
from plotreel.v1.timeline_pb2 import Scene

from .remedies import reworded

type Document = dict[str, Any]

# The fields that hold the server's own words.
ADVICE = ("notices", "message", "stage", "reason", "problem")


def _in_page_words(value: Any, is_advice: bool = False) -> Any:
    match value:
        case dict():
            return {name: _in_page_words(part, name in ADVICE) for name, part in value.items()}
        case list():
            return [_in_page_words(part, is_advice) for part in value]
        case str() if is_advice:
            return reworded(value)
    return value


def view_of(message: Message) -> Document:
    return dict(_in_page_words(as_dict(message)))


@lru_cache(4096)
def _scene(serialized: bytes) -> Document:
    """Kept, since most scenes are the same after an edit, and turning them into JSON is slow."""
    return as_dict(Scene.FromString(serialized))


def project_view(stored: Project) -> Document:
    """Without what only planning and rendering need."""
    project = Project.FromString(stored.SerializeToString())
    for clip in every_clip(project.timeline):
        clip.ClearField("words")
    scenes = []
    for scene in project.timeline.scenes:
        start, scene.film_seconds = scene.film_seconds, 0
        scenes.append(_scene(scene.SerializeToString()) | {"film_seconds": start})
    project.timeline.ClearField("scenes")
    project.timeline.ClearField("origin")
    project.ClearField("planning")
    project.ClearField("request_ids")
    # So that the page can count on their fields.
    story = project.story
    for part in (story.brief, story.about, story.montage, project.settings, project.timeline.settings):
        part.SetInParent()
    view = view_of(project)
    view["timeline"]["scenes"] = scenes
    return view | {"cut": cut_of(stored.timeline)}
