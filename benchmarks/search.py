"""Warm search over gRPC on the news library, and on ten times its points."""

import csv
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from harness import plotreel, scratch, server_peak_mb, show
from inputs import unpack
from plotreel.services.retrieval.library import PLACE_BITS, Library
from plotreel.services.retrieval.store import open_store
from plotreel.services.retrieval.store.base import Point, Where

from plotreel import Client
from plotreel.models.encoder import unit


def multiply(times):
    """Copies every source with its vectors nudged, which is much quicker than embedding that much text."""
    library, noise = Library(store := open_store(), "news"), np.random.default_rng(0)
    for source in library.sources():
        [video] = store.get(library.videos, [source.source])
        clips = store.get(library.clips, [point.id for point in store.scroll(library.clips, Where([source.source]))])
        for copy in range(1, times):
            twin = {"source": source.source ^ copy}
            vectors = np.array([clip.vector for clip in clips])
            vectors = unit(vectors + 0.02 * noise.standard_normal(vectors.shape, np.float32))
            store.upsert(library.videos, [Point(twin["source"], video.payload | twin, video.vector, video.words)])
            store.upsert(
                library.clips,
                [
                    Point(c.id ^ copy << PLACE_BITS, c.payload | twin, v, c.words)
                    for c, v in zip(clips, vectors, strict=True)
                ],
            )
    store.flush()


def measure(name):
    with (Path(__file__).parent / "story_sentences.tsv").open() as file:
        texts = [row["sentence"] for row in csv.DictReader(file, delimiter="\t")]
    people = "Hillary Clinton", "Obama", "Detective Sarah Connor", "The senator"
    deeds = (
        "answers questions about the attack before a committee.",
        "promises to cut taxes for working families.",
        "says that the border must be secured.",
        "is accused of hiding evidence from the police.",
        "wins the vote.",
    )
    texts += [f"{who} {what}" for who in people for what in deeds]
    with Client() as client:
        client.search("Warm up, said Tom.", "news")
        times = []
        for text in texts:
            began = time.monotonic()
            client.search(text, "news")
            times.append(1000 * (time.monotonic() - began))
        memory = server_peak_mb()
        median, p95 = np.percentile(times, [50, 95]).round()
        whole = plotreel("search", texts[0], "--library", "news").seconds
        show(
            name,
            clips=client.library("news").clip_count,
            median_ms=median,
            p95_ms=p95,
            server_mb=memory,
            cli_seconds=whole,
        )


if sys.argv[1:] == ["multiply"]:
    multiply(10)
else:
    with scratch() as work:
        first, again = (plotreel("index", news, "--library", "news") for news in [unpack("news", work)] * 2)
        show("news, index", seconds=first.seconds, peak_mb=first.peak_mb, unchanged_share=again.seconds / first.seconds)
        measure("news")
        subprocess.run([sys.executable, __file__, "multiply"], check=True)
        measure("news, ten times")
