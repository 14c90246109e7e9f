"""Making a picture of any shape fill the frame."""

from plotreel.media import decoding
from plotreel.media.decoding import Stream, even
from plotreel.timeline.framing import Frame, Rect

type Size = tuple[int, int]


def _cropped(picture: Stream, part: Rect) -> Stream:
    if part == Rect():
        return picture
    sizes = f"iw*{part.width:.6f}", f"ih*{part.height:.6f}", f"iw*{part.left:.6f}", f"ih*{part.top:.6f}"
    return picture.filter("crop", *sizes)


def _panned(picture: Stream, frame: Frame, first: Rect, last: Rect, size: Size, frames: int) -> Stream:
    """Enlarged first, so that it moves by the film's pixels and not by the source's."""
    both, (width, height) = first.joined(last), size
    larger = even(width * both.width / first.width), even(height * both.height / first.height)
    start, end = first.within(both), last.within(both)
    x = f"iw*({start.left:.6f}+n*{(end.left - start.left) / frames:.8f})"
    y = f"ih*({start.top:.6f}+n*{(end.top - start.top) / frames:.8f})"
    enlarged = decoding.standard(_cropped(picture, both), frame.media, *larger)
    return enlarged.filter("crop", width, height, x, y, exact=1)


def _over_blur(whole: Stream, frame: Frame, width: int, height: int) -> Stream:
    both = whole.split()
    middle = both[0].filter("crop", f"iw*{min(1, 1 / frame.wider):.6f}", f"ih*{min(1, frame.wider):.6f}")
    # Blurred while tiny, which costs next to nothing. At such widths gblur corrupts the colour.
    small = middle.filter("scale", even(width / 16), even(height / 16), flags="area")
    dimmed = (
        small.filter("avgblur", 3)
        .filter("avgblur", 2)
        .filter("lutyuv", y="16+(val-16)*0.6", u="128+(val-128)*0.6", v="128+(val-128)*0.6")
    )
    behind = dimmed.filter("scale", width, height, flags="bilinear").filter("setsar", 1)
    return behind.overlay(both[1], x="(W-w)/2", y="(H-h)/2")


def fitted(picture: Stream, frame: Frame, first: Rect, last: Rect, size: Size, frames: int = 1) -> Stream:
    """The frame's window goes from `first` to `last` over so many frames."""
    width, height = size
    if first != last:
        return _panned(picture, frame, first, last, size, frames)
    if frame.fit == "crop":
        return decoding.standard(_cropped(picture, first), frame.media, width, height)
    shown = frame.picture.within(first)
    inner = even(width * shown.width), even(height * shown.height)
    whole = decoding.standard(_cropped(picture, frame.picture), frame.media, *inner)
    return (
        whole.filter("pad", width, height, -1, -1) if frame.fit == "bars" else _over_blur(whole, frame, width, height)
    )
