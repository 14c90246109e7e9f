"""Montages against annotated beats, and the time that films of voices and music take."""

import numpy as np
from harness import clocked, data, forget_renders, run_parts, server_peak_mb, show
from stories import pictures

from plotreel.timeline.clips import seconds_of
from plotreel.v1.timeline_pb2 import RenderSettings

ON_BEAT_SECONDS = 0.07


def mission(work, client):
    client.index(pictures("mission", work), metadata=data() / "pictures/mission.csv")


def beats(work, client):
    mission(work, client)
    on_beat = []
    for track in sorted((data() / "beats").glob("*.opus")):
        look = RenderSettings(music=str(track))
        scenes = client.make(None, montage=True, settings=look, plan_only=True).timeline.scenes
        cuts = np.array([scene.film_seconds + seconds_of(scene) for scene in scenes])
        annotated = np.loadtxt(track.with_suffix(".beats"), ndmin=2)[:, 0]
        own = list(np.abs(cuts[:, None] - annotated).min(1) <= ON_BEAT_SECONDS)
        dates = [scene.clip.date for scene in scenes]
        show(track.stem, cuts=len(own), on_beat=sum(own), in_order=dates == sorted(dates))
        on_beat += own
    show("all", cuts=len(on_beat), on_beat=float(np.mean(on_beat)))


def speed(work, client):
    mission(work, client)
    client.index(data() / "voices")
    films = {
        "warming up": {"script": data() / "scripts/bites.md", "voiceover": data() / "voices/good-burn.opus"},
        "montage": {"montage": True, "settings": RenderSettings(music=str(data() / "beats/pop1.opus"))},
        "bites": {"script": data() / "scripts/bites.md"},
        "voice-over": {"voiceover": data() / "voices/message-from-apollo-astronaut-charlie-duke.opus"},
    }
    for name, story in films.items():
        forget_renders()
        result, seconds = clocked(lambda story=story: client.make(work / "film.mp4", fresh=True, **story))
        show(name, seconds=seconds, film_seconds=result.film.duration_seconds, server_peak_mb=server_peak_mb())


if __name__ == "__main__":
    run_parts(beats, speed, connect=True)
