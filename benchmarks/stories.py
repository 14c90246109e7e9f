"""Films from a genre and about a subject: the fixed briefs that are judged, and how long one takes."""

import tarfile

from harness import clocked, data, forget_renders, plotreel, run_parts, server_peak_mb, show
from inputs import unpack

from plotreel import Client
from plotreel.timeline.clips import seconds_of
from plotreel.timeline.titles import credit_cards
from plotreel.v1.orchestrator_pb2 import Matching
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.timeline_pb2 import RenderSettings

GENRES = "adventure", "comedy", "crime", "fantasy", "horror", "mystery", "romance", "science fiction"
FIRST_SEEDS = {"footage": 101, "books": 201}
SUBJECTS = [
    ("mission", "the recovery of the crew", 60),
    ("mission", "the flight around the Moon", 90),
    ("tutorials", "removing unwanted objects from a photo", 60),
    ("tutorials", "how layers work", 45),
    ("news", "the Ebola outbreak", 60),
    ("news", "the protests in Ferguson", 75),
]


def pictures(name, work):
    with tarfile.open(data() / "pictures" / f"{name}.tar") as archive:
        archive.extractall(work, filter="data")
    return work / name


def fiction(work):
    with Client() as client:
        client.index(data() / "footage", "footage")
        client.index(pictures("books", work), "books")
        for library, first in FIRST_SEEDS.items():
            for seed, genre in enumerate(GENRES, first):
                for loop, iterations in (("on", 0), ("off", 1)):
                    options = {"library": library, "matching": Matching(iterations=iterations), "plan_only": True}
                    scenes = client.make(None, genre=Brief(genre=genre, seed=seed), **options).timeline.scenes
                    show(f"{library}, {genre}, loop {loop}", rewritten=sum(s.text != s.script_text for s in scenes))
                    print(*(scene.text for scene in scenes))


def about(work):
    with Client() as client:
        client.index(pictures("mission", work), "mission", metadata=data() / "pictures/mission.csv")
        for library in ("tutorials", "news"):
            client.index(unpack(library, work), library)
        for library, subject, asked in SUBJECTS:
            look = RenderSettings(length_seconds=asked)
            timeline = client.make(None, about=subject, library=library, settings=look, plan_only=True).timeline
            last, credits = timeline.scenes[-1], sum(card.seconds for card in credit_cards(timeline))
            show(subject, asked=asked, film_seconds=last.film_seconds + seconds_of(last) + credits)
            print(*(scene.text for scene in timeline.scenes))


def speed(work):
    """Each brief twice, since the first film of some footage also has it described."""
    plotreel("index", pictures("books", work), "--library", "books")
    run = plotreel("make", "--genre", "drama", "--seed", 300, "--library", "books", "-o", work / "cold.mp4")
    show("cold, new footage", seconds=run.seconds, peak_mb=run.peak_mb)
    with Client() as client:
        for name, seed in (("warming up", 300), ("new footage", 301), ("described footage", 301)):
            forget_renders()
            options = {"genre": Brief(genre="drama", seed=seed), "library": "books", "fresh": True}
            result, seconds = clocked(lambda options=options: client.make(work / "film.mp4", **options))
            stages = {stage.stage: stage.seconds for stage in result.stages}
            show(name, seconds=seconds, film_seconds=result.film.duration_seconds, **stages)
        show("warm", server_peak_mb=server_peak_mb())


if __name__ == "__main__":
    run_parts(fiction, about, speed)
