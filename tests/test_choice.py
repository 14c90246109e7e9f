from plotreel.services.orchestrator.cut.choice import Usage, choose, give_shots

from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline


def ranking(*takes):
    """Each take is a source, a start, a score, and a letter that lookalikes share."""
    return Ranking(
        results=[
            Clip(path=path, start_seconds=start, end_seconds=start + 5, score=score) for path, start, score, _ in takes
        ],
        fingerprints=[bytes([ord(look)]) * 32 for *_, look in takes],
    )


def paths(rankings, floor=0.5):
    return [clip and clip.path for clip in choose(rankings, Usage(Timeline()), floor)]


def test_the_sentence_with_no_other_choice_gets_the_contested_clip():
    assert paths([ranking(("a", 0, 0.99, "a"), ("b", 0, 0.9, "b")), ranking(("a", 3, 0.8, "a"))]) == ["b", "a"]


def test_a_lookalike_is_used_only_when_nothing_else_fits():
    first = ranking(("a", 0, 0.99, "a"))
    assert paths([first, ranking(("copy", 0, 0.9, "a"), ("b", 0, 0.55, "b"))]) == ["a", "b"]
    assert paths([first, ranking(("copy", 0, 0.6, "a"), ("b", 0, 0.45, "b"))], floor=0) == ["a", "copy"]


def test_a_sentence_that_nothing_fits_is_a_weak_card_with_alternatives():
    rankings = [ranking(("a", 0, 0.9, "a")), ranking(("a", 0, 0.8, "a"), ("b", 0, 0.2, "b"))]
    scenes, usage = [Scene(), Scene()], Usage(Timeline())
    give_shots(scenes, rankings, choose(rankings, usage, 0.5), usage)
    assert [(s.HasField("clip"), s.weak, [c.path for c in s.alternatives]) for s in scenes] == [
        (True, False, []),
        (False, True, ["b"]),
    ]
