"""Cutting on the beat."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import PICTURES, cli, ffmpeg
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from plotreel.services.orchestrator.soundtrack.phrasing import cuts_for, thinned
from plotreel.services.retrieval.material.flaws import is_flawed

from plotreel import PlotreelError, load_timeline
from plotreel.media.probing import probe
from plotreel.v1.edits_pb2 import Edit, Trim
from plotreel.v1.render_pb2 import MusicBeat
from plotreel.v1.timeline_pb2 import Montage, RenderSettings

# In order of date.
PHOTOS = "rocket.jpg coffee.png chelsea.png astronaut.png motorcycle_left.png camera.png coins.png".split()
FIRST_BEAT, BEAT = 0.21, 0.53


@pytest.fixture(scope="module")
def album(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    photos = {name: Image.open(PICTURES / name).convert("RGB") for name in PHOTOS}
    photos["twin.png"] = photos["chelsea.png"].crop((6, 6, 440, 295))
    photos["blurred.png"] = Image.open(PICTURES / "retina.jpg").filter(ImageFilter.GaussianBlur(9))
    rows = ["file,date"]
    for day, (name, photo) in enumerate(photos.items(), 1):
        photo.save(folder / name)
        rows.append(f"{name},2024-05-{day:02}")
    (folder / "dates.csv").write_text("\n".join(rows))
    client.index(folder, "album", metadata=folder / "dates.csv")
    drum = f"exp(-25*mod(t+{BEAT - FIRST_BEAT}\\,{BEAT}))*(sin(500*t)+random(0))/2"
    ffmpeg(f"-f lavfi -i aevalsrc={drum}:d=30", music := tmp_path_factory.mktemp("music") / "drum.flac")
    yield str(music)
    client.remove_library("album")


def off_beat(seconds):
    return abs((seconds - FIRST_BEAT + BEAT / 2) % BEAT - BEAT / 2)


def test_a_montage_is_in_order_on_the_beat_and_has_no_flawed_or_repeated_shot(album, tmp_path):
    options = "--library", "album", "--music", album, "--length", 20, "--size", "320x180", "--title", "May"
    made = cli("make", "--montage", *options, "-o", tmp_path / "film.mp4")
    assert made.returncode == 0, made.stderr
    scenes = load_timeline(tmp_path / "film.json").scenes
    names = [Path(scene.clip.path).name for scene in scenes]
    assert len(names) >= 6 and "blurred.png" not in names and not {"twin.png", "chelsea.png"} <= set(names)
    assert [scene.clip.date for scene in scenes] == sorted(scene.clip.date for scene in scenes)
    assert all(off_beat(scene.film_seconds) < 0.06 for scene in scenes[1:])
    assert abs(probe(tmp_path / "film.mp4").duration - 20) < 2 and not any(s.text or s.weak for s in scenes)


def test_a_montage_keeps_to_its_dates_and_to_a_locked_shot(client, album, tmp_path):
    def make(first, last, **options):
        dates = Montage(from_date=first, to_date=last)
        return client.make(None, montage=dates, library="album", plan_only=True, **options).timeline

    earlier = make("2024-05-02", "2024-05-03")
    assert [Path(scene.clip.path).name for scene in earlier.scenes] == PHOTOS[1:3]
    earlier.scenes[0].locked = True
    assert [Path(s.clip.path).name for s in make("2024-05-04", "2024-05-05", earlier=earlier).scenes] == [
        PHOTOS[1],
        PHOTOS[4],
    ]
    for dates, cause in (
        (("2025", ""), "from those dates"),
        (("5/2/24", ""), "Write a date"),
        (("2025", "2024"), "backwards"),
    ):
        with pytest.raises(PlotreelError, match=cause):
            make(*dates)


def test_edits_leave_a_montage_on_the_beat(client, album):
    timeline = client.make(
        None, montage=True, library="album", settings=RenderSettings(music=album, length_seconds=18), plan_only=True
    ).timeline
    shorter = Trim(end_seconds=timeline.scenes[2].clip.end_seconds - 0.3)
    for edit in (Edit(scene=1, delete=True), Edit(scene=1, move_to=3), Edit(scene=3, trim=shorter)):
        assert all(off_beat(scene.film_seconds) < 0.06 for scene in client.edit(timeline, edit).scenes[1:])


def test_a_narrated_film_cuts_on_the_beat(client, album):
    script = "A rocket stands on its pad. There is a cup of coffee. A cat is watching. A motorcycle waits in a garage."
    scenes = client.make(
        None, script=script, library="album", settings=RenderSettings(music=album), plan_only=True
    ).timeline.scenes
    assert all(off_beat(scene.film_seconds) < 0.06 for scene in scenes[1:])


@pytest.mark.parametrize(("moving", "is_shaky"), [("2*n", False), ("40*random(1)", True)])
def test_a_pan_is_steady_and_a_shake_is_not(tmp_path, moving, is_shaky):
    ffmpeg(
        "-loop 1 -t 3 -i",
        PICTURES / "astronaut.png",
        f"-vf crop=320:240:{moving}:50 -pix_fmt yuv420p",
        tmp_path / "a.mp4",
    )
    assert is_flawed(probe(tmp_path / "a.mp4"), 0, 3) == is_shaky


@given(st.floats(0.25, 1), st.floats(0, 20), st.integers(0, 300), st.floats(2, 100), st.integers(1, 50))
def test_cuts_go_forward_and_end_in_time(period, first, count, seconds, shots):
    beats = [MusicBeat(seconds=first + at * period, starts_bar=at % 4 == 1, change=at % 7) for at in range(count)]
    cuts = cuts_for(beats if count > 7 else [], seconds, seconds + 1)
    kept = thinned(cuts, shots, 8)
    assert np.min([end - start for start, end in pairwise([0, *kept])]) >= 0.49 and cuts[-1] <= seconds + 1.001
    assert len(kept) == min(shots, len(cuts)) and set(kept) <= set(cuts)
