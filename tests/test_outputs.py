"""A film never costs the user any of their own work."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import cli, colour, eventually, ffmpeg, frames, near, scene, timeline

from plotreel import PlotreelError, load_timeline
from plotreel.media.sample.videos import build_videos
from plotreel.v1.timeline_pb2 import RenderSettings


@pytest.fixture
def render(client, tmp_path):
    source = colour(tmp_path / ".source.mp4")

    def rendered(text):
        client.render(timeline(scene(source, 0, 2, text)), tmp_path / "film.mp4")
        return tmp_path / "film.mp4"

    return rendered


def test_corrected_subtitles_are_backed_up_and_others_are_not(render, tmp_path):
    render("One.")
    subtitles = render("Twoo.").with_suffix(".srt")
    assert not list(tmp_path.glob("*.bak"))
    subtitles.write_text(corrected := subtitles.read_text().replace("Twoo", "Two"))
    render("Three.")
    assert (tmp_path / "film.srt.1.bak").read_text() == corrected and "Three." in subtitles.read_text()


@pytest.mark.parametrize("change", ["-vf hue=s=0 -c:a copy", "-t 1 -c copy", "-c:v copy -af volume=2 -ar 8000"])
def test_a_film_changed_in_another_tool_is_the_users(client, library, render, tmp_path, change):
    ffmpeg("-i", film := render("One."), change, tmp_path / ".changed.mp4")
    theirs = (tmp_path / ".changed.mp4").replace(film).read_bytes()
    assert b"Made with plotreel" in theirs
    with pytest.raises(PlotreelError, match="left alone"):
        render("Two.")
    assert film.read_bytes() == theirs
    client.index(tmp_path, library, pictures=False, transcribe=False)
    assert [(source.path, source.description) for source in client.library(library).sources] == [(str(film), "")]


def test_a_tagged_film_with_no_digest_is_backed_up_and_is_not_footage(client, library, render, tmp_path):
    old = colour(tmp_path / "film.mp4", "blue", options="-metadata comment=Made_with_plotreel")
    old.write_bytes(earlier := old.read_bytes().replace(b"Made_with_plotreel", b"Made with plotreel"))
    colour(tmp_path / "other.mp4")
    assert client.index(tmp_path, library, pictures=False).added == 1
    render("One.")
    assert (tmp_path / "film.mp4.1.bak").read_bytes() == earlier


def test_two_runs_on_one_output_leave_one_runs_files(client, sample, tmp_path):
    def make(script, width):
        look = RenderSettings(width=width, height=width, titles=False)
        client.make(tmp_path / "film.mp4", script=script, library="sample", settings=look)

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(make, "A rocket stands ready.", 1600)
        eventually(lambda: slow.done() or (tmp_path / "film.json").exists(), pause=0.01)
        make("A cat is watching.", 64)
        slow.result()
    assert load_timeline(tmp_path / "film.json").settings.width == frames(tmp_path / "film.mp4").shape[1] == 64
    assert sorted(file.name for file in tmp_path.iterdir()) == ["film.json", "film.json.1.bak", "film.mp4", "film.srt"]


def test_the_sample_keeps_the_sidecars_in_its_folder(sample, tmp_path):
    folder = shutil.copytree(sample, tmp_path / "sample")
    (folder / "cat.mp4").unlink()
    for name in ("cat.srt", "cat.info.json"):
        (folder / name).write_text("mine")
    build_videos(folder)
    assert (folder / "cat.srt").read_text() == (folder / "cat.info.json").read_text() == "mine"


def test_a_download_replaces_nothing(client, tmp_path):
    mine, other = colour(tmp_path / "mine.mp4", "red"), colour(tmp_path / "other.mp4", "blue")
    refused = cli("download", other, "-o", "~/mine.mp4", HOME=str(tmp_path))
    assert "left alone" in refused.stderr and near(frames(mine), (255, 0, 0))


def test_the_servers_log_outlasts_a_restart(tmp_path):
    (tmp_path / "server.log").write_text("why it crashed\n")
    assert cli("library", "list", PLOTREEL_HOME=str(tmp_path)).returncode == 0
    assert (tmp_path / "server.log").read_text().startswith("why it crashed\n")
