"""The user's own framing of a shot."""

from typing import Literal

from plotreel.errors import BadInput, within
from plotreel.timeline.checks import check_framing
from plotreel.timeline.framing import Rect
from plotreel.timeline.sources import media_of
from plotreel.v1.edits_pb2 import Crop
from plotreel.v1.timeline_pb2 import Clip, Framing, Timeline

from ..cut.framing import unbroken_shots


def _given(crop: Crop, name: Literal["x", "y", "end_x", "end_y"], otherwise: float) -> float:
    share: float = getattr(crop, name) if crop.HasField(name) else otherwise
    within(f"the crop's {name}", share, 0, 1)
    return share


def _framing(clip: Clip, crop: Crop) -> Framing:
    old, pans = clip.framing, crop.HasField("end_x") or crop.HasField("end_y")
    if not (pans or crop.HasField("x") or crop.HasField("y")):
        framing = Framing.FromString(old.SerializeToString()) if crop.fit else Framing()
        framing.fit = crop.fit
        return framing
    if pans and media_of(clip).is_photo:
        raise BadInput("its shot is a photo, which is pushed in on and cannot be panned. Leave out the end.")
    x, y = (Rect.of(old.subject) if old.HasField("subject") else Rect()).centre
    x, y = _given(crop, "x", x), _given(crop, "y", y)
    framing = Framing(subject=Rect(x, y, 0, 0).box(), fit=crop.fit or "crop", placed=True)
    # It has no span, so the shot is looked at again for its bars and subtitles.
    has_pan = old.placed and old.HasField("subject_at_end")
    if pans or has_pan:
        # The user's pan stays in whichever direction is not given anew.
        end_x, end_y = Rect.of(old.subject_at_end).centre if has_pan else (x, y)
        end_x, end_y = _given(crop, "x", end_x), _given(crop, "y", end_y)
        framing.subject_at_end.CopyFrom(Rect(_given(crop, "end_x", end_x), _given(crop, "end_y", end_y), 0, 0).box())
    return framing


def crop_shot(timeline: Timeline, clip: Clip, crop: Crop) -> None:
    """Through every scene that the shot is held for."""
    framing = _framing(clip, crop)
    check_framing(framing)
    for part in next(clips for _, clips in unbroken_shots(timeline) if any(other is clip for other in clips)):
        part.framing.CopyFrom(framing)
