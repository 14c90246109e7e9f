"""Making a picture of any shape fill the frame."""

from plotreel.media import decoding
from plotreel.media.decoding import Stream, even
from plotreel.media.probing import Media

# "auto" crops a source if it keeps this much of it.
CROP_KEEPS = 0.82


def fitted(picture: Stream, media: Media, width: int, height: int, fit: str) -> Stream:
    wider = (media.width / media.height) / (width / height)
    kept = min(wider, 1 / wider)

    def cropped(stream: Stream) -> Stream:
        return stream.filter("crop", f"iw*{min(1, 1 / wider):.6f}", f"ih*{min(1, wider):.6f}")

    if kept > 0.995:
        return decoding.standard(picture, media, width, height)
    if fit == "crop" or (fit == "auto" and kept >= CROP_KEEPS):
        return decoding.standard(cropped(picture), media, width, height)
    whole = decoding.standard(picture, media, even(width * min(1, wider)), even(height * min(1, 1 / wider)))
    if fit == "bars":
        return whole.filter("pad", width, height, -1, -1)
    both = whole.split()
    # Blurred while tiny, which costs next to nothing.
    small = cropped(both[0]).filter("scale", even(width / 16), even(height / 16), flags="fast_bilinear")
    dimmed = small.filter("gblur", sigma=2.5).filter(
        "lutyuv", y="16+(val-16)*0.6", u="128+(val-128)*0.6", v="128+(val-128)*0.6"
    )
    behind = dimmed.filter("scale", width, height, flags="bilinear").filter("setsar", 1)
    return behind.overlay(both[1], x="(W-w)/2", y="(H-h)/2")
