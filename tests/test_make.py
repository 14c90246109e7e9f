import json
import shutil
from itertools import combinations
from pathlib import Path

import pytest
from helpers import cli, frames, slideshow, srt

from plotreel import PlotreelError, load_timeline
from plotreel.text.sentences import is_ended, split_sentences
from plotreel.timeline.clips import clips_of
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.summarizer_pb2 import MergeRequest, Pair

SCRIPT = ["A rocket stands on its launch pad.", "Penguins slide across the ice.", "A cat is watching."]


def test_plots_are_whole_sentences_and_repeat_by_seed(client):
    first, again, other = (
        client.plot("gothic western", sentences=4, start="The old mine", seed=seed)[0] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(first.sentences) == 4 and first.sentences[0].startswith("The old mine")
    assert all(is_ended(sentence) and len(split_sentences(sentence)) == 1 for sentence in first.sentences)


def test_merges_keep_their_order_in_a_batch(client):
    pairs = [
        Pair(sentence=f"The {noun} was stolen last night.", subtitle="police are looking for two men.")
        for noun in ("painting", "car")
    ]
    first, second = client.stubs.summarizer.Merge(MergeRequest(pairs=pairs)).merged
    assert "painting" in first and "car" in second


def test_a_script_becomes_a_film_that_is_never_footage(client, library, sample, tmp_path):
    footage = shutil.copytree(sample, tmp_path / "footage")
    (tmp_path / "script.md").write_text("# Lift-off\n" + "\n".join(SCRIPT))
    film = footage / "film.mp4"
    made = cli(
        "make",
        "--script",
        tmp_path / "script.md",
        "--footage",
        footage,
        "--library",
        library,
        "--size",
        "320x180",
        "-o",
        film,
    )
    assert made.stdout.endswith(f"  2. nothing in the footage shows this\nShots to go and get:\n  - {SCRIPT[1]}\n"), (
        made.stderr
    )

    saved = json.loads(film.with_suffix(".json").read_text())
    assert saved["format_version"] == 1 and saved["title"] == "Lift-off" and not saved["fiction"]
    assert [(s["script_text"], s["text"], s["weak"]) for s in saved["scenes"]] == [
        (t, t, "Penguins" in t) for t in SCRIPT
    ]
    first, stand_in, last = (Path(s["clip"]["path"]).stem for s in saved["scenes"])
    assert (first, last) == ("rocket", "cat") and stand_in != "rabbit"
    assert all(sentence in film.with_suffix(".srt").read_text() for sentence in SCRIPT)

    client.render(film.with_suffix(".json"), tmp_path / "again.mp4")
    assert (frames(film) == frames(tmp_path / "again.mp4")).all()
    report = client.index(footage, library)
    assert (report.added, list(report.skipped)) == (0, [])


def test_a_genre_is_planned_with_no_clip_twice_and_the_old_plan_is_kept(client, sample, tmp_path):
    (tmp_path / "film.json").write_text("an afternoon of edits")
    result = client.make(
        tmp_path / "film.mp4", genre=Brief(genre="mystery", sentences=5, seed=3), library="sample", plan_only=True
    )
    assert load_timeline(tmp_path / "film.json") == result.timeline
    assert sorted(path.name for path in tmp_path.iterdir()) == ["film.json", "film.json.1.bak"]
    assert (tmp_path / "film.json.1.bak").read_text() == "an afternoon of edits"
    scenes = result.timeline.scenes
    assert len(scenes) == 5 and result.timeline.fiction
    assert all(scene.clip.path and scene.iterations[-1].text == scene.text for scene in scenes)
    for a, b in combinations([clip for scene in scenes for clip in clips_of(scene)], 2):
        assert a.path != b.path or a.end_seconds <= b.start_seconds or b.end_seconds <= a.start_seconds


def test_offline_media_can_be_planned_and_not_rendered(client, library, tmp_path):
    captions = srt(tmp_path / "news/a.srt", "The rocket stands on its launch pad.")
    options = {"script": SCRIPT[0], "footage": captions.parent, "library": library}
    assert client.make(tmp_path / "film.mp4", plan_only=True, **options).timeline.scenes[0].clip.path == str(captions)
    with pytest.raises(PlotreelError, match=r"Scene 1.*no video"):
        client.render(tmp_path / "film.json", tmp_path / "film.mp4")
    with pytest.raises(PlotreelError, match="--plan-only"):
        client.make(tmp_path / "film.mp4", **options)


def test_speech_over_black_gives_way_to_the_part_with_a_picture(client, library, tmp_path):
    video = slideshow(tmp_path / "talk.mp4", ("black", 7), ("brick.png", 5))
    srt(video.with_suffix(".srt"), "Our budget for next year depends on the harvest.", seconds=12)
    result = client.make(
        None, script="The budget depends on the harvest.", footage=tmp_path, library=library, plan_only=True
    )
    assert 7 <= result.timeline.scenes[0].clip.start_seconds < 10
