from plotreel.services.orchestrator.loop import Line, Loop
from plotreel.services.orchestrator.sequence import choose, scenes_for

from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip


def run(sentences, merges, rewrite=True):
    batches = []

    def search(queries):
        return [Ranking(results=[Clip(text="" if query.text == "silent" else "speech")]) for query in queries]

    def merge(pairs):
        batches.append(len(pairs))
        return [merges.get(pair.sentence, pair.sentence + "x") for pair in pairs]

    def review(lines, merged):
        return [(text, "bad" if text == "bad" else "") for text in merged]

    return Loop(search, merge, review).run(sentences, rewrite), batches


def test_each_sentence_stops_in_its_own_way_and_merges_share_batches():
    merges = {"a": "b", "b": "B .", "c": "d", "d": "c", "e": "bad"}
    lines, batches = run(["a", "c", "silent", "grow", "e"], merges)
    assert [(line.text, line.stop_reason, len(line.iterations)) for line in lines] == [
        ("b", "fixed point", 2),
        ("d", "cycle", 2),
        ("silent", "no speech", 1),
        ("growxxxxxxx", "limit", 8),
        ("e", "rejected", 1),
    ]
    assert batches == [4, 3, 1, 1, 1, 1, 1]


def test_a_script_keeps_its_words():
    lines, batches = run(["a"], {}, rewrite=False)
    assert (lines[0].text, batches) == ("a", [])


def ranking(*takes):
    """Each take is a source, a start, a score, and a letter that lookalikes share."""
    return Ranking(
        results=[
            Clip(path=path, start_seconds=start, end_seconds=start + 5, score=score) for path, start, score, _ in takes
        ],
        fingerprints=[bytes([ord(look)]) * 32 for *_, look in takes],
    )


def paths(rankings, floor=0.5):
    return [take and take.clip.path for take in choose(rankings, floor)]


def test_the_sentence_with_no_other_choice_gets_the_contested_clip():
    assert paths([ranking(("a", 0, 0.99, "a"), ("b", 0, 0.9, "b")), ranking(("a", 3, 0.8, "a"))]) == ["b", "a"]


def test_a_lookalike_is_used_only_when_nothing_else_fits():
    first = ranking(("a", 0, 0.99, "a"))
    assert paths([first, ranking(("copy", 0, 0.9, "a"), ("b", 0, 0.55, "b"))]) == ["a", "b"]
    assert paths([first, ranking(("copy", 0, 0.6, "a"), ("b", 0, 0.45, "b"))], floor=0) == ["a", "copy"]


def test_a_sentence_that_nothing_fits_is_a_weak_card_with_alternatives():
    rankings = [ranking(("a", 0, 0.9, "a")), ranking(("a", 0, 0.8, "a"), ("b", 0, 0.2, "b"))]
    scenes = scenes_for([Line("", "", found) for found in rankings], choose(rankings, 0.5))
    assert [(s.HasField("clip"), s.weak, [c.path for c in s.alternatives]) for s in scenes] == [
        (True, False, []),
        (False, True, ["b"]),
    ]
