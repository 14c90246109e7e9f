"""The likeliest path of some words through a CTC model's frames, by Viterbi's algorithm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plotreel.models.encoder import Floats


class Alignment(NamedTuple):
    # Each word's first frame, and the one after its last.
    frames: list[tuple[int, int]]
    # In log odds against the model's own reading, which costs 0.
    cost: float


class Columns(NamedTuple):
    """In the frames' log odds, what is heard between letters, between words, and before and after them all."""

    blank: int
    gap: int
    anything: int


def align(words: Sequence[Sequence[int]], log_odds: Floats, columns: Columns) -> Alignment | None:
    """A word is the columns of its letters. Nothing, if there are too few frames to say them in."""
    states, firsts = [columns.anything], []
    for word in words:
        firsts.append(len(states))
        for letter in word:
            states += [letter, columns.blank]
        states[-1] = columns.gap
    states[-1] = columns.anything
    labels, count = np.array(states), len(states)
    # Letters are at the odd places. One may follow another directly, unless they are the same.
    skip_costs = np.full(count, np.inf, np.float32)
    skip_costs[3::2][labels[3::2] != labels[1:-2:2]] = 0
    totals, moves = np.full(count + 2, -np.inf, np.float32), np.zeros((len(log_odds), count), np.int8)
    totals[2] = 0
    for frame, odds in enumerate(log_odds):
        ways = np.stack([totals[2:], totals[1:-1], totals[:-2] - skip_costs])
        moves[frame] = ways.argmax(0)
        totals[2:] = ways.max(0) + odds[labels]
    state = count - 2 + int(np.argmax(totals[-2:]))
    cost = -float(totals[state + 2])
    if not np.isfinite(cost):
        return None
    path = np.zeros(len(log_odds), int)
    for frame in reversed(range(len(log_odds))):
        path[frame] = state
        state -= int(moves[frame, state])
    gaps = [first + 2 * len(word) - 1 for first, word in zip(firsts, words, strict=True)]
    starts, ends = np.searchsorted(path, firsts).tolist(), np.searchsorted(path, gaps).tolist()
    return Alignment(list(zip(starts, ends, strict=True)), cost)
