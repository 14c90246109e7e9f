"""Following a subject through a shot, from its box in one frame."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from plotreel.timeline.framing import Rect

# Frames are compared at a quarter of their size, and a box is at least this many of those pixels a side.
SHRINK, SMALLEST = 4, 8
# From one frame to the next: how far a subject may move, as a share of the picture, and how like itself it must stay.
REACH, LEAST_LIKENESS = 0.2, 0.4
# A subject that moves less than this share of the picture stays put.
STEADY = 0.04


def _moves(frames: NDArray[np.uint8], box: Rect) -> list[NDArray[np.float64]]:
    """How far it is from its box in each frame after the first, until it is lost."""
    size = np.array(frames.shape[2:0:-1])
    sides = np.round(size * (box.width, box.height)).astype(int).clip(SMALLEST, size)
    first = corner = np.clip(np.round(size * box.centre - sides / 2), 0, size - sides).astype(int)
    moves = []
    for before, frame in pairwise(frames):
        (x, y), (left, top) = corner, np.maximum(corner - REACH * size, 0).astype(int)
        right, bottom = (corner + sides + REACH * size).astype(int)
        subject = before[y : y + sides[1], x : x + sides[0]]
        likeness = cv2.matchTemplate(frame[top:bottom, left:right], subject, cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(likeness)
        if best < LEAST_LIKENESS or not subject.std((0, 1)).any():
            break
        corner = np.add(place, (left, top))
        moves.append((corner - first) / size)
    return moves


def path_of(box: Rect, frames: NDArray[np.uint8], at: int) -> list[Rect]:
    """Its box, or else those at the start and the end of a straight path. Each takes in how far it strays from that."""
    if box == Rect() or len(frames) < 2 or min(frames.shape[1:3]) < SHRINK * SMALLEST:
        return [box]
    small = np.array([cv2.resize(f, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA) for f in frames])
    earlier, later = _moves(small[at::-1], box), _moves(small[at:], box)
    moves = np.array([*earlier[::-1], (0, 0), *later])
    if np.ptp(moves, axis=0).max() < STEADY:
        return [box]
    # Each frame is from the middle of its share of the shot.
    times = (np.arange(at - len(earlier), at + len(later) + 1) + 0.5) / len(frames)
    speed, start = np.polyfit(times, moves, 1)
    strays = moves - np.outer(times, speed) - start
    (left, top), (width, height) = strays.min(0) + start, np.ptp(strays, axis=0)
    first = Rect(box.left + left, box.top + top, box.width + width, box.height + height)
    return [first.inside_frame(), first._replace(left=first.left + speed[0], top=first.top + speed[1]).inside_frame()]
