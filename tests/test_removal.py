"""Removing footage: it works when it is most needed, and leaves nothing behind."""

import os
import subprocess

import pytest
from helpers import PLOTREEL, can_unshare, cli, colour, scene, settings_from, srt, timeline

from plotreel import Client, PlotreelError
from plotreel.v1.retrieval_pb2 import RemoveLibraryRequest

SECRET = "The zeppelin is hidden under the orchard."


def holding(folder, word):
    found = subprocess.run(["grep", "-rlF", word, folder], capture_output=True, text=True)
    return found.stdout.split()


def disk_used(folder):
    return sum(512 * file.stat().st_blocks for file in folder.rglob("*"))


def test_an_empty_path_removes_nothing(client, library, tmp_path, monkeypatch):
    srt(tmp_path / "a.srt", SECRET)
    client.index(tmp_path, library)
    monkeypatch.chdir(tmp_path)
    assert "empty" in cli("library", "remove", library, "").stderr
    with pytest.raises(PlotreelError, match="empty"):
        client.remove_library(library, "")
    with pytest.raises(PlotreelError, match="empty"):
        client.stubs.retrieval.RemoveLibrary(RemoveLibraryRequest(name=library, uri=""))
    assert client.library(library).source_count == 1


@pytest.mark.parametrize("whole", [True, False])
def test_removed_words_are_gone_from_the_home(tmp_path, whole):
    srt(tmp_path / "footage/b.srt", "The market closes at dusk.")
    video = colour(srt(tmp_path / "footage/a.srt", SECRET).with_suffix(".mp4"), seconds=6)
    with settings_from({"PLOTREEL_HOME": str(home := tmp_path / "home")}), Client() as client:
        client.index(video.parent, "kept", pictures=False)
        look = {"width": 160, "height": 90, "audio": "original"}
        plan = client.make(None, script="An airship is hidden in the orchard.", library="kept", settings=look, plan_only=True)  # fmt: skip
        client.render(plan.timeline, tmp_path / "film.mp4")
        client.render(timeline(scene(colour(tmp_path / "other.mp4"), text="Unrelated.")), tmp_path / "unrelated.mp4")
        assert holding(home, "zeppelin")
        client.remove_library("kept", None if whole else video)
        assert holding(home, "zeppelin") == [] and holding(home, "Unrelated.")
        assert sorted(job.result.film.uri for job in client.jobs())[-2:] == [(tmp_path / name).as_uri() for name in ("film.mp4", "unrelated.mp4")]  # fmt: skip


def test_removing_sources_gives_their_space_back(tmp_path):
    for n in range(8):
        srt(tmp_path / f"footage/many/{n}.srt", *(f"Boat {n} lands {k} crates." for k in range(300)))
    srt(tmp_path / "footage/one.srt", SECRET)
    with settings_from({"PLOTREEL_HOME": str(home := tmp_path / "home")}), Client() as client:
        client.index(tmp_path / "footage")
        before = disk_used(home / "libraries")
        client.remove_library("default", tmp_path / "footage/many")
        assert disk_used(home / "libraries") < before / 4
        assert client.search("a zeppelin").results[0].text == SECRET


def test_a_damaged_library_is_named_and_can_be_removed(tmp_path):
    srt(tmp_path / "footage/a.srt", SECRET)
    home = {"PLOTREEL_HOME": str(tmp_path / "home")}
    cli("index", tmp_path / "footage", **home)
    libraries = tmp_path / "home/libraries"
    for file in libraries.glob("*.videos/**/*.json"):
        file.write_text("{")
    assert "library remove default" in cli("library", "list", **home).stdout
    assert cli("library", "remove", "default", **home).returncode == 0 and not list(libraries.glob("plotreel*"))


@pytest.mark.skipif(not can_unshare("-rm"), reason="a small disk cannot be mounted here")
@pytest.mark.parametrize(("free", "path"), [("0", ""), ("150M", "footage/a.srt")])
def test_removing_works_on_a_full_disk(tmp_path, free, path):
    for name in "ab":
        srt(tmp_path / f"footage/{name}.srt", SECRET)
    (tmp_path / "disk").mkdir()
    script = f"""mount -t tmpfs -o size=400m disk disk && "$@" index footage && {{ cat /dev/zero > disk/filler
        truncate -s -{free} disk/filler; "$@" library remove default {path}; }}"""
    environment = os.environ | {"PLOTREEL_HOME": str(tmp_path / "disk/home")}
    command = ["unshare", "-rm", "sh", "-c", script, "sh", *PLOTREEL]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "Removed" in done.stdout, done.stderr
