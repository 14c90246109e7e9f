"""Final Cut Pro 7's XML, which Premiere Pro and Resolve import. They count a clip's in and out at the film's rate."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from plotreel.media.frames import frame_at_or_before, standard_rate
from plotreel.media.probing import Media
from plotreel.media.timecode import Timecode, can_drop, first_frame_of, label_of
from plotreel.runtime import tasks
from plotreel.storage.places import Place
from plotreel.text.sentences import plain
from plotreel.timeline.framing import Rect

from ..layout import Title
from .tracks import STILL_SECONDS, TITLE_PLACES, Shot, SoundClip, Tracks

# 12 dB.
MOST_GAIN = 3.98109

# A number, or a point.
type Value = float | tuple[float, float]


def _add(parent: Element, tag: str, **children: object) -> Element:
    """A name that Python keeps for itself has an underscore after it."""
    element = SubElement(parent, tag)
    _fill(element, **children)
    return element


def _fill(element: Element, **children: object) -> None:
    for name, value in children.items():
        SubElement(element, name.rstrip("_")).text = str(value).upper() if isinstance(value, bool) else str(value)


def _rate(parent: Element, rate: Fraction) -> None:
    _add(parent, "rate", timebase=round(rate), ntsc=rate.denominator == 1001)


def _timecode(parent: Element, rate: Fraction, frame: int = 0, drops: bool = False) -> None:
    timecode = SubElement(parent, "timecode")
    _rate(timecode, rate)
    _fill(timecode, string=label_of(frame, rate, drops), frame=frame, displayformat="DF" if drops else "NDF")


def _frame_size(parent: Element, rate: Fraction, width: int, height: int) -> None:
    size = _add(parent, "samplecharacteristics", width=width, height=height, pixelaspectratio="square")
    _rate(size, rate)


def _effect(parent: Element, name: str, key: str, category: str, kind: str, medium: str = "video") -> Element:
    return _add(parent, "effect", name=name, effectid=key, effectcategory=category, effecttype=kind, mediatype=medium)


def _filter(item: Element, name: str, key: str, medium: str = "video") -> Element:
    category = "motion" if medium == "video" else key
    return _effect(SubElement(item, "filter"), name, key, category, category, medium)


def _value(parent: Element, value: Value) -> None:
    if isinstance(value, tuple):
        _add(parent, "value", horiz=f"{value[0]:.6f}", vert=f"{value[1]:.6f}")
    else:
        _fill(parent, value=f"{value:.6g}")


def _parameter(effect: Element, name: str, keys: Sequence[tuple[int, Value]]) -> None:
    """`keys` are at frames of the source."""
    parameter = _add(effect, "parameter", parameterid=name, name=name.title())
    _value(parameter, keys[0][1])
    if any(value != keys[0][1] for _, value in keys):
        for frame, value in keys:
            _value(_add(parameter, "keyframe", when=frame), value)


class _Placed(NamedTuple):
    item: Element
    medium: str
    track: int
    clip: int


class _Writer:
    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.rate = tracks, tracks.rate
        self.files: dict[Place, str] = {}
        self.counts: Counter[Element] = Counter()
        # What moves together in the editor, by the shot or the sound that it belongs to.
        self.linked: dict[Shot | SoundClip, list[_Placed]] = defaultdict(list)

    def _file(self, item: Element, media: Media) -> None:
        if media.path in self.files:
            SubElement(item, "file", id=self.files[media.path])
            return
        self.files[media.path] = f"file-{len(self.files) + 1}"
        file = _add(item, "file", name=plain(media.path.name), pathurl=self.tracks.link(media.path))
        file.set("id", self.files[media.path])
        rate = standard_rate(media.rate) if media.rate else self.rate
        _rate(file, rate)
        if not media.is_photo:
            _fill(file, duration=round(media.duration * rate))
            _timecode(file, rate, first_frame_of(media, rate), Timecode.of(media).drops and can_drop(rate))
        holds = SubElement(file, "media")
        if media.has_picture:
            _frame_size(SubElement(holds, "video"), rate, media.width, media.height)
        if media.has_sound:
            audio = SubElement(holds, "audio")
            _add(audio, "samplecharacteristics", depth=16, samplerate=max(track.rate for track in media.tracks))
            _fill(audio, channelcount=sum(track.channels for track in media.tracks))

    def _item(self, track: Element, placed: Shot | SoundClip, medium: str, number: int, run_on: int = 0) -> Element:
        """`number` is its track's, and `run_on` the length of a dissolve out of it."""
        self.counts[track] += 1
        media, clip = placed.media, self.counts[track]
        is_muted = isinstance(placed, SoundClip) and placed.is_muted
        length = frame_at_or_before(media.duration or STILL_SECONDS, self.rate)
        item = _add(track, "clipitem", name=plain(media.path.name), enabled=not is_muted, duration=length)
        item.set("id", f"{medium}-{number}-{clip}")
        _rate(item, self.rate)
        # Where there is a dissolve, that says when the clip starts or ends.
        start = -1 if isinstance(placed, Shot) and placed.dissolve else placed.at
        end = -1 if run_on else placed.at + placed.frames
        _fill(item, start=start, end=end, in_=placed.first, out=placed.first + placed.frames + run_on)
        self._file(item, media)
        owner = placed.shot or placed if isinstance(placed, SoundClip) else placed
        self.linked[owner].append(_Placed(item, medium, number, clip))
        return item

    def _frame(self, item: Element, shot: Shot) -> None:
        """Premiere scales no clip to the frame unless it is told to."""
        times = shot.first, shot.first + shot.frames
        placements = [self.tracks.placement(shot, window) for window in shot.windows]
        motion = _filter(item, "Basic Motion", "basic")
        _parameter(
            motion, "scale", [(time, 100 * scale) for time, (scale, _, _) in zip(times, placements, strict=True)]
        )
        centres = [(x / shot.media.width, y / shot.media.height) for _, x, y in placements]
        _parameter(motion, "center", list(zip(times, centres, strict=True)))
        if (kept := shot.picture) != Rect():
            crop = _filter(item, "Crop", "crop")
            sides = {"left": kept.left, "right": 1 - kept.right, "top": kept.top, "bottom": 1 - kept.bottom}
            for side, share in sides.items():
                _parameter(crop, side, [(0, 100 * share)])
        if shot.fade_in or shot.fade_out:
            keys = {times[0]: 0, times[1]: 0} | {times[0] + shot.fade_in: 100, times[1] - shot.fade_out: 100}
            _parameter(_filter(item, "Opacity", "opacity"), "opacity", sorted(keys.items()))

    def _shots(self, track: Element, number: int, shots: Sequence[Shot]) -> None:
        for shot, following in zip(shots, [*shots[1:], None], strict=False):
            if shot.dissolve:
                transition = _add(
                    track, "transitionitem", start=shot.at, end=shot.at + shot.dissolve, alignment="start"
                )
                _rate(transition, self.rate)
                _effect(transition, "Cross Dissolve", "Cross Dissolve", "Dissolve", "transition")
            item = self._item(track, shot, "video", number, following.dissolve if following else 0)
            self._frame(item, shot)
            if shot.note:
                _add(item, "marker", name=shot.note, comment="", in_=shot.first, out=-1)

    def _title(self, track: Element, title: Title, key: str) -> None:
        item = _add(track, "generatoritem", name=plain(title.text), enabled=True, duration=title.frames)
        item.set("id", key)
        _rate(item, self.rate)
        _fill(item, start=title.at, end=title.at + title.frames, in_=0, out=title.frames)
        text = _effect(item, "Text", "Text", "Text", "generator")
        _add(text, "parameter", parameterid="str", name="Text", value=title.text)
        _parameter(text, "origin", [(0, (0.0, TITLE_PLACES[title.kind]))])

    def _sounds(self, audio: Element, name: str, clips: Sequence[SoundClip]) -> None:
        """Each channel has a track of its own."""
        for place in range(max(len(clip.channels()) for clip in clips)):
            track = SubElement(audio, "track", {"MZ.TrackName": name})
            for clip in clips:
                for channel, side in clip.channels()[place : place + 1]:
                    item = self._item(track, clip, "audio", len(audio.findall("track")))
                    _add(item, "sourcetrack", mediatype="audio", trackindex=channel)
                    gains = [(clip.first + frame, min(10 ** (level / 20), MOST_GAIN)) for frame, level in clip.levels]
                    _parameter(_filter(item, "Audio Levels", "audiolevels", "audio"), "level", gains)
                    _parameter(_filter(item, "Audio Pan", "audiopan", "audio"), "pan", [(0, side)])

    def _link(self) -> None:
        for group in (group for group in self.linked.values() if len(group) > 1):
            for own in group:
                for item, medium, track, clip in group:
                    _add(
                        own.item, "link", linkclipref=item.get("id"), mediatype=medium, trackindex=track, clipindex=clip
                    )

    def document(self) -> Element:
        tracks, root = self.tracks, Element("xmeml", version="4")
        sequence = _add(root, "sequence", name=tracks.name, duration=tracks.frames)
        sequence.set("id", "sequence-1")
        _rate(sequence, self.rate)
        _timecode(sequence, self.rate)
        media = SubElement(sequence, "media")
        video, audio = SubElement(media, "video"), _add(media, "audio", numOutputChannels=2)
        _frame_size(SubElement(video, "format"), self.rate, tracks.width, tracks.height)
        _add(SubElement(audio, "format"), "samplecharacteristics", depth=16, samplerate=48000)
        for number, (name, shots) in enumerate(tracks.picture.items(), 1):
            self._shots(SubElement(video, "track", {"MZ.TrackName": name}), number, shots)
        for number, (name, titles) in enumerate(tracks.titles.items(), 1):
            track = SubElement(video, "track", {"MZ.TrackName": name})
            for title in titles:
                self._title(track, title, f"title-{number}-{title.at}")
        for name, clips in tracks.sound.items():
            self._sounds(audio, name, clips)
            if any(10 ** (level / 20) > MOST_GAIN for clip in clips for _, level in clip.levels):
                tasks.notify(f'Some of "{name}" needs more than the 12 dB that this format holds, and is left quiet.')
        self._link()
        for marker in tracks.weak_scenes:
            _add(sequence, "marker", name=marker.text, comment="", in_=marker.at, out=marker.at + marker.frames)
        return root


def to_xml(tracks: Tracks) -> str:
    tracks.require_timecode()
    indent(root := _Writer(tracks).document())
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n{tostring(root, "unicode")}\n'
