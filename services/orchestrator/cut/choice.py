"""Choosing shots, for the film as a whole. Every shot that plotreel puts in a film is chosen here.

It seeks the greatest sum of each shot's fit, the likeness of the shots to each other, and their order in time, less the
cost of repeats and of mixing cartoons with live action. All of these are in log odds.
"""

import math
from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from plotreel.runtime import tasks
from plotreel.timeline.clips import span_of

from .lengths import SHORTEST_CLIP_SECONDS
from .takes import Placed, Slot, Take, Usage, takes_of

type Values = NDArray[np.floating]
type Picks = NDArray[np.intp]

FIT_REWARD, ON_SUBJECT_REWARD = 1.0, 3.0
# Shots gain a little for being alike, and much more for a look that every one of them has. Otherwise a film of many
# subjects would lose them to its commonest.
LIKENESS_REWARD, ONE_LOOK_REWARD = 6.0, 18.0
# For looking like the shots on either side, as far as a slot's words show nothing of their own.
NEIGHBOUR_REWARD = 4.0
# Falling far short of a slot's best match costs more than in proportion.
SHORTFALL_COST, FURTHEST_SHORT = 0.3, 3.0
OUT_OF_ORDER_COST = 0.4
MIXED_STYLE_COST, UNFILLED_COST = 18.0, 20.0
LOOKALIKE_COST, SAME_SOURCE_COST = 1.5, 0.2
# The most that a shot loses for being too brief, and for being a mere flash. Speech loses for a blank picture.
BRIEF_COST, FLASH_COST, NO_PICTURE_COST = 3.0, 5.0, 5.0
# Of 256. Unrelated content differs in about a hundred.
NEAR_DUPLICATE_BITS = 24
# A long film is chosen a sequence at a time, each beside the shots of the scenes near it.
SEQUENCE_SLOTS, NEAR_SCENES = 24, 8
# Shots have one look if the least alike of them is this much like the rest.
ONE_LOOK_LIKENESS = 0.1
# The look that suits a film is sought from this many of its shots, for this many rounds each.
STARTS, ROUNDS = 8, 3
NOTHING = -1


def choose(slots: Sequence[Slot], usage: Usage, kept: Sequence[Placed] = ()) -> list[list[Take]]:
    """For each slot, the take that fills it and then the runners-up. They are added to `usage`.

    `kept` are shots that are in the film already.
    """
    chosen: list[list[Take]] = []
    placed = list(kept)
    count = math.ceil(len(slots) / SEQUENCE_SLOTS)
    for sequence in batched(slots, math.ceil(len(slots) / count), strict=False) if slots else []:
        tasks.check()
        first, last = sequence[0].scene - NEAR_SCENES, sequence[-1].scene + NEAR_SCENES
        beside = [take for scene, take in placed if first <= scene <= last]
        ranked = _Sequence(sequence, usage, [take for _, take in placed], beside).best()
        for slot, takes in zip(sequence, ranked, strict=True):
            if takes:
                usage.add(span_of(takes[0].clip))
                placed.append(Placed(slot.scene, takes[0]))
        chosen += ranked
    return chosen


def _worth(take: Take, slot: Slot, best_match: float) -> float:
    """On its own. One that fits, even as a lookalike, is better than one that nearly does."""
    match = take.log_odds + take.look.lean
    worth = match - SHORTFALL_COST * min(best_match - match, FURTHEST_SHORT) ** 2
    worth += FIT_REWARD if take.fits else ON_SUBJECT_REWARD * slot.ranking.abstractness * take.look.on_subject
    shot_seconds = take.clip.shot_end_seconds - take.clip.shot_start_seconds
    if not shot_seconds:
        return worth - (NO_PICTURE_COST if take.clip.matched_by == "speech" else 0)
    if shot_seconds < SHORTEST_CLIP_SECONDS:
        worth -= FLASH_COST
    # Under words that show nothing, no shot is worth being too brief.
    return worth - BRIEF_COST * (1 + 2 * slot.ranking.abstractness) * max(0, 1 - shot_seconds / slot.seconds)


def _repeat_costs(takes: Sequence[Take], others: Sequence[Take]) -> Values:
    """What each of `takes` loses if each of `others` is in the film."""
    both = [*takes, *others]
    signs = 2 * np.unpackbits(np.array([list(take.fingerprint) for take in both], np.uint8), axis=1).astype("f") - 1
    differing_bits = (signs.shape[1] - signs[: len(takes)] @ signs[len(takes) :].T) / 2
    sources = np.unique([take.clip.path for take in both], return_inverse=True)[1]
    times = np.array([[t.clip.start_seconds, t.clip.end_seconds, t.clip.shot_end_seconds] for t in both])
    start, end, shot = times[: len(takes)].T[:, :, None]
    other_start, other_end, other_shot = times[len(takes) :].T
    same_source = sources[: len(takes), None] == sources[len(takes) :]
    same_shot = same_source & (shot == other_shot) & (shot > 0)
    overlaps = same_source & (start < other_end) & (other_start < end)
    alike = same_shot | (differing_bits <= NEAR_DUPLICATE_BITS)
    return np.select([overlaps, alike, same_source], [np.inf, LOOKALIKE_COST, SAME_SOURCE_COST])


def _looks(takes: Sequence[Take]) -> Values:
    """What sets each picture apart from the rest of these. Zero for a take with no picture."""
    pictured = [at for at, take in enumerate(takes) if take.look.vector]
    if len(pictured) < SEQUENCE_SLOTS:
        # Among so few, nothing stands out as a look.
        return np.zeros((len(takes), 1))
    vectors = np.array([np.frombuffer(takes[at].look.vector, np.int8) for at in pictured], np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(0)
    looks = np.zeros((len(takes), vectors.shape[1]), np.float32)
    looks[pictured] = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return looks


def _times(takes: Sequence[Take]) -> Values:
    """Each one's place in time among them, or NaN."""
    moments = sorted({(take.clip.date, take.clip.start_seconds) for take in takes if take.clip.date})
    places = {moment: place for place, moment in enumerate(moments)}
    return np.array([places.get((take.clip.date, take.clip.start_seconds), np.nan) for take in takes])


class _Sequence:
    """Arrays have a row for each slot, and a column for each distinct span that any of them could take."""

    def __init__(self, slots: Sequence[Slot], usage: Usage, used: Sequence[Take], beside: Sequence[Take]) -> None:
        columns: dict[tuple[str, float, float], int] = {}
        self.options: list[dict[int, Take]] = []
        for slot in slots:
            free = [take for take in takes_of(slot.ranking) if usage.is_free(take.clip) and slot.accepts(take)]
            spans = [(take.clip.path, take.clip.start_seconds, take.clip.end_seconds) for take in free]
            self.options.append({columns.setdefault(s, len(columns)): t for s, t in zip(spans, free, strict=True)})
        self.size = len(columns)
        self.abstractness = np.array([slot.ranking.abstractness for slot in slots])
        if not columns:
            return
        by_column = {column: take for options in self.options for column, take in options.items()}
        pool = [by_column[column] for column in range(self.size)]
        self.worth = np.full((len(slots), self.size), -np.inf)
        self.drawn = np.full((len(slots), self.size), np.nan)
        for row, (slot, options) in enumerate(zip(slots, self.options, strict=True)):
            best_match = max((take.log_odds + take.look.lean for take in options.values()), default=0)
            for column, take in options.items():
                self.worth[row, column] = _worth(take, slot, best_match)
                self.drawn[row, column] = take.look.drawn if take.look.HasField("drawn") else np.nan
        self.repeats, self.times = _repeat_costs(pool, pool), _times(pool)
        self.first_costs = _repeat_costs(pool, used).max(1) if used else np.zeros(self.size)
        looks = _looks([*pool, *beside])
        self.looks, self.looks_beside = looks[: self.size], looks[self.size :]
        optional = [row for row, slot in enumerate(slots) if slot.optional]
        self.worth[np.ix_(optional, np.flatnonzero(self._breaks_look()))] = -np.inf
        self.drawn_beside = [take.look.drawn for take in beside if take.look.HasField("drawn")]

    def best(self) -> list[list[Take]]:
        if not self.size:
            return [[] for _ in self.options]
        alone = self._assign(self.worth)
        self.worth -= self._style_costs(alone)
        tried: dict[tuple[int, ...], float] = {}
        for pull, weight in self._starts(alone):
            picks = self._assign(self.worth + pull)
            for _ in range(ROUNDS):
                tried[tuple(picks)] = self._total(picks)
                picks = self._assign(self.worth + weight * self._likeness(picks) + self._continuity(picks))
                if tuple(picks) in tried:
                    break
        picks = np.array(max(tried, key=tried.__getitem__))
        values = self.worth + LIKENESS_REWARD * self._likeness(picks)
        return [
            [options[column] for column in sorted(options, key=lambda c: (c != pick, -row[c]))]
            if pick != NOTHING
            else []
            for options, pick, row in zip(self.options, picks, values, strict=True)
        ]

    def _breaks_look(self) -> NDArray[np.bool_]:
        """Which takes lack the look of the shots that are in the film already, if those have one."""
        beside = self.looks_beside
        if len(beside) < 3:
            return np.zeros(self.size, bool)
        shared = ((beside @ beside.sum(0) - 1) / (len(beside) - 1)).min()
        breaks: NDArray[np.bool_] = (self.looks @ beside.mean(0) < shared) & (shared > ONE_LOOK_LIKENESS)
        return breaks

    def _style_costs(self, picks: Picks) -> Values:
        """A film is animated if most of its best shots are, and is otherwise live action."""
        rows = np.flatnonzero(picks != NOTHING)
        votes = np.array([*self.drawn[rows, picks[rows]], *self.drawn_beside])
        is_animated = (votes > 0.5).sum() > (votes <= 0.5).sum()
        clashes = np.nan_to_num(1 - self.drawn if is_animated else self.drawn)
        # A slight doubt costs nothing.
        costs: Values = MIXED_STYLE_COST * np.clip(2 * clashes - 0.5, 0, 1)
        return costs

    def _starts(self, picks: Picks) -> list[tuple[Values, float]]:
        """First pulls, and the weight of likeness after them: none, then one to each pick that is like the rest."""
        looks = self.looks[picks[picks != NOTHING]]
        central = np.argsort(-(looks @ looks.sum(0)), kind="stable")[:STARTS]
        weight = LIKENESS_REWARD + ONE_LOOK_REWARD
        pulls = [weight * self.looks @ look for look in looks[central] if look.any()]
        return [(np.zeros(self.size), LIKENESS_REWARD), *((pull, weight) for pull in pulls)]

    def _likeness(self, picks: Picks) -> Values:
        """Of each take in each slot to the film's other shots."""
        filled = picks != NOTHING
        own = self.looks[picks] * filled[:, None]
        whole = own.sum(0) + self.looks_beside.sum(0)
        likeness: Values = (whole - own) @ self.looks.T
        # One that is in the film would gain for being like itself, and so be wanted by every other slot.
        likeness[:, picks[filled]] = ((whole - own) * own).sum(1)[filled]
        likeness /= max(1, int(filled.sum()) + len(self.looks_beside) - 1)
        return likeness

    def _continuity(self, picks: Picks) -> Values:
        """What each take in each slot gains or loses by the shots on either side."""
        filled = picks != NOTHING
        times = np.pad(np.where(filled, self.times[picks], np.nan), 1, constant_values=np.nan)[:, None]
        out_of_order = np.sum([self.times < times[:-2], self.times > times[2:]], 0)
        looks = np.pad(self.looks[picks] * filled[:, None], ((1, 1), (0, 0)))
        likeness = (looks[:-2] + looks[2:]) @ self.looks.T / 2
        gains: Values = NEIGHBOUR_REWARD * self.abstractness[:, None] * likeness - OUT_OF_ORDER_COST * out_of_order
        return gains

    def _total(self, picks: Picks) -> float:
        rows = np.flatnonzero(picks != NOTHING)
        if not len(rows):
            return 0
        columns = picks[rows]
        likeness = self._likeness(picks)[rows, columns]
        repeats = np.maximum(np.tril(self.repeats[np.ix_(columns, columns)], -1).max(1), self.first_costs[columns])
        together = self._continuity(picks)[rows, columns].sum()
        # One take shown over and over is no look.
        if 2 * np.count_nonzero(repeats) < len(rows):
            together += LIKENESS_REWARD * likeness.sum() + ONE_LOOK_REWARD * len(rows) * max(0, float(likeness.min()))
        unfilled = len(picks) - len(rows)
        # Each pair of shots has been counted from both sides.
        return float(self.worth[rows, columns].sum() + together / 2 - repeats.sum() - UNFILLED_COST * unfilled)

    def _assign(self, values: Values) -> Picks:
        """The slot that would lose most by missing its first choice picks first."""
        picks, costs = np.full(len(values), NOTHING), self.first_costs
        waiting = list(range(len(values)))
        while waiting:
            left = values[waiting] - costs
            # A slot's last resort is to go without.
            ranked = np.sort(np.pad(left, ((0, 0), (0, 1)), constant_values=-np.inf))
            first, second = ranked[:, -1], np.maximum(ranked[:, -2], -UNFILLED_COST)
            at = int(np.argmax(first - second))
            row = waiting.pop(at)
            if np.isfinite(first[at]):
                picks[row] = np.argmax(left[at])
                costs = costs.clip(min=self.repeats[int(picks[row])])
        return picks
