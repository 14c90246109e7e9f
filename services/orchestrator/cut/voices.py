"""Keeping a scene's sound, and the words of what is heard, in step with its clips."""

from contextlib import suppress
from pathlib import Path

from plotreel.errors import Refused, Unavailable
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.clips import clips_of, set_clips, shows_speaker
from plotreel.timeline.sources import is_offline
from plotreel.v1.retrieval_pb2 import Ranking, TimeWordsRequest
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from ..soundtrack.timing import SOUND_LEADS_SECONDS, TAIL_SECONDS, Passage
from .screening import Screening
from .weakness import BANNED_BITE, NOT_SAID, set_weak

FINGERPRINT_BYTES = 32
HALF_A_FRAME_SECONDS = 0.022


def is_missing_bite(scene: Scene) -> bool:
    return scene.quote and not scene.HasField("sound")


def speaker_ranking(scene: Scene, passage: Passage) -> Ranking | None:
    """The picture that goes with its sound bite, as the only one to choose, if there is one."""
    if not (scene.quote and scene.sound.shot_end_seconds):
        return None
    clip = Clip.FromString(scene.sound.SerializeToString())
    clip.ClearField("words")
    # Cuts within the source are kept, as its sound is.
    clip.start_seconds = clip.shot_start_seconds = scene.sound.start_seconds - passage.lead_seconds
    clip.shot_end_seconds = clip.end_seconds + scene.pause_seconds + 2 * TAIL_SECONDS
    return Ranking(query=scene.text, results=[clip], fingerprints=[bytes(FINGERPRINT_BYTES)])


def settle_bites(timeline: Timeline, screening: Screening) -> None:
    for number, scene in enumerate(timeline.scenes, 1):
        if scene.quote and scene.HasField("sound") and screening.is_banned(scene.sound):
            tasks.notify(f"Scene {number}: its bite from {Path(scene.sound.path).name} is banned, and was taken out.")
            scene.ClearField("sound")
            set_clips(scene, [])
            set_weak(scene, BANNED_BITE)
        if is_missing_bite(scene):
            set_weak(scene, BANNED_BITE if scene.weak_reason == BANNED_BITE else NOT_SAID)
        elif shows_speaker(scene) and scene.clip.trimmed:
            _follow_trim(scene)


def _follow_trim(scene: Scene) -> None:
    """Trimming a speaker trims what they say, and trimming back restores it."""
    sound, clip = scene.sound, scene.clip
    first, last = sound.speech_start_seconds, sound.speech_end_seconds
    if not (last and clip.start_seconds < last and first < clip.end_seconds):
        return
    still_leads = abs(clip.start_seconds - first - SOUND_LEADS_SECONDS) < HALF_A_FRAME_SECONDS
    sound.start_seconds = first if still_leads else max(first, clip.start_seconds)
    sound.end_seconds = last if scene.extra_clips else min(last, clip.end_seconds)


def time_speech(timeline: Timeline, peers: Stubs) -> None:
    """For captions of the clips' own speech. Without a retrieval service or its model, they are evenly paced."""
    if timeline.settings.caption_text != "speech":
        return
    heard = [clip for scene in timeline.scenes if not scene.HasField("sound") for clip in clips_of(scene)]
    untimed = [clip for clip in heard if _needs_timing(clip)]
    if untimed:
        tasks.report("Timing the words for the captions")
        with suppress(Unavailable, Refused):
            timed = peers.retrieval.TimeWords(TimeWordsRequest(clips=untimed, language=timeline.settings.language))
            for clip, own in zip(untimed, timed.clips, strict=True):
                clip.CopyFrom(own)


def _needs_timing(clip: Clip) -> bool:
    if is_offline(clip) or not clip.speech_end_seconds:
        return False
    return clip.trimmed or not clip.words or clip.text not in " ".join(word.text for word in clip.words)
