import json
import shutil

import av
import numpy as np
import pytest
from helpers import cli, colour, ffmpeg, frames, near, scene, sound, srt, timeline

from plotreel import PlotreelError
from plotreel.v1.timeline_pb2 import Scene

RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)
TONE = "-f lavfi -i sine=440:duration=3"


def test_mixed_sizes_rates_and_silence_join_exactly(client, tmp_path):
    silent = colour(tmp_path / "a.mp4", "red", size="640x360", rate=15)
    loud = colour(tmp_path / "b.webm", "blue", size="160x90", rate="30000/1001", options=TONE)
    client.render(timeline(scene(silent, 0.4, 1.4), scene(loud, 1, 2.2), fps="25"), film := tmp_path / "film.mp4")
    pictures, samples = frames(film), sound(film)
    assert pictures.shape == (55, 180, 320, 3)
    assert near(pictures[:25], RED) and near(pictures[25:], BLUE)
    assert np.abs(samples[:46000]).max() < 0.01 < np.abs(samples[50000:100000]).mean()
    with av.open(str(film)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]


def test_captions_are_burned_in_and_written_out(client, tmp_path):
    client.render(
        timeline(scene(colour(tmp_path / "a.mp4", "blue"), text="Hello there.")), film := tmp_path / "film.mp4"
    )
    rows = np.flatnonzero((frames(film)[10, :, :, 0] > 150).any(1))
    assert 140 < rows.min() < rows.max() < 171
    assert film.with_suffix(".srt").read_text() == "1\n00:00:00,000 --> 00:00:01,000\nHello there.\n\n"


def test_no_metadata_of_a_source_is_carried_over(client, tmp_path):
    source = colour(tmp_path / "a.mov", options=f"{TONE} -metadata location=+48.85+002.29/ -metadata:s:v title=Secret")
    assert b"48.85" in source.read_bytes() and b"Secret" in source.read_bytes()
    client.render(timeline(scene(source)), film := tmp_path / "film.mp4")
    with av.open(str(film)) as container:
        tags = str([container.metadata, *(stream.metadata for stream in container.streams)])
    assert "location" not in tags and b"Secret" not in film.read_bytes()


def test_nothing_of_the_users_is_replaced(client, tmp_path):
    source = colour(tmp_path / "source.mp4")
    shutil.copy(source, tmp_path / "holiday.mp4")
    ffmpeg("-i", source, tmp_path / "talk.mkv")
    srt(tmp_path / "notes.srt", "Mine.")
    (tmp_path / "link.mp4").symlink_to(source)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in ("source", "holiday", "talk", "notes", "link"):
        with pytest.raises(PlotreelError, match="left alone"):
            client.render(timeline(scene(source)), tmp_path / f"{name}.mp4")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_film_replaces_an_earlier_one(client, tmp_path):
    for name, rgb in (("red", RED), ("green", GREEN)):
        client.render(timeline(scene(colour(tmp_path / "source.mp4", name))), tmp_path / "film.mp4")
        assert near(frames(tmp_path / "film.mp4"), rgb)


def test_a_scene_written_by_hand_needs_only_text_and_a_clip(tmp_path):
    colour(tmp_path / "a.mp4", "green")
    written = {"scenes": [{"text": "Hi.", "clip": {"path": "a.mp4", "start_seconds": 0, "end_seconds": 2}}]}
    (tmp_path / "t.json").write_text(json.dumps(written), encoding="utf-16")
    film = json.loads(cli("render", tmp_path / "t.json", "-o", tmp_path / "film.mp4", "--json").stdout)
    assert film["duration_seconds"] == 2 and near(frames(tmp_path / "film.mp4")[:, :400], GREEN)


@pytest.mark.parametrize(
    ("start", "end", "name", "cause"),
    [
        (2, 1, "a.mp4", "end after"),
        (0, 9, "a.mp4", "lasts 3.00 s"),
        (0, 1, "b.mp4", "not there"),
        (0, float("nan"), "a.mp4", "end after"),
    ],
)
def test_a_wrong_scene_is_named(client, tmp_path, start, end, name, cause):
    colour(tmp_path / "a.mp4")
    with pytest.raises(PlotreelError, match=f"Scene 2: .*{cause}"):
        client.render(timeline(Scene(text="Fine."), scene(tmp_path / name, start, end)), tmp_path / "film.mp4")
    assert not (tmp_path / "film.mp4").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"scenes": [{}, {"txet": ""}]}', "Scene 2"),
        ('{"format_version": 2, "scenes": []}', "format_version"),
        ("{", "line 1"),
    ],
)
def test_a_wrong_file_is_explained(client, tmp_path, text, cause):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(PlotreelError, match=cause):
        client.render(tmp_path / "t.json", tmp_path / "film.mp4")
