"""A clip stays on the file that it was cut from."""

from itertools import product
from pathlib import Path

import pytest
from helpers import cli, colour, ffmpeg, frames, near, scene, srt, timeline

from plotreel import PlotreelError, load_timeline, save_timeline
from plotreel.v1.timeline_pb2 import RenderSettings

RED, BLUE = (255, 0, 0), (0, 0, 255)
LINE = "The fishing boats leave the harbour."
LOOK = RenderSettings(width=160, height=90, titles=False, captions="off", audio="original")


@pytest.fixture
def planned(client, library, tmp_path):
    """The timeline of a film that is one red clip, footage/a.mp4."""
    srt(tmp_path / "footage/a.srt", LINE)
    colour(tmp_path / "footage/a.mp4", "red", seconds=6)
    client.index(tmp_path / "footage", library, pictures=False)
    client.make(tmp_path / "film.mp4", script=LINE, library=library, settings=LOOK, plan_only=True)
    return tmp_path / "film.json"


def test_a_replaced_source_stops_the_film_until_it_is_accepted(client, library, planned, tmp_path):
    colour(tmp_path / "footage/a.mp4", "blue", seconds=6)
    with pytest.raises(PlotreelError, match=r"Scene 1.*relink TIMELINE --accept"):
        client.render(planned, tmp_path / "film.mp4")
    with pytest.raises(PlotreelError, match="plotreel index"):
        client.make(None, script=LINE, library=library, settings=LOOK)
    assert cli("relink", planned, "--accept").returncode == 0
    client.render(planned, tmp_path / "film.mp4")
    assert near(frames(tmp_path / "film.mp4"), BLUE)


def test_a_moved_source_is_found_through_the_library(client, library, planned, tmp_path):
    (tmp_path / "footage").rename(tmp_path / "archive")
    client.index(tmp_path / "archive", library)
    client.render(planned, tmp_path / "film.mp4")
    assert near(frames(tmp_path / "film.mp4"), RED)
    assert client.relink(planned).scenes[0].clip.path == str(tmp_path / "archive/a.mp4")


def test_a_path_that_the_user_edited_wins(client, planned, tmp_path):
    edited = load_timeline(planned)
    edited.scenes[0].clip.path = str(colour(tmp_path / "graded.mp4", "blue", seconds=6))
    client.render(edited, tmp_path / "film.mp4")
    assert near(frames(tmp_path / "film.mp4"), BLUE)


@pytest.mark.parametrize("names_its_library", [True, False])
def test_swap_searches_the_films_own_library(sample, tmp_path, client, names_its_library):
    plan = client.make(None, script="A cat is watching.", library="sample", plan_only=True).timeline
    if not names_its_library:
        plan.ClearField("library")
    save_timeline(plan, saved := tmp_path / "film.json")
    swapped = cli("swap", saved, 1, "--search", "a cup of coffee")
    assert Path(load_timeline(saved).scenes[0].clip.path).stem == "coffee", swapped.stderr


@pytest.mark.parametrize(
    ("name", "damage"), [*product(["a.mp4", "a.mxf", "a.avi"], ["cut short", "zeros after"]), ("a.mp4", "a hole")]
)
def test_a_half_copied_source_is_never_a_frozen_picture(client, tmp_path, name, damage):
    options = {"a.mp4": "-movflags +faststart", "a.mxf": "", "a.avi": "-c:v libx264"}[name]
    ffmpeg(f"-f lavfi -i testsrc2=160x90:25:d=12 -g 25 {options}", source := tmp_path / name)
    data = source.read_bytes()
    half, late = len(data) // 2, len(data) * 7 // 8
    rest = {"cut short": b"", "zeros after": bytes(len(data) - half), "a hole": bytes(late - half) + data[late:]}
    source.write_bytes(data[:half] + rest[damage])
    client.render(timeline(scene(source, 1, 3)), tmp_path / "start.mp4")
    with pytest.raises(PlotreelError, match="Scene 1"):
        client.render(timeline(scene(source, 5, 10)), tmp_path / "film.mp4")
