"""The clips of a timeline."""

from collections.abc import Iterable

from plotreel.v1.timeline_pb2 import Clip, Scene, Span, Timeline

# The end of a span that runs to the end of its source.
WHOLE = 10**7
# Times that differ by less than this were only rounded.
SAME_SECONDS = 0.005


def clips_of(scene: Scene) -> list[Clip]:
    """What plays in a scene, in order. Nothing does in a text card."""
    return [scene.clip, *scene.extra_clips] if scene.HasField("clip") else list(scene.extra_clips)


def set_clips(scene: Scene, clips: Iterable[Clip]) -> None:
    copies = [Clip.FromString(clip.SerializeToString()) for clip in clips]
    scene.ClearField("clip")
    scene.ClearField("extra_clips")
    if copies:
        scene.clip.CopyFrom(copies[0])
        scene.extra_clips.extend(copies[1:])


def set_alternatives(scene: Scene, clips: Iterable[Clip]) -> None:
    kept = list(clips)
    scene.ClearField("alternatives")
    scene.alternatives.extend(kept)


def played_clips(timeline: Timeline) -> list[Clip]:
    return [clip for scene in timeline.scenes for clip in clips_of(scene)]


def sounds_of(scene: Scene) -> list[Clip]:
    """Its sound, if it has one."""
    return [scene.sound] if scene.HasField("sound") else []


def seen_and_heard(scene: Scene) -> list[Clip]:
    return [*clips_of(scene), *sounds_of(scene)]


def every_clip(timeline: Timeline) -> list[Clip]:
    """Alternatives and sounds too."""
    return [clip for scene in timeline.scenes for clip in (*clips_of(scene), *scene.alternatives, *sounds_of(scene))]


def shows_speaker(scene: Scene) -> bool:
    """It opens on the picture that goes with its sound bite."""
    return scene.quote and overlap(scene.clip, scene.sound)


def seconds_of(scene: Scene) -> float:
    return scene.card_seconds + sum(clip.end_seconds - clip.start_seconds for clip in clips_of(scene))


def span_of(clip: Clip) -> Span:
    return Span(path=clip.path, start_seconds=clip.start_seconds, end_seconds=clip.end_seconds)


def overlap(a: Clip | Span, b: Clip | Span) -> bool:
    return a.path == b.path and a.start_seconds < b.end_seconds and b.start_seconds < a.end_seconds


def runs_on(before: Clip, after: Clip) -> bool:
    """One starts where the other ends in the same source, but for rounding."""
    return before.path == after.path and abs(before.end_seconds - after.start_seconds) < SAME_SECONDS
