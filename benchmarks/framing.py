"""What framing costs, against the render of the same shots in an upright film."""

from harness import clocked, data, forget_renders, run_parts, server_peak_mb, show

from plotreel.media.probing import probe
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

SHOTS, SECONDS = 30, 3


def film_of(sources, fit):
    clips = [Clip(path=str(media.path), end_seconds=min(SECONDS, media.duration)) for media in sources]
    look = RenderSettings(width=720, height=1280, fit=fit, audio="original", fps="25")
    return Timeline(settings=look, scenes=[Scene(text="Something happens here.", clip=clip) for clip in clips])


def cost(work, client):
    warm_up, *sources = map(probe, sorted((data() / "footage/web").glob("*.mp4"))[: SHOTS + 1])
    client.edit(film_of([warm_up], "crop"))
    for fit in ("blur", "auto"):
        framed, looking = clocked(lambda fit=fit: client.edit(film_of(sources, fit)))
        forget_renders()
        _, rendering = clocked(lambda framed=framed: client.render(framed, work / "film.mp4"))
        show(fit, looking_seconds=looking, rendering_seconds=rendering, server_peak_mb=server_peak_mb())


if __name__ == "__main__":
    run_parts(cost, connect=True)
