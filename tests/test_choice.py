"""The optimiser, on rankings that need no footage."""

import numpy as np
import pytest
from plotreel.services.orchestrator.cut.choice import choose
from plotreel.services.orchestrator.cut.takes import Slot, Usage

from plotreel.v1.retrieval_pb2 import Look, Ranking
from plotreel.v1.timeline_pb2 import Clip, Timeline


def take(path, score, start=0, like="", look=None, date=""):
    """Lookalikes share `like`."""
    fingerprint = np.random.default_rng(list((like or path).encode())).bytes(32)
    return (
        Clip(path=path, start_seconds=start, end_seconds=start + 5, score=score, date=date),
        fingerprint,
        look or Look(),
    )


def paths(*rankings):
    columns = [list(zip(*takes, strict=True)) for takes in rankings]
    slots = [Slot(Ranking(results=c, fingerprints=f, looks=looks), at) for at, (c, f, looks) in enumerate(columns)]
    return [takes[0].clip.path if takes else None for takes in choose(slots, Usage(Timeline()))]


def test_the_sentence_with_no_other_choice_gets_the_contested_clip():
    assert paths([take("a", 0.99), take("b", 0.9)], [take("a", 0.8, start=3)]) == ["b", "a"]
    assert paths([take("a", 0.9)], [take("a", 0.8)]) == ["a", None]


def test_a_lookalike_is_used_only_when_nothing_else_is_near():
    first = [take("a", 0.99)]
    assert paths(first, [take("copy", 0.9, like="a"), take("b", 0.8)]) == ["a", "b"]
    assert paths(first, [take("copy", 0.7, like="a"), take("b", 0.3)]) == ["a", "copy"]


def test_time_order_settles_a_near_tie():
    late = [take("monday", 0.81, date="2026-01-05"), take("friday", 0.8, date="2026-01-09")]
    assert paths([take("wednesday", 0.9, date="2026-01-07")], late) == ["wednesday", "friday"]


def test_a_cartoon_stays_out_of_live_action():
    filmed, drawn = Look(drawn=0), Look(drawn=1)
    mixed = [take("cartoon", 0.95, look=drawn), take("film", 0.2, look=filmed)]
    assert paths([take("a", 0.9, look=filmed)], [take("b", 0.9, look=filmed)], mixed)[2] == "film"
    assert paths([take("a", 0.9, look=drawn)], [take("b", 0.9, look=drawn)], mixed)[2] == "cartoon"


@pytest.mark.parametrize("one_source", [False, True])
def test_a_look_that_every_line_can_have_beats_slightly_better_matches_unless_it_is_one_take(one_source):
    random = np.random.default_rng(0)
    shared = random.normal(size=64)

    def look(common):
        return Look(vector=(20 * (random.normal(size=64) + common)).clip(-127, 127).astype(np.int8).tobytes())

    own = ["own"] * 6 if one_source else [f"own{n}" for n in range(6)]
    lines = [[*(take(f"other{n}.{k}", 0.8, look=look(0)) for k in range(6)), take(own[n], 0.6, 9 * n, look=look(shared))] for n in range(6)]  # fmt: skip
    lines[0][-1][0].score = lines[1][-1][0].score = 0.9
    assert (paths(*lines) == own) != one_source
