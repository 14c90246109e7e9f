"""Checking a timeline, and filling in the settings that it leaves out."""

from plotreel.errors import BadInput, within
from plotreel.media.probing import Media
from plotreel.runtime import tasks
from plotreel.storage.places import place
from plotreel.text.telemetry import has_position
from plotreel.v1.timeline_pb2 import Clip, Framing, Scene, Timeline

from .clips import WHOLE, clips_of, every_clip, seen_and_heard, sounds_of
from .files import FORMAT_VERSION, MAX_SCENES
from .settings import CHOICES, MAX_FILM_SECONDS, completed, footage_rate
from .sources import is_offline, media_of, naming, signals_of

MAX_CHARACTERS = 5000
# Players and editors disagree by this much about where a file ends.
OVERRUN_SECONDS = 0.25
# A video's sound may run on after its picture.
SOUND_OVERRUN_SECONDS = 60
SMALLEST_PICTURE = 0.1


def check_outline(timeline: Timeline) -> None:
    """All that can be done without opening the footage."""
    if timeline.format_version not in (0, FORMAT_VERSION):
        raise BadInput(
            f"The timeline has format {timeline.format_version}. Upgrade plotreel to open it.", "FORMAT_VERSION"
        )
    within("The number of scenes", len(timeline.scenes), 1, MAX_SCENES)
    timeline.format_version = FORMAT_VERSION
    timeline.settings.CopyFrom(completed(timeline.settings))
    for number, scene in enumerate(timeline.scenes, 1):
        with naming(number):
            _check_scene(scene)
    for clip in every_clip(timeline):
        # A timeline may have been made from a library that took telemetry for speech.
        if has_position(clip.text):
            clip.text = ""


def check(timeline: Timeline, offline_allowed: bool) -> None:
    check_outline(timeline)
    played: list[tuple[Media, float]] = []
    for number, scene in enumerate(timeline.scenes, 1):
        tasks.check()
        with naming(number):
            for clip in clips_of(scene):
                if not (offline_allowed and is_offline(clip)):
                    played.append((check_source(clip), clip.end_seconds - clip.start_seconds))
            for sound in sounds_of(scene):
                if not (offline_allowed and is_offline(sound)):
                    _check_sound(sound)
    within("The film's length in seconds", round(sum(seconds for _, seconds in played)), 0, MAX_FILM_SECONDS)
    look = timeline.settings
    look.fps = look.fps or str(footage_rate(played))
    if not look.HasField("titles"):
        look.titles = timeline.fiction or bool(timeline.title)
    if look.music and not place(look.music).is_file():
        raise BadInput(f"The music {look.music} is a folder. Name one file in it.", "SETTING")


def _check_scene(scene: Scene) -> None:
    texts = scene.text, scene.clip.text, scene.direction, scene.super_text, scene.speaker
    within("its text's length in characters", max(map(len, texts)), 0, MAX_CHARACTERS)
    within("pause_seconds", scene.pause_seconds, 0, 3600)
    within("card_seconds", scene.card_seconds, 0, 3600)
    within("beat_seconds", scene.beat_seconds, 0, 3600)
    within("sound_offset_seconds", scene.sound_offset_seconds, -60, 3600)
    has_length = scene.card_seconds or scene.beat_seconds or scene.hold or sounds_of(scene)
    if not (clips_of(scene) or scene.text.strip() or has_length or scene.direction or scene.super_text):
        raise BadInput("it has neither text nor a clip.")
    for clip in seen_and_heard(scene):
        check_times(clip)
        check_framing(clip.framing)


def check_framing(framing: Framing) -> None:
    if framing.fit not in ("", *CHOICES["fit"]):
        raise BadInput(f"its fit must be one of {', '.join(CHOICES['fit'])}, not {framing.fit!r}.")
    within("its framing's start", framing.span.start_seconds, 0, WHOLE)
    within("its framing's end", framing.span.end_seconds, framing.span.start_seconds, WHOLE)
    for name in ("picture", "subject", "subject_at_end", "subtitles"):
        box, least = getattr(framing, name), SMALLEST_PICTURE * (name == "picture" and framing.HasField("picture"))
        if not (0 <= box.left <= box.right - least <= 1 - least and 0 <= box.top <= box.bottom - least <= 1 - least):
            raise BadInput(
                f"its framing's {name} must have edges from 0 to 1, with left and top before right and bottom."
            )


def _check_sound(sound: Clip) -> None:
    media = media_of(sound)
    if not signals_of(sound):
        raise BadInput(f"its sound is from {media.path}, which has none.")
    within("its sound's end", sound.end_seconds, 0, media.duration + SOUND_OVERRUN_SECONDS)
    within("audio_track", sound.audio_track, 0, _last_track(sound, media))


def _last_track(clip: Clip, media: Media) -> int:
    """A recorder may have more tracks than its camera."""
    return max(0, len(media.tracks) - 1, *(microphone.track for microphone in clip.microphones))


def check_times(clip: Clip) -> None:
    start, end = clip.start_seconds, clip.end_seconds
    if not 0 <= start < end < WHOLE:
        raise BadInput(f"its clip must start at 0 or later and end after that, not run from {start:g} to {end:g}.")


def check_source(clip: Clip) -> Media:
    media = media_of(clip)
    if not media.has_picture:
        raise BadInput(f"{media.path} has no picture. Quote it in the script, or make it the scene's sound.")
    overruns = clip.end_seconds > media.duration + OVERRUN_SECONDS or clip.start_seconds >= media.duration
    if overruns and not media.is_photo:
        raise BadInput(
            f"its clip ends at {clip.end_seconds:g} s, but {media.path} lasts {media.duration:.2f} s. "
            "Check the times, and that the file was copied whole."
        )
    within("audio_track", clip.audio_track, 0, _last_track(clip, media))
    return media
