"""The frames of a slow push in on a photo."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plotreel.media import decoding
from plotreel.media.stills import open_photo
from plotreel.timeline.framing import Frame, Rect

from .fitting import fitted
from .segments import Canvas, Segment

Plane = NDArray[np.uint8]


def _opening_frame(frame: Frame, width: int, height: int) -> list[Plane]:
    """Its Y, U and V."""
    media, look, window = frame.media, frame.look, frame.window(0)
    # No more of it is decoded, or kept, than twice what the film can show.
    scale = min(1, width / (window.width * media.width))
    photo = open_photo(media, math.ceil(scale * min(media.width, media.height)))
    photo.thumbnail((math.ceil(2 * scale * max(media.width, media.height)),) * 2)
    raw = {"format": "rawvideo", "pix_fmt": "rgb24", "s": f"{photo.width}x{photo.height}"}
    in_srgb = Frame(frame.framing, replace(media, hdr_transfer="", primaries=""), look)
    with decoding.feed([photo.tobytes()], **raw) as still:
        output = fitted(still, in_srgb, window, window, (width, height)).output("pipe:", format="rawvideo")
        pixels = np.frombuffer(decoding.run(output, decoding.deadline_for(0), media.path), np.uint8)
    luma, chroma = np.split(pixels, [width * height])
    return [luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2)]


def _part_of(plane: Plane, part: Rect) -> Plane:
    """By fractions of a pixel, where ffmpeg's zoompan judders. Its perspective filter takes ten times as long."""
    import cv2

    height, width = plane.shape
    to_source = np.array([[part.width, 0, part.left * (width - 1)], [0, part.height, part.top * (height - 1)]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    closer = cv2.warpAffine(plane, to_source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(closer, np.uint8)


def push_in(segment: Segment, canvas: Canvas, skip: int, frames: int) -> Iterator[memoryview]:
    """`frames` frames, from `skip` frames into the segment, as raw 4:2:0."""
    frame = canvas.frame_of(segment)
    planes, opening = _opening_frame(frame, *canvas.size), frame.window(0)
    parts = (canvas.window(segment, number).within(opening) for number in range(skip, skip + frames))
    return (_part_of(plane, part).data for part in parts for plane in planes)
