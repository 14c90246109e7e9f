"""Checking a film's settings, and filling in those that were left out."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from plotreel.errors import BadInput, within
from plotreel.media.frames import parse_rate, standard_rate
from plotreel.media.probing import Media, music_seconds
from plotreel.models.voices import voice_for
from plotreel.rpc import access
from plotreel.text.language import language_code
from plotreel.v1.timeline_pb2 import RenderSettings

# The first of each is the default.
CHOICES = {
    "fit": ("auto", "crop", "bars", "blur"),
    "audio": ("narration", "original", "both"),
    "captions": ("burn", "track", "off", "words"),
    "caption_text": ("sentence", "speech"),
}
MAX_SIDE = 8192
MAX_FILM_SECONDS = 12 * 3600


def completed(given: RenderSettings) -> RenderSettings:
    """Everything but the frame rate and the titles, whose defaults depend on the scenes."""
    look = RenderSettings(width=1280, height=720)
    look.caption_text = "speech" if given.audio == "original" else ""
    look.MergeFrom(given)
    look.language = look.language and language_code(look.language)
    look.voice = look.voice or voice_for(look.language)
    for name, choices in CHOICES.items():
        value = getattr(look, name) or choices[0]
        setattr(look, name, value)
        if value not in choices:
            raise BadInput(f"The setting {name} must be one of {', '.join(choices)}, not {value!r}.", "SETTING")
    for side in ("width", "height"):
        within(f"The {side}", getattr(look, side), 64, MAX_SIDE)
        if getattr(look, side) % 2:
            raise BadInput(f"The {side} must be even for H.264. Use {getattr(look, side) + 1}.", "SETTING")
    for level in ("narration_level", "original_level", "music_level"):
        within(f"The {level.replace('_', ' ')} in decibels", getattr(look, level), -60, 30)
    within("A cross-fade in seconds", look.crossfade_seconds, 0, 2)
    within("The length in seconds", look.length_seconds, 0, MAX_FILM_SECONDS)
    if look.voice:
        access.model(look.voice)
    for name in ("music", "font"):
        if uri := getattr(look, name):
            path = access.readable(uri)
            if not (path.is_file() or (name == "music" and path.is_dir())):
                raise BadInput(f"The {name} {path} is not there. Give its full path.", "SETTING")
            if name == "music" and path.is_file():
                music_seconds(path)
    if look.fps:
        look.fps = str(parse_rate(look.fps))
    return look


def footage_rate(played: Iterable[tuple[Media, float]]) -> Fraction:
    """The rate that suits most of the running time."""
    seconds: Counter[Fraction] = Counter()
    for media, duration in played:
        if not media.is_photo:
            seconds[standard_rate(media.rate)] += round(1000 * duration)
    return seconds.most_common(1)[0][0] if seconds else Fraction(25)
