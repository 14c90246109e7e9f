"""How often search is right, and whether it knows when it is not."""

import csv
import json
from pathlib import Path

from harness import data, plotreel, run_parts, show
from inputs import unpack

FOOTAGE_QUERIES = data() / "queries/footage.jsonl"


def evaluate(name, queries, library, *options):
    for row in plotreel("evaluate", "retrieval", queries, "--library", library, "--json", *options).rows():
        show(name, **row)


def weak_share(client, texts, library):
    return sum(ranking.weak for ranking in client.search_many(texts, library, 1)) / len(texts)


def transcripts(work, client):
    for name in ("tutorials", "cooking"):
        client.index(unpack(name, work), name)
        evaluate(name, data() / f"queries/{name}.jsonl", name, "--signals")
    for name, other in (("tutorials", "cooking"), ("cooking", "tutorials")):
        texts = [json.loads(line)["text"] for line in (data() / f"queries/{other}.jsonl").read_text().splitlines()]
        show(f"every tenth {other} query on {name}", weak=weak_share(client, texts[::10], name))


def pictures(work, client):
    client.index(data() / "footage", "footage")
    evaluate("footage", FOOTAGE_QUERIES, "footage")
    with (Path(__file__).parent / "story_sentences.tsv").open() as file:
        story = list(csv.DictReader(file, delimiter="\t"))
    for name, shown in (("shown", True), ("absent", False)):
        texts = [row["sentence"] for row in story if bool(row["videos"]) == shown]
        show(f"story sentences, {name}", sentences=len(texts), weak=weak_share(client, texts, "footage"))
    client.index(unpack("tutorials", work), "footage")
    evaluate("footage with tutorials", FOOTAGE_QUERIES, "footage")

    queries = sorted((json.loads(line) for line in FOOTAGE_QUERIES.read_text().splitlines()), key=lambda q: q["video"])
    (half := work / "half").mkdir()
    for query in queries[::2]:
        (half / f"{query['video']}.mp4").symlink_to(data() / f"footage/web/{query['video']}.mp4")
    client.index(half, "half")
    for name, some in (("indexed", queries[::2]), ("other", queries[1::2])):
        show(f"half of the web clips, {name} half", weak=weak_share(client, [query["text"] for query in some], "half"))


run_parts(transcripts, pictures, connect=True)
