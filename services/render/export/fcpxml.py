"""Final Cut Pro's FCPXML 1.9. OpenTimelineIO's adapter for it fails at 29.97 frames a second."""

from fractions import Fraction
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from plotreel.storage.places import Place
from plotreel.text.sentences import plain

from .tracks import Item, Timecode, Tracks

ROLES = {"Narration": "dialogue", "Music": "music", "Voices": "dialogue"}


def _time(seconds: Fraction) -> str:
    return f"{seconds}s"


def _origin(item: Item) -> Fraction:
    rate = item.media.rate if item.media else Fraction(0)
    return Timecode.of(item.media).frame(rate) / rate if rate else Fraction(0)


class _Resources:
    def __init__(self, root: Element, rate: Fraction) -> None:
        self.element, self.rate = SubElement(root, "resources"), rate
        self.assets: dict[Place, str] = {}

    def _add(self, tag: str, attributes: dict[str, str]) -> Element:
        return SubElement(self.element, tag, {"id": f"r{len(self.element) + 1}", **attributes})

    def format(self, width: int, height: int, rate: Fraction) -> str:
        timing = {"frameDuration": _time(1 / rate)} if rate else {"name": "FFVideoFormatRateUndefined"}
        return self._add("format", {**timing, "width": str(width), "height": str(height)}).attrib["id"]

    def asset(self, item: Item) -> str:
        if item.path not in self.assets:
            media = item.media
            length = Fraction(0) if media and media.is_photo else item.available / self.rate
            facts = {"name": plain(item.path.stem), "start": _time(_origin(item)), "duration": _time(length)}
            if media:
                facts |= {"hasVideo": "1", "format": self.format(media.width, media.height, media.rate)}
            if not media or media.audio_tracks:
                facts["hasAudio"] = "1"
            asset = self._add("asset", facts)
            SubElement(asset, "media-rep", kind="original-media", src=item.path.as_uri())
            self.assets[item.path] = asset.attrib["id"]
        return self.assets[item.path]


def to_fcpxml(tracks: Tracks) -> str:
    rate, root = tracks.rate, Element("fcpxml", version="1.9")
    resources = _Resources(root, rate)
    project = SubElement(
        SubElement(SubElement(root, "library"), "event", name=tracks.name), "project", name=tracks.name
    )
    frame = resources.format(tracks.width, tracks.height, rate)
    sequence = SubElement(
        project, "sequence", format=frame, duration=_time(tracks.frames / rate), tcStart="0s", tcFormat="NDF"
    )
    spine, at = SubElement(sequence, "spine"), 0

    def placed(item: Item, offset: Fraction) -> dict[str, str]:
        times = {"offset": offset, "start": _origin(item) + item.first / rate, "duration": item.frames / rate}
        return {"ref": resources.asset(item), "name": plain(item.path.stem)} | {
            key: _time(t) for key, t in times.items()
        }

    for item in [*tracks.picture, None]:
        if gap := (item.at if item else tracks.frames) - at:
            SubElement(spine, "gap", offset=_time(at / rate), start="0s", duration=_time(gap / rate))
        if item and item.media:
            clip = SubElement(spine, "video" if item.media.is_photo else "asset-clip", placed(item, item.at / rate))
            if not item.media.is_photo:
                clip.set("tcFormat", "DF" if Timecode.of(item.media).drops else "NDF")
                clip.set("srcEnable", "all" if "Original sound" in tracks.sound else "video")
            SubElement(clip, "note").text = item.note
            at = item.at + item.frames
    # Other tracks hang from the first thing on the spine, and are timed by its clock.
    clock = Fraction(spine[0].attrib["start"].removesuffix("s"))
    for lane, (name, role) in enumerate(ROLES.items(), 1):
        for sound in tracks.sound.get(name, []):
            facts = placed(sound, clock + sound.at / rate) | ({"srcEnable": "audio"} if sound.media else {})
            SubElement(spine[0], "asset-clip", facts, lane=str(-lane), audioRole=role)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE fcpxml>\n{tostring(root, "unicode")}\n'
