"""The formats that OpenTimelineIO writes: its own, Premiere's and Resolve's XML, and EDL."""

import re
from typing import Any

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from plotreel.errors import BadInput
from plotreel.media.frames import STANDARD_RATES
from plotreel.text.sentences import plain

from .tracks import Item, Timecode, Tracks, can_drop


def _clip(item: Item, tracks: Tracks, own_rates: bool) -> Any:
    rate, timecode = float(tracks.rate), Timecode.of(item.media)
    origin = RationalTime(timecode.frame(tracks.rate), rate)
    available = TimeRange(origin, RationalTime(item.available, rate))
    if own_rates and item.media and (own := item.media.rate):
        available = TimeRange(
            RationalTime(timecode.frame(own), float(own)), RationalTime(round(item.media.duration * own), float(own))
        )
        origin = available.start_time.rescaled_to(rate)
    used = TimeRange(origin + RationalTime(item.first, rate), RationalTime(item.frames, rate))
    display = {"displayformat": "DF" if timecode.drops and can_drop(tracks.rate) else "NDF"}
    reference = otio.schema.ExternalReference(item.path.as_uri(), available, {"fcp_xml": {"timecode": display}})
    # The XML adapter takes equal clips for one, so each says where it is.
    clip = otio.schema.Clip(plain(item.path.name), reference, used, {"plotreel": {"frame": item.at}})
    if item.note:
        clip.markers.append(otio.schema.Marker(item.note, TimeRange(used.start_time, RationalTime(0, rate))))
    return clip


def _timeline(tracks: Tracks, own_rates: bool = False) -> Any:
    """The XML and EDL adapters refuse mixed rates, so for them every source is counted at the film's."""
    if not own_rates and tracks.rate not in STANDARD_RATES:
        raise BadInput(f"Timecode cannot count {tracks.rate} frames a second. Set fps to a usual rate, or use .otio.")
    rate = float(tracks.rate)
    timeline = otio.schema.Timeline(tracks.name, global_start_time=RationalTime(0, rate))
    for name, items in {"Picture": tracks.picture, **tracks.sound}.items():
        track, at = otio.schema.Track(name, kind="Video" if name == "Picture" else "Audio"), 0
        for item in [*items, None]:
            if gap := (item.at if item else tracks.frames) - at:
                track.append(otio.schema.Gap(duration=RationalTime(gap, rate)))
            if item:
                track.append(_clip(item, tracks, own_rates))
                at = item.at + item.frames
        timeline.tracks.append(track)
    return timeline


def to_otio(tracks: Tracks) -> str:
    return str(otio.adapters.write_to_string(_timeline(tracks, own_rates=True), "otio_json"))


def to_xml(tracks: Tracks) -> str:
    timeline = _timeline(tracks)
    rate = {"timebase": str(round(tracks.rate)), "ntsc": "FALSE" if tracks.rate.denominator == 1 else "TRUE"}
    # Without a frame size, editors open the sequence at their own default.
    frame = {"width": str(tracks.width), "height": str(tracks.height), "pixelaspectratio": "square", "rate": rate}
    timeline.metadata["fcp_xml"] = {"media": {"video": {"format": {"samplecharacteristics": frame}}}}
    return str(otio.adapters.write_to_string(timeline, "fcp_xml"))


def to_edl(tracks: Tracks) -> str:
    """An EDL has one track, the picture."""
    timeline, rate = _timeline(tracks), float(tracks.rate)
    del timeline.tracks[1:]
    for clip in timeline.find_clips():
        # Left to itself, the adapter takes the reel's name from the URL, escapes and all.
        reel = re.sub(r"[^A-Za-z0-9]", "", clip.name.rpartition(".")[0])[:8] or "AX"
        clip.metadata["cmx_3600"] = {"reel": reel, "comments": [f"COMMENT: {marker.name}" for marker in clip.markers]}
        del clip.markers[:]
    drops = can_drop(tracks.rate) and any(Timecode.of(item.media).drops for item in tracks.picture)

    def relabel(label: re.Match[str]) -> str:
        return str(otio.opentime.from_timecode(label[0], rate).to_timecode(rate, drops))

    # The adapter always drops frames at 29.97, which would mislabel sources that do not, and never says which.
    title, *lines = otio.adapters.write_to_string(timeline, "cmx_3600", rate=rate).split("\n")
    lines = [re.sub(r"\d\d:\d\d:\d\d[:;]\d\d", relabel, line) if line[:1].isdigit() else line for line in lines]
    return "\n".join([title, "FCM: DROP FRAME" if drops else "FCM: NON-DROP FRAME", *lines])
