"""Final Cut Pro's FCPXML 1.9. The main picture is the spine, and all else is connected to what is on that."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from plotreel.media.frames import standard_rate
from plotreel.media.probing import Media
from plotreel.media.timecode import Timecode, start_of
from plotreel.storage.places import Place
from plotreel.text.sentences import plain
from plotreel.timeline.framing import Rect

from ..layout import Title
from ..sound_parts import MUSIC, ORIGINAL
from .tracks import PICTURE, TITLE_PLACES, Shot, SoundClip, Tracks

DISSOLVE = "FxPlug:4731E73A-8DAC-4113-9A30-AE85B1761265"
BASIC_TITLE = ".../Titles.localized/Bumper:Opener.localized/Basic Title.localized/Basic Title.moti"
# Final Cut refuses a document in which a clip's children are in any other order.
ORDER = [
    *"note conform-rate adjust-crop adjust-transform adjust-blend adjust-volume".split(),
    "connected",
    "marker",
    "audio-channel-source",
]
SIDES = {-1: "L", 0: "L, R", 1: "R"}


def _time(seconds: Fraction) -> str:
    return f"{seconds}s"


def _parameter(parent: Element, name: str, keys: Sequence[tuple[Fraction, str]]) -> None:
    animation = SubElement(SubElement(parent, "param", name=name), "keyframeAnimation")
    for time, value in keys:
        SubElement(animation, "keyframe", time=_time(time), value=value, curve="linear")


class _Resources:
    def __init__(self, root: Element, tracks: Tracks) -> None:
        self.element, self.tracks = SubElement(root, "resources"), tracks
        self._shared: dict[tuple[tuple[str, str], ...], str] = {}
        self._assets: dict[Place, str] = {}

    def _add(self, tag: str, facts: dict[str, str]) -> Element:
        return SubElement(self.element, tag, {"id": f"r{len(self.element) + 1}", **facts})

    def shared(self, tag: str, **facts: str) -> str:
        key = tuple(facts.items())
        if key not in self._shared:
            self._shared[key] = self._add(tag, facts).attrib["id"]
        return self._shared[key]

    def format(self, width: int, height: int, rate: Fraction) -> str:
        timing = {"frameDuration": _time(1 / rate)} if rate else {"name": "FFVideoFormatRateUndefined"}
        return self.shared("format", **timing, **({"width": str(width), "height": str(height)} if width else {}))

    def format_of(self, media: Media) -> str:
        return self.format(media.width, media.height, media.rate)

    def asset(self, media: Media) -> str:
        if media.path not in self._assets:
            rate = media.rate or Fraction(1000)
            length = round(media.duration * rate) / rate
            facts = {"name": plain(media.path.stem), "start": _time(start_of(media)), "duration": _time(length)}
            facts["format"] = self.format_of(media)
            if media.has_picture:
                facts |= {"hasVideo": "1", "videoSources": "1"}
            if tracks := [track for track in media.tracks if track.channels]:
                channels = sum(track.channels for track in tracks)
                facts |= {"hasAudio": "1", "audioSources": str(len(tracks)), "audioChannels": str(channels)}
                facts["audioRate"] = str(tracks[0].rate)
            asset = self._add("asset", facts)
            SubElement(asset, "media-rep", kind="original-media", src=self.tracks.link(media.path))
            self._assets[media.path] = asset.attrib["id"]
        return self._assets[media.path]


class _Anchor(NamedTuple):
    """Something on the spine. What is connected to it is timed by its own clock."""

    at: int
    element: Element
    # What that clock would read at the start of the film.
    zero: Fraction


class _Writer:
    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.rate, self.root = tracks, tracks.rate, Element("fcpxml", version="1.9")
        self.resources = _Resources(self.root, tracks)
        event = SubElement(SubElement(self.root, "library"), "event", name=tracks.name)
        facts = {"format": self.resources.format(tracks.width, tracks.height, self.rate), "tcFormat": "NDF"}
        facts |= {"duration": _time(tracks.frames / self.rate), "tcStart": "0s", "audioLayout": "stereo"}
        self.spine = SubElement(SubElement(SubElement(event, "project", name=tracks.name), "sequence", facts), "spine")
        self.anchors: list[_Anchor] = []
        self.elements: dict[Shot, Element] = {}

    def _clock(self, item: Shot | SoundClip, frame: int) -> Fraction:
        """Its source's, at a frame from its start."""
        return start_of(item.media) + (item.first + frame) / self.rate

    def _clip(self, item: Shot | SoundClip, head: int = 0, tail: int = 0) -> Element:
        """It starts `head` frames late, and ends `tail` frames late."""
        media = item.media
        clip = Element("video" if media.is_photo else "asset-clip", ref=self.resources.asset(media))
        clip.attrib |= {"name": plain(media.path.stem), "start": _time(self._clock(item, head))}
        clip.set("duration", _time((item.frames - head + tail) / self.rate))
        if not media.is_photo:
            clip.set("format", self.resources.format_of(media))
        if media.rate:
            clip.set("tcFormat", "DF" if Timecode.of(media).drops else "NDF")
            clip.set("srcEnable", "video" if isinstance(item, Shot) else "audio")
        if media.rate and media.rate != self.rate:
            # Left to itself, Final Cut changes the speed of a source whose rate is near the film's.
            own = f"{float(standard_rate(media.rate)):.2f}".removesuffix(".00")
            is_listed = abs(standard_rate(media.rate) / media.rate - 1) < 0.02
            SubElement(clip, "conform-rate", {"srcFrameRate": own} if is_listed else {}, scaleEnabled="0")
        return clip

    def _frame(self, clip: Element, shot: Shot) -> None:
        """Lengths are in hundredths of a height. Final Cut has already fitted the source inside the frame."""
        tracks, media, kept = self.tracks, shot.media, shot.picture
        if kept != Rect():
            wide = media.width / media.height
            sides = {
                "left": wide * kept.left,
                "top": kept.top,
                "right": wide * (1 - kept.right),
                "bottom": 1 - kept.bottom,
            }
            trim = {side: f"{100 * share:.3f}" for side, share in sides.items()}
            SubElement(SubElement(clip, "adjust-crop", mode="trim"), "trim-rect", trim)
        fitted, keys = min(tracks.width / media.width, tracks.height / media.height), []
        for scale, x, y in (tracks.placement(shot, window) for window in shot.windows):
            position = f"{100 * x / tracks.height:z.3f} {-100 * y / tracks.height:z.3f}"
            keys.append({"position": position, "scale": f"{scale / fitted:.4f} {scale / fitted:.4f}"})
        if keys[0] != keys[1]:
            transform, times = (
                SubElement(clip, "adjust-transform"),
                (self._clock(shot, 0), self._clock(shot, shot.frames)),
            )
            for name in keys[0]:
                _parameter(transform, name, [(time, key[name]) for time, key in zip(times, keys, strict=True)])
        elif keys[0] != {"position": "0.000 0.000", "scale": "1.0000 1.0000"}:
            SubElement(clip, "adjust-transform", keys[0])

    def _shot(self, shot: Shot, head: int, tail: int) -> Element:
        self.elements[shot] = clip = self._clip(shot, head, tail)
        SubElement(clip, "note").text = shot.note
        self._frame(clip, shot)
        if shot.fade_in or shot.fade_out:
            amount = SubElement(SubElement(clip, "adjust-blend"), "param", name="amount")
            for tag, frames in (("fadeIn", shot.fade_in), ("fadeOut", shot.fade_out)):
                if frames:
                    SubElement(amount, tag, type="linear", duration=_time(frames / self.rate))
        return clip

    def _storyline(self, spine: Element, shots: Sequence[Shot], start: int, end: int) -> list[_Anchor]:
        """A dissolve is centred on its cut, so the cut moves to its middle."""
        anchors, at = [], start

        def append(element: Element, clock: Fraction) -> None:
            element.set("offset", _time((at - start) / self.rate))
            spine.append(element)
            anchors.append(_Anchor(at, element, clock - at / self.rate))

        for shot, following in zip([*shots, None], [*shots[1:], None, None], strict=False):
            if (gap := (shot.at if shot else end) - at) > 0:
                append(Element("gap", start="0s", duration=_time(gap / self.rate)), Fraction(0))
                at += gap
            if shot and shot.dissolve:
                times = {"offset": _time((shot.at - start) / self.rate), "duration": _time(shot.dissolve / self.rate)}
                effect = self.resources.shared("effect", name="Cross Dissolve", uid=DISSOLVE)
                SubElement(SubElement(spine, "transition", times, name="Cross Dissolve"), "filter-video", ref=effect)
            if shot:
                head, tail = shot.dissolve // 2, following.dissolve // 2 if following else 0
                append(self._shot(shot, head, tail), self._clock(shot, head))
                at = shot.at + shot.frames + tail
        return anchors

    def _anchor_at(self, frame: int) -> tuple[Element, str]:
        """What is on the spine then, and the time by its clock."""
        _, element, zero = self.anchors[bisect_right(self.anchors, frame, key=lambda anchor: anchor.at) - 1]
        return element, _time(zero + frame / self.rate)

    def _connect(self, element: Element, at: int, lane: int) -> None:
        anchor, offset = self._anchor_at(at)
        element.attrib |= {"lane": str(lane), "offset": offset}
        anchor.append(element)

    def _overlay(self, shots: Sequence[Shot], lane: int) -> None:
        """Shots that dissolve into each other need a storyline of their own."""
        runs: list[list[Shot]] = []
        for shot in shots:
            if not shot.dissolve:
                runs.append([])
            runs[-1].append(shot)
        for run in runs:
            storyline = Element("spine")
            self._storyline(storyline, run, run[0].at, run[0].at)
            self._connect(storyline if len(run) > 1 else storyline[0], run[0].at, lane)

    def _title(self, title: Title, lane: int) -> None:
        effect, style = self.resources.shared("effect", name="Basic Title", uid=BASIC_TITLE), f"ts{lane}-{title.at}"
        element = Element("title", ref=effect, name=plain(title.text), duration=_time(title.frames / self.rate))
        SubElement(SubElement(element, "text"), "text-style", ref=style).text = title.text
        look = {"font": "Helvetica", "fontSize": "60", "fontColor": "1 1 1 1", "alignment": "center"}
        SubElement(SubElement(element, "text-style-def", id=style), "text-style", look)
        SubElement(element, "adjust-transform", position=f"0 {-100 * TITLE_PLACES[title.kind]:z.0f}")
        self._connect(element, title.at, lane)

    def _hear(self, clip: Element, sound: SoundClip, role: str) -> None:
        """Adds a sound to a clip of its file. Once any channel is listed, those that are not are off."""
        for channel, side in sound.channels():
            source = SubElement(clip, "audio-channel-source", srcCh=str(channel), outCh=SIDES[side], role=role)
            source.set("enabled", "0" if sound.is_muted else "1")
            volume = SubElement(source, "adjust-volume", amount=f"{sound.levels[0][1]:g}dB")
            if len(sound.levels) > 1:
                _parameter(volume, "amount", [(self._clock(sound, at), f"{level:g}dB") for at, level in sound.levels])

    def _sound(self, sound: SoundClip, track: str, lane: int) -> None:
        """A shot's own sound stays in its clip, if it is from that file and is cut with it."""
        role, shot = "music" if track.startswith(MUSIC) else "dialogue", sound.shot
        if track.startswith(ORIGINAL) and shot and shot.media.path == sound.media.path and not sound.signal.muted:
            clip = self.elements[shot]
            clip.set("srcEnable", "all")
        else:
            self._connect(clip := self._clip(sound), sound.at, lane)
        clip.set("audioRole", role)
        self._hear(clip, sound, role)

    def document(self) -> Element:
        tracks = self.tracks
        self.anchors = self._storyline(self.spine, tracks.picture[PICTURE], 0, tracks.frames)
        for lane, shots in list(enumerate(tracks.picture.values()))[1:]:
            self._overlay(shots, lane)
        for lane, titles in enumerate(tracks.titles.values(), len(tracks.picture)):
            for title in titles:
                self._title(title, lane)
        for lane, (name, sounds) in enumerate(tracks.sound.items(), 1):
            for sound in sounds:
                self._sound(sound, name, -lane)
        for marker in tracks.weak_scenes:
            anchor, start = self._anchor_at(marker.at)
            SubElement(anchor, "marker", start=start, duration=_time(1 / self.rate), value=marker.text, completed="0")
        for clip in [element for element in self.root.iter() if element.tag in ("asset-clip", "video", "gap")]:
            clip[:] = sorted(clip, key=lambda child: ORDER.index("connected" if child.get("lane") else child.tag))
        return self.root


def to_fcpxml(tracks: Tracks) -> str:
    indent(root := _Writer(tracks).document())
    # Space inside a title's text would be shown.
    for text in root.iter("text"):
        text.text = text[0].tail = None
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE fcpxml>\n{tostring(root, "unicode")}\n'
