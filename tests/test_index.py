import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import PICTURES, PLOTREEL, cli, ffmpeg, names, slideshow, speech, srt
from PIL import Image
from plotreel.services.retrieval.index import indexer
from plotreel.services.retrieval.library import Library
from plotreel.services.retrieval.store.embedded import EmbeddedStore

from plotreel import PlotreelError
from plotreel.runtime.tasks import Task
from plotreel.v1.retrieval_pb2 import IndexRequest

BREAD, BOATS = "We knead the dough and bake the bread.", "The fishing boats leave the harbour."


def counts(report):
    return {
        kind: n for kind in ("added", "updated", "unchanged", "relinked", "removed") if (n := getattr(report, kind))
    }


def test_a_second_run_touches_only_what_changed_under_its_folder(client, library, tmp_path):
    for name in ("a/same", "a/edited", "a/deep/deleted", "a2/outside"):
        srt(tmp_path / f"{name}.srt", f"{name}. {BREAD}")
    client.index(tmp_path / "a2", library)
    assert counts(client.index(tmp_path / "a", library)) == {"added": 3}
    srt(tmp_path / "a/edited.srt", BOATS)
    srt(tmp_path / "a/new.srt", "Snow falls on the hills.")
    shutil.rmtree(tmp_path / "a/deep")
    assert counts(client.index(tmp_path / "a", library)) == {"added": 1, "updated": 1, "unchanged": 1, "removed": 1}
    found = client.search("ships sail away", library, limit=10)
    assert names(found)[0] == "edited" and sorted(names(found)) == ["edited", "new", "outside", "same"]


def test_a_moved_folder_is_relinked(client, library, sample, tmp_path):
    (old := tmp_path / "old").mkdir()
    for file in sample.glob("cat.*"):
        shutil.copy(file, old)
    client.index(old, library)
    shutil.copytree(old, tmp_path / "new", copy_function=shutil.copy)
    shutil.rmtree(old)
    assert counts(client.index(tmp_path / "new", library)) == {"relinked": 1}
    assert {clip.path for clip in client.search("a cat", library).results} == {str(tmp_path / "new/cat.mp4")}


def test_an_unplugged_drive_empties_nothing(client, library, tmp_path):
    srt(tmp_path / "drive/a.srt", BREAD)
    srt(tmp_path / "archive/b.srt", BOATS)
    (tmp_path / "archive/mount").symlink_to(tmp_path / "drive")
    client.index(tmp_path / "archive", library)
    (tmp_path / "drive").rename(tmp_path / "away")
    assert counts(client.index(tmp_path / "archive", library)) == {"unchanged": 1}
    (tmp_path / "archive").rename(tmp_path / "gone")
    (tmp_path / "archive").mkdir()
    with pytest.raises(PlotreelError, match="no usable footage"):
        client.index(tmp_path / "archive", library)
    assert client.library(library).source_count == 2


def test_bad_files_are_named_and_skipped(client, library, sample, tmp_path):
    shutil.copy(sample / "cat.mp4", tmp_path)
    (tmp_path / "cat.info.json").write_text("[")
    (tmp_path / "broken.mp4").write_bytes(b"not a video" * 100)
    (tmp_path / "broken2.jpg").write_bytes(b"")
    (tmp_path / "words.srt").write_text("no times here")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile cat.mp4\n")
    report = client.index(tmp_path, library, transcribe=False)
    assert [Path(s.path).name for s in report.skipped] == [
        "broken.mp4",
        "broken2.jpg",
        "cat.info.json",
        "list.mp4",
        "words.srt",
    ]
    assert report.added == client.library(library).source_count == 1


def test_a_library_refuses_another_embedder(client, sample):
    with pytest.raises(PlotreelError, match="library remove sample"):
        client.index(sample, "sample", embedder="sentence-transformers/all-mpnet-base-v2")


def test_photos_in_any_format_and_orientation(client, library, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(PICTURES / "chelsea.png").rotate(90, expand=True).save(tmp_path / "1.JPG", exif=exif)
    Image.open(PICTURES / "coffee.png").save(tmp_path / "2.heic")
    Image.new("RGB", (99, 99)).save(tmp_path / "3.png")
    client.index(tmp_path, library)
    assert names(client.search("a cat", library)) == ["1", "2"]
    assert names(client.search("a cup of coffee", library)) == ["2", "1"]


def test_speech_is_transcribed_from_whichever_track_has_it(client, library, tmp_path):
    picture, voice = slideshow(tmp_path / ".v.mp4", ("brick.png", 5)), speech(tmp_path / ".v.wav", BOATS)
    tone = "-f lavfi -t 5 -i aevalsrc=sin(2*PI*220*(1+floor(t*3)/8)*t)/3"
    tracks = "-map 0 -map 1 -map 2 -ar 48000 -c:a pcm_s16le -c:v mpeg2video"
    ffmpeg("-i", picture, tone, "-i", voice, tracks, tmp_path / "card.MXF")
    ffmpeg("-i", picture, tone, "-c:v prores", tmp_path / "music.mov")
    ffmpeg("-i", picture, "-f lavfi -t 5 -i anullsrc -f mpegts", tmp_path / "silent.MTS")
    assert client.index(tmp_path, library).added == 3
    clip = client.search("boats leave a harbour", library).results[0]
    assert "leave the harbo" in clip.text and clip.audio_track == 1 and clip.path.endswith("card.MXF")
    (tmp_path / "card.info.json").write_text('{"title": "Harbour"}')
    assert client.index(tmp_path, library, transcribe=False).updated == client.library(library).clip_count == 1


def test_embedded_captions_tags_and_metadata(client, library, tmp_path):
    picture = slideshow(tmp_path / ".v.mp4", ("brick.png", 5))
    tracks = "-map 0 -map 1 -map 2 -metadata:s:s:0 language=ger -metadata:s:s:1 language=eng -metadata title=Bakery"
    ffmpeg(
        "-i",
        picture,
        "-i",
        srt(tmp_path / ".de.srt", "Wir backen."),
        "-i",
        srt(tmp_path / ".en.srt", BREAD),
        tracks,
        tmp_path / "1.mkv",
    )
    slideshow(tmp_path / "2.mp4", ("gravel.png", 3))
    (tmp_path / "notes.csv").write_text("file,description\n2.mp4,The driveway on the day that we bought the house")
    client.index(tmp_path, library, metadata=tmp_path / "notes.csv")
    assert counts(client.index(tmp_path, library)) == {"unchanged": 2}
    best = client.search("baking bread", library).results[0]
    assert (best.text, best.title) == (BREAD, "Bakery")
    described = client.search("the day we bought the house", library)
    assert names(described)[0] == "2" and not described.weak
    client.index(tmp_path, library, language="de")
    assert client.search("backen", library).results[0].text == "Wir backen."


def test_a_large_archive_is_searchable_from_keyframes_first(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(indexer, "ROUGH_PASS_SECONDS", 0)
    library, pictures = Library(EmbeddedStore(tmp_path), "big"), []

    def hear(progress):
        if "searched now" in progress.notice:
            pictures.append(library.store.count(library.shots))

    Task(hear).run(indexer.Indexer(library, IndexRequest(transcribe=False)).run, sample, None)
    assert pictures == [len(list(sample.glob("*.mp4")))]


def test_a_killed_index_resumes_and_can_be_searched_meanwhile(sample, tmp_path):
    for copy in range(4):
        shutil.copytree(sample, tmp_path / f"footage/{copy}")
    home = {"PLOTREEL_HOME": str(tmp_path / "home")}
    command = [*PLOTREEL, "index", tmp_path / "footage", "--no-transcribe"]
    with subprocess.Popen(command, env=os.environ | home, stderr=subprocess.PIPE, text=True) as running:
        assert any("Indexing shots" in line for line in running.stderr)
        server = psutil.Process(running.pid).children()[0]
        assert "cat.mp4" in cli("search", "the cat sees everything", **home).stdout
        while json.loads(cli("library", "list", "--json", **home).stdout)["shot_count"] < 5:
            time.sleep(0.1)
        server.send_signal(signal.SIGKILL)
    assert running.returncode == 1
    report = json.loads(cli("index", tmp_path / "footage", "--json", **home).stdout)
    assert report["unchanged"] > 0 and report["updated"] > 0 and report["unchanged"] + report["updated"] == 44
    whole = json.loads(cli("library", "list", "--json", **home).stdout)
    assert whole["source_count"] == 44 and whole["shot_count"] % 4 == 0 and whole["shot_count"] >= 44
