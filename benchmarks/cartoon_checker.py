"""Reads a cartoon video by fixed rules. It learns nothing, and has no part in training."""

import numpy as np
from plotreel.services.synth.cartoon import CHARACTERS, COLOURS, MOTIONS, PLACES, Beat, picture

# A character must cross this much of the frame to count as moving. The real ones cross half.
LEAST_TRAVEL = 0.2


def _nearest(options, colour):
    return min(options, key=lambda name: np.linalg.norm(np.subtract(options[name], colour)))


def _mask(frame):
    """Pixels that are nearer to the brightest colour than to the ground's."""
    distance = np.linalg.norm(frame - np.median(frame, (0, 1)), axis=-1)
    return distance > max(np.percentile(distance, 97) / 2, 30)


def _middle(mask):
    return np.argwhere(mask).mean(0)[::-1] / len(mask) if mask.any() else np.full(2, 0.5)


def _likeness(mask, character):
    """Its overlap with the true outline, put at the same middle."""
    beat = Beat(character, "white", "", "under the sea", "")
    offset = _middle(_mask(np.asarray(picture(beat, 0.5, 0.5, len(mask)), float))) - 0.5
    true = _mask(np.asarray(picture(beat, *(_middle(mask) - offset), len(mask)), float))
    return (mask & true).sum() / max(1, (mask | true).sum())


def read(video):
    """`video` is (frames, side, side, 3). What it cannot make out is empty."""
    video = np.asarray(video, float)
    masks = np.array([_mask(frame) for frame in video])
    place = _nearest(PLACES, np.median(video, (0, 1, 2)))
    if not masks.any():
        return Beat("", "", "", place, "")
    likeness = {name: np.mean([_likeness(mask, name) for mask in masks[::3]]) for name in CHARACTERS}
    way = _middle(masks[-1]) - _middle(masks[0])
    motion = max(MOTIONS, key=lambda name: way @ MOTIONS[name][0])
    return Beat(
        max(likeness, key=likeness.get) if max(likeness.values()) > 0.6 else "",
        _nearest(COLOURS, np.median(video[masks], 0)),
        motion if way @ MOTIONS[motion][0] > LEAST_TRAVEL else "",
        place,
        "",
    )


def score(videos, beats):
    seen = [read(video) for video in videos]
    agree = np.array(seen) == np.array(beats)
    right = dict(zip(Beat._fields[:4], agree.T, strict=False))
    carried = np.array([beat.place not in beat.sentence for beat in beats])
    figures = {"all_three": right["character"] & right["colour"] & right["motion"], **right}
    return {
        name: round(float(hits.mean()), 3)
        for name, hits in {**figures, "carried_place": right["place"][carried]}.items()
    }
