"""Where clips and lines lie, in frames of the film."""

from fractions import Fraction

from plotreel.media.frames import frame_at_or_after, frame_at_or_before, to_frame
from plotreel.v1.timeline_pb2 import Clip, Scene

from .clips import clips_of
from .sources import is_offline, media_of

# The pause between a scene's start and its line.
LEAD_SECONDS = 0.25
ENDLESS = 10**9


def spoken_text(scene: Scene) -> str:
    """What the narrator reads."""
    return "" if scene.card or scene.quote or scene.HasField("sound") else scene.text


def frames_of(clip: Clip, rate: Fraction) -> tuple[int, int]:
    """Its first frame, and the one after its last."""
    return to_frame(clip.start_seconds, rate), to_frame(clip.end_seconds, rate)


def clip_length(clip: Clip, rate: Fraction) -> int:
    start, end = frames_of(clip, rate)
    return end - start


def scene_length(scene: Scene, rate: Fraction) -> int:
    return to_frame(scene.card_seconds, rate) + sum(clip_length(clip, rate) for clip in clips_of(scene))


def bounds(clip: Clip, rate: Fraction, past_cuts: bool = False) -> tuple[int, int]:
    """The frames that a clip can grow to: its shot where that is known, and else its source."""
    if is_offline(clip) or media_of(clip).is_photo:
        return 0, ENDLESS
    duration = media_of(clip).duration
    start, end = clip.shot_start_seconds, clip.shot_end_seconds
    # Bounds that do not hold the clip are left over from before someone edited it.
    if past_cuts or not start - 0.1 <= clip.start_seconds < clip.end_seconds <= end + 0.1:
        start, end = 0, duration
    return frame_at_or_after(start, rate), frame_at_or_before(min(end, duration), rate)
