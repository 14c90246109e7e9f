"""OpenTimelineIO's own format. It has no fields for framing, levels or fades, so those are metadata."""

from collections.abc import Callable, Sequence
from typing import Any

from opentimelineio import adapters, schema
from opentimelineio.opentime import RationalTime, TimeRange

from plotreel.media.probing import Media
from plotreel.media.timecode import start_of
from plotreel.text.sentences import plain

from ..layout import Title
from .tracks import STILL_SECONDS, Item, Shot, SoundClip, Tracks


class _Writer:
    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.rate = tracks, float(tracks.rate)

    def _range(self, start: float, frames: int) -> Any:
        return TimeRange(RationalTime(start, self.rate), RationalTime(frames, self.rate))

    def _clip(self, media: Media, first: int, frames: int, facts: dict[str, Any]) -> Any:
        own = media.rate or self.tracks.rate
        start, length = start_of(media) * own, round((media.duration or STILL_SECONDS) * own)
        available = TimeRange(RationalTime(float(start), float(own)), RationalTime(length, float(own)))
        used = self._range(float(start_of(media) * self.tracks.rate + first), frames)
        reference = schema.ExternalReference(self.tracks.link(media.path), available)
        return schema.Clip(plain(media.path.name), reference, used, {"plotreel": facts})

    def _shot(self, shot: Shot) -> list[Any]:
        facts = {"windows": list(map(list, shot.windows)), "fade_in": shot.fade_in, "fade_out": shot.fade_out}
        clip = self._clip(shot.media, shot.first, shot.frames, facts)
        if shot.note:
            clip.markers.append(schema.Marker(shot.note, TimeRange(clip.source_range.start_time), "GREEN"))
        lengths = RationalTime(0, self.rate), RationalTime(shot.dissolve, self.rate)
        return [schema.Transition("", "SMPTE_Dissolve", *lengths), clip] if shot.dissolve else [clip]

    def _title(self, title: Title) -> list[Any]:
        reference = schema.GeneratorReference(title.kind, "Text", parameters={"text": title.text})
        return [schema.Clip(plain(title.text), reference, self._range(0, title.frames))]

    def _sound(self, sound: SoundClip) -> list[Any]:
        facts = {"channels": [number for number, _ in sound.channels()], "levels": list(map(list, sound.levels))}
        clip = self._clip(sound.media, sound.first, sound.frames, facts)
        clip.enabled = not sound.is_muted
        return [clip]

    def _track[T: Item](self, name: str, kind: str, items: Sequence[T], write: Callable[[T], list[Any]]) -> Any:
        track, at = schema.Track(name, kind=kind), 0
        for item in [*items, None]:
            if gap := (item.at if item else self.tracks.frames) - at:
                track.append(schema.Gap(duration=RationalTime(gap, self.rate)))
            if item:
                track.extend(write(item))
                at = item.at + item.frames
        return track

    def timeline(self) -> Any:
        tracks = self.tracks
        timeline = schema.Timeline(tracks.name, global_start_time=RationalTime(0, self.rate))
        timeline.metadata["plotreel"] = {"width": tracks.width, "height": tracks.height}
        timeline.tracks.extend(self._track(name, "Video", own, self._shot) for name, own in tracks.picture.items())
        timeline.tracks.extend(self._track(name, "Video", own, self._title) for name, own in tracks.titles.items())
        timeline.tracks.extend(self._track(name, "Audio", own, self._sound) for name, own in tracks.sound.items())
        for marker in tracks.weak_scenes:
            timeline.tracks.markers.append(schema.Marker(marker.text, self._range(marker.at, marker.frames), "RED"))
        return timeline


def to_otio(tracks: Tracks) -> str:
    return str(adapters.write_to_string(_Writer(tracks).timeline(), "otio_json"))
