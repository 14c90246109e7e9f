"""Whether a shot is blurred or shaky."""

from itertools import pairwise

import cv2
import numpy as np

from plotreel.media import decoding
from plotreel.media.probing import Media
from plotreel.media.stills import still
from plotreel.models.encoder import Floats

SIDE = 512
# Edges are sharp if they bend this much for their slope. Only the strongest count, since much of a frame may be sky.
SHARP, STRONGEST = 0.45, 99.7
SHAKE_SIDE, SHAKE_RATE, SHAKE_SECONDS = 128, 12, 2.0
# How much the camera's speed may change from one frame to the next, as a share of the frame.
STEADY = 0.012


def sharpness(grey: Floats) -> float:
    slopes = np.hypot(*np.gradient(grey))
    return float(np.percentile(np.abs(cv2.Laplacian(grey, -1)), STRONGEST) / (np.percentile(slopes, STRONGEST) + 1)) / 2


def shake(media: Media, start: float) -> float:
    picture = decoding.picture(media, start).filter("fps", SHAKE_RATE, start_time=0)
    small = picture.filter("scale", SHAKE_SIDE, SHAKE_SIDE, flags="area")
    output = small.output("pipe:", format="rawvideo", pix_fmt="gray", vframes=round(SHAKE_RATE * SHAKE_SECONDS))
    pixels = np.frombuffer(decoding.run(output, decoding.deadline_for(SHAKE_SECONDS), media.path), np.uint8)
    frames = pixels.reshape(-1, SHAKE_SIDE, SHAKE_SIDE).astype(np.float32)
    if len(frames) < 4:
        return 0
    window = cv2.createHanningWindow((SHAKE_SIDE, SHAKE_SIDE), cv2.CV_32F)
    moves = np.array([cv2.phaseCorrelate(a.copy(), b.copy(), window)[0] for a, b in pairwise(frames)])
    return float(np.median(np.linalg.norm(np.diff(moves, axis=0), axis=1))) / SHAKE_SIDE


def is_flawed(media: Media, start: float, end: float) -> bool:
    scale, middle = min(1, SIDE / max(media.width, media.height)), (start + end) / 2
    size = decoding.even(media.width * scale), decoding.even(media.height * scale)
    if sharpness(np.asarray(still(media, middle, *size).convert("L"), np.float32)) < SHARP:
        return True
    return not media.is_photo and shake(media, max(start, middle - SHAKE_SECONDS / 2)) > STEADY
