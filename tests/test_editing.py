import os
from pathlib import Path

import pytest
from helpers import PICTURES, cli, colour, frames, near, scene, timeline

from plotreel import PlotreelError, load_timeline, save_timeline
from plotreel.v1.render_pb2 import ConformRequest
from plotreel.v1.timeline_pb2 import Clip, Scene


def test_a_swap_encodes_one_scene_and_can_be_swapped_back(client, tmp_path):
    sources = [colour(tmp_path / f"{name}.mp4", name, seconds=9) for name in ("red", "green", "yellow", "blue")]
    plan = timeline(*(scene(source, 0, 3, f"Line {n}.") for n, source in enumerate(sources[:3])), audio="narration")
    plan.scenes[1].alternatives.append(Clip(path=str(sources[3]), start_seconds=1, end_seconds=7, score=0.7))
    save_timeline(plan, saved := tmp_path / "film.json")
    client.render(saved, film := tmp_path / "film.mp4")
    cache = Path(os.environ["PLOTREEL_HOME"]) / "renders"
    before = set(cache.iterdir())
    assert "blue.mp4" in cli("swap", saved, 2, "-o", film).stdout
    assert [path.suffix for path in set(cache.iterdir()) - before] == [".mp4"]
    pictures = frames(film)
    assert len(pictures) == 225 and near(pictures[75:150, :100], (0, 0, 255))
    assert (
        load_timeline(tmp_path / "film.json.1.bak").scenes[1].clip.path
        == client.swap(saved, 2).scenes[1].clip.path
        == str(sources[1])
    )
    with pytest.raises(PlotreelError, match="Scene 1: it has no alternatives"):
        client.swap(saved, 1)


def test_the_cache_is_bounded(tmp_path):
    save_timeline(timeline(*(Scene(text=f"Card {n}") for n in range(6))), tmp_path / "t.json")
    cli(
        "render",
        tmp_path / "t.json",
        "-o",
        tmp_path / "film.mp4",
        PLOTREEL_HOME=str(tmp_path),
        PLOTREEL_RENDER_CACHE_GB="0.00002",
    )
    assert (
        0
        < sum(path.stat().st_size for path in (tmp_path / "renders").iterdir())
        <= 20_000
        < (tmp_path / "film.mp4").stat().st_size
    )


def test_a_trimmed_clip_is_captioned_with_the_words_that_it_keeps(client, tmp_path):
    clip = {"speech_start_seconds": 0, "speech_end_seconds": 8}
    plan = timeline(scene(colour(tmp_path / "red.mp4", seconds=8), 4, 8, "A line.", **clip), audio="original")
    plan.scenes[0].clip.text = "one two three four"
    client.render(plan, tmp_path / "film.mp4")
    assert (tmp_path / "film.srt").read_text().endswith("\nthree four\n\n")


def test_a_length_out_of_reach_is_reported(client, sample):
    plan = timeline(scene(PICTURES / "coffee.png", 0, 5, "Coffee."), length_seconds=90, titles=False)
    conformed = client.stubs.render.Conform(ConformRequest(timeline=plan, trim=True))
    assert list(conformed.notices) == ["The film runs 15 s, not 90 s. Add sentences."]
