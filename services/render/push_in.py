"""The frames of a slow push in on a photo."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plotreel.media import decoding
from plotreel.media.probing import Media, open_photo
from plotreel.v1.timeline_pb2 import RenderSettings

from .fitting import fitted
from .layout import Canvas, Segment

Plane = NDArray[np.uint8]

# How much of a photo's width goes out of the frame, a second and at most.
PUSH_A_SECOND, PUSH_AT_MOST = 0.014, 0.24


def _opening_frame(media: Media, look: RenderSettings) -> list[Plane]:
    """Its Y, U and V."""
    photo = open_photo(media.path, max(look.width, look.height))
    photo.thumbnail((2 * max(look.width, look.height),) * 2)
    raw = {"format": "rawvideo", "pix_fmt": "rgb24", "s": f"{photo.width}x{photo.height}"}
    with decoding.feed([photo.tobytes()], **raw) as still:
        smaller = replace(media, width=photo.width, height=photo.height)
        output = fitted(still, smaller, look.width, look.height, look.fit).output("pipe:", format="rawvideo")
        pixels = np.frombuffer(decoding.run(output, decoding.deadline_for(0), media.path), np.uint8)
    luma, chroma = np.split(pixels, [look.width * look.height])
    return [luma.reshape(look.height, look.width), *chroma.reshape(2, look.height // 2, look.width // 2)]


def _closer(plane: Plane, push: float) -> Plane:
    """By fractions of a pixel, where ffmpeg's zoompan judders. Its perspective filter takes ten times as long."""
    import cv2

    height, width = plane.shape
    to_source = np.array([[1 - push, 0, push * (width - 1) / 2], [0, 1 - push, push * (height - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    closer = cv2.warpAffine(plane, to_source, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(closer, np.uint8)


def push_in(segment: Segment, canvas: Canvas, skip: int, frames: int) -> Iterator[memoryview]:
    """`frames` frames, from `skip` frames into the segment, as raw 4:2:0."""
    assert segment.media
    planes = _opening_frame(segment.media, canvas.look)
    pace = min(PUSH_A_SECOND / canvas.rate, PUSH_AT_MOST / segment.shot_frames)
    first = segment.held_frames + skip
    return (_closer(plane, frame * pace).data for frame in range(first, first + frames) for plane in planes)
