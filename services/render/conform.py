"""Making a timeline exact: every clip checked, on the film's frames, and long enough for its line."""

from collections.abc import Mapping
from dataclasses import dataclass

from plotreel import tasks
from plotreel.errors import BadInput, within
from plotreel.fit import WEAK_BELOW
from plotreel.frames import parse_rate
from plotreel.media import Media
from plotreel.storage import place
from plotreel.telemetry import has_position
from plotreel.timeline import FORMAT_VERSION, MAX_SCENES, clips_of, every_clip, overlap
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from .editor import Editor
from .look import MAX_FILM_SECONDS, completed, footage_rate
from .narration import Line, narrate
from .relink import require_unchanged
from .sources import is_offline, media_of, naming
from .workbench import Workbench

MAX_CHARACTERS = 5000
# Players and editors disagree by this much about where a file ends.
OVERRUN_SECONDS = 0.25


@dataclass
class Conformed:
    timeline: Timeline
    lines: list[Line | None]


def conform(
    given: Timeline,
    bench: Workbench,
    trim: bool = False,
    planning: bool = False,
    refit: Mapping[int, float] | None = None,
) -> Conformed:
    """With `trim`, scenes are also cut down to their lines. While `planning`, offline media are let through."""
    if given.format_version not in (0, FORMAT_VERSION):
        raise BadInput(
            f"The timeline has format {given.format_version}. Upgrade plotreel to open it.", "FORMAT_VERSION"
        )
    within("The number of scenes", len(given.scenes), 1, MAX_SCENES)
    timeline = Timeline(format_version=FORMAT_VERSION)
    timeline.MergeFrom(given)
    timeline.settings.CopyFrom(completed(given.settings))
    for clip in every_clip(timeline):
        # A timeline may have been made from a library that took telemetry for speech.
        if has_position(clip.text):
            clip.text = ""
    look, played = timeline.settings, []
    for number, scene in enumerate(timeline.scenes, 1):
        tasks.check()
        with naming(number):
            played += _checked(scene, offline_allowed=planning)
    within("The film's length in seconds", round(sum(seconds for _, seconds in played)), 0, MAX_FILM_SECONDS)
    look.fps = look.fps or str(footage_rate(played))
    if not look.HasField("titles"):
        look.titles = trim or timeline.fiction or bool(timeline.title)
    if look.music and not place(look.music).is_file():
        raise BadInput(f"The music {look.music} is a folder. Name one file in it.", "SETTING")
    narrated = look.audio != "original"
    lines = narrate([scene.text * narrated for scene in timeline.scenes], look.voice, bench)
    Editor(timeline, parse_rate(look.fps)).cut(lines, trim, refit or {})
    return Conformed(timeline, lines)


def swapped(timeline: Timeline, number: int, alternative: int | Clip, bench: Workbench) -> Timeline:
    """The scene keeps its length, so the rest of the film and its soundtrack stay as they are."""
    within("The scene's number", number, 1, len(timeline.scenes))
    scene = timeline.scenes[number - 1]
    if isinstance(alternative, Clip):
        if alternative not in scene.alternatives:
            scene.alternatives.append(alternative)
        alternative = list(scene.alternatives).index(alternative) + 1
    elsewhere = [clip for at, other in enumerate(timeline.scenes, 1) if at != number for clip in clips_of(other)]
    # Unless one is named, it is the first that the film does not use already.
    free = (at for at, clip in enumerate(scene.alternatives, 1) if not any(overlap(clip, used) for used in elsewhere))
    alternative = alternative or next(free, 1)
    with naming(number):
        if not scene.alternatives:
            raise BadInput("it has no alternatives. Find a clip with `plotreel swap --search TEXT`.")
        within("the alternative's number", alternative, 1, len(scene.alternatives))
    seconds = scene.card_seconds + sum(clip.end_seconds - clip.start_seconds for clip in clips_of(scene))
    chosen = scene.alternatives.pop(alternative - 1)
    with naming(number):
        require_unchanged(chosen)
    scene.alternatives.extend(clips_of(scene))
    scene.clip.CopyFrom(chosen)
    scene.ClearField("extra_clips")
    scene.weak, scene.card_seconds = chosen.score < WEAK_BELOW and not chosen.generated, 0
    return conform(
        timeline, bench, planning=True, refit={number - 1: seconds if 0 < seconds < MAX_FILM_SECONDS else 0}
    ).timeline


def _checked(scene: Scene, offline_allowed: bool) -> list[tuple[Media, float]]:
    within(
        "its text's length in characters",
        max(len(part.text) for part in (scene, scene.clip)),
        0,
        MAX_CHARACTERS,
    )
    within("card_seconds", scene.card_seconds, 0, 3600)
    clips = clips_of(scene)
    if not (clips or scene.text.strip() or scene.card_seconds):
        raise BadInput("it has neither text nor a clip.")
    played = []
    for clip in clips:
        start, end = clip.start_seconds, clip.end_seconds
        if not 0 <= start < end < 10**7:
            raise BadInput(f"its clip must start at 0 or later and end after that, not run from {start:g} to {end:g}.")
        if offline_allowed and is_offline(clip):
            continue
        media = media_of(clip)
        if not media.is_photo and (end > media.duration + OVERRUN_SECONDS or start >= media.duration):
            raise BadInput(
                f"its clip ends at {end:g} s, but {media.path} lasts {media.duration:.2f} s. "
                "Check the times, and that the file was copied whole."
            )
        within("audio_track", clip.audio_track, 0, max(0, media.audio_tracks - 1))
        played.append((media, end - start))
    return played
