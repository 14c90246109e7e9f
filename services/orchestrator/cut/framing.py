"""Keeping each shot's framing in step with its clip."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched

from plotreel.errors import Refused, Unavailable
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.clips import SAME_SECONDS, clips_of, runs_on
from plotreel.timeline.framing import Frame
from plotreel.timeline.sources import is_offline, media_of
from plotreel.v1.retrieval_pb2 import FindFramingRequest, Shot
from plotreel.v1.timeline_pb2 import Clip, Framing, RenderSettings, Scene, Span, Timeline

from .footage import subject_of

SHOTS_A_CALL = 20
# A shot may grow by this much and not be looked at again.
SLACK_SECONDS = 0.5
SPEAKER = "the face of a person who is speaking"


def unbroken_shots(timeline: Timeline) -> Iterator[tuple[Scene, list[Clip]]]:
    """The clips that run on from each other, which are framed as one, and the scene that they start in."""
    clips: list[Clip] = []
    first = Scene()
    for scene in timeline.scenes:
        for clip in clips_of(scene):
            # The user may have framed the two apart.
            if clips and not (runs_on(clips[-1], clip) and _choices(clips[-1].framing) == _choices(clip.framing)):
                yield first, clips
                clips = []
            first = first if clips else scene
            clips.append(clip)
    if clips:
        yield first, clips


def _choices(framing: Framing) -> object:
    return framing.fit, framing.placed and (framing.subject, framing.subject_at_end)


def _is_framed(clips: Sequence[Clip], look: RenderSettings) -> bool:
    framing, media = clips[0].framing, media_of(clips[0])
    span, start, end = framing.span, clips[0].start_seconds, clips[-1].end_seconds
    is_seen = media.is_photo or span.start_seconds - SLACK_SECONDS <= start < end <= span.end_seconds + SLACK_SECONDS
    if framing.placed and framing.HasField("subject_at_end"):
        # The user's pan runs from one end of the shot to the other.
        is_seen = max(abs(span.start_seconds - start), abs(span.end_seconds - end)) < SAME_SECONDS
    has_subject = framing.HasField("subject") or not Frame(framing, media, look).needs_subject
    return span.path == clips[0].path and is_seen and has_subject


def _shot(scene: Scene, clips: Sequence[Clip]) -> Shot:
    shot = Shot(framing=clips[0].framing, text=subject_of(scene))
    shot.framing.span.CopyFrom(
        Span(path=clips[0].path, start_seconds=clips[0].start_seconds, end_seconds=clips[-1].end_seconds)
    )
    if scene.quote and clips[0].path == scene.sound.path:
        shot.text = SPEAKER
    return shot


def frame_shots(timeline: Timeline, peers: Stubs) -> None:
    """With no retrieval service, or no model, a shot is shown whole or is cropped about its middle."""
    shots = [(scene, clips) for scene, clips in unbroken_shots(timeline) if not is_offline(clips[0])]
    unframed = [(scene, clips) for scene, clips in shots if not _is_framed(clips, timeline.settings)]
    look = RenderSettings(width=timeline.settings.width, height=timeline.settings.height, fit=timeline.settings.fit)
    with suppress(Unavailable, Refused):
        for number, batch in enumerate(batched(unframed, SHOTS_A_CALL, strict=False)):
            tasks.report("Framing the shots", number * SHOTS_A_CALL, len(unframed))
            asked = FindFramingRequest(shots=[_shot(*shot) for shot in batch], settings=look)
            for (_, clips), framing in zip(batch, peers.retrieval.FindFraming(asked).framings, strict=True):
                clips[0].framing.CopyFrom(framing)
    for _, clips in shots:
        for clip in clips[1:]:
            clip.framing.CopyFrom(clips[0].framing)
