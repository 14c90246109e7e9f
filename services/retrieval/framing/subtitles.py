"""Finding subtitles that are burnt into a picture: a level line of thin, bright strokes with dark around them."""

from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from plotreel.timeline.framing import Rect

# They are looked for below this share of the height.
HIGHEST = 0.6
# In pixels. No smaller picture could hold a word.
LEAST_HEIGHT = 64
# Of 255: how bright a stroke is, in red and green so that yellow counts, and how much brighter than its surroundings.
BRIGHT, CONTRAST = 150, 110
# Dark strokes count only on a white band, since railings and branches are dark too.
DARK_CONTRAST = 170
# As shares of the frame's height: a stroke's greatest thickness, the widest gap between words, and a line's height.
THICKEST, WIDEST_GAP, LOWEST_LINE, TALLEST_LINE = 0.018, 0.04, 0.018, 0.1
# A line has this many strokes across its middle, and is at least this many times as wide as it is tall.
FEWEST_STROKES, SLENDER = 9, 4.0
# The share of its box that its strokes fill, and that its words do.
INK, LEVEL = (0.06, 0.6), 0.4
OFF_CENTRE = 0.2


def _lines(frame: NDArray[np.uint8], is_dark: bool) -> list[Rect]:
    height, width = frame.shape[:2]
    if height < LEAST_HEIGHT:
        return []
    top = round(HIGHEST * height)
    light = np.minimum(frame[top:, :, 0], frame[top:, :, 1])
    light = 255 - light if is_dark else light
    side = 2 * round(THICKEST * height / 2) + 1
    raised = cv2.morphologyEx(light, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    strokes = ((raised > (DARK_CONTRAST if is_dark else CONTRAST)) & (light > BRIGHT)).astype(np.uint8)
    words = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, round(WIDEST_GAP * height) | 1), np.uint8))
    lines = []
    for x, y, across, tall, area in cv2.connectedComponentsWithStats(words)[2][1:].tolist():
        if not (LOWEST_LINE * height <= tall <= TALLEST_LINE * height and across >= SLENDER * tall):
            continue
        ink = strokes[y : y + tall, x : x + across]
        crossed = np.count_nonzero(np.diff(ink[tall // 2].astype(int)) > 0)
        is_text = crossed >= FEWEST_STROKES and INK[0] <= ink.mean() <= INK[1] and area >= LEVEL * across * tall
        if is_text and abs((x + across / 2) / width - 0.5) <= OFF_CENTRE:
            lines.append(Rect(x / width, (top + y) / height, across / width, tall / height))
    return lines


def subtitles_in(frames: NDArray[np.uint8]) -> Rect | None:
    """`frames` are RGB, from one shot."""
    lines = [line for frame in frames for is_dark in (False, True) for line in _lines(frame, is_dark)]
    return reduce(Rect.joined, lines) if lines else None
