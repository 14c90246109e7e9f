from plotreel.services.orchestrator.story.loop import Line, Loop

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

    lines = [Line(text, text, may_change=rewrite) for text in sentences]
    Loop(search, merge, review).run(lines)
    return lines, batches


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
