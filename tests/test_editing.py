import os
import sys
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import opentimelineio as otio
import pytest
from helpers import PICTURES, cli, colour, ffmpeg, frames, near, scene, timeline
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.render.export import Export

from plotreel import PlotreelError, load_timeline, save_timeline
from plotreel.media.timecode import Timecode, label_of
from plotreel.v1.render_pb2 import ConformRequest
from plotreel.v1.timeline_pb2 import Clip, Scene

NTSC = Fraction(30000, 1001)
MARKUP = '<script>alert("x")</script> & 00:00:01:00\n001 more'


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


@given(st.integers(0, 2 * 10**6), st.booleans())
def test_timecode_labels_agree_with_opentimelineio(frame, drops):
    hours, minutes, seconds, count = map(
        int, otio.opentime.RationalTime(frame, float(NTSC)).to_timecode(float(NTSC), drops).replace(";", ":").split(":")
    )
    assert label_of(frame, NTSC, drops) == otio.opentime.RationalTime(frame, float(NTSC)).to_timecode(
        float(NTSC), drops
    )
    assert Timecode(3600 * hours + 60 * minutes + seconds, Fraction(count, 30), drops).frame(NTSC) == frame


@pytest.fixture(scope="module")
def plan(client, tmp_path_factory):
    """A long 29.97 source with timecode, a 15 fps one with an awkward name, a card, narration and music."""
    folder = tmp_path_factory.mktemp("export")
    second = colour(folder / "second.mp4", seconds=60, size="16x16", rate=NTSC)
    ffmpeg("-stream_loop 91 -i", second, "-c copy -timecode 01:00:00:00", long := folder / "long.mov")
    slow = colour(folder / "it's 50% <slow> & #1.mp4", seconds=20, rate=15)
    ffmpeg("-f lavfi -i sine=duration=6", music := folder / "music.wav")
    scenes = (
        scene(long, 5400, 5406, "One."),
        Scene(text="A card."),
        scene(slow, 2.5, 15, MARKUP),
        scene(long, 61.1, 63, "Two."),
    )
    made = timeline(*scenes, fps="29.97", audio="narration", music=str(music))
    made.title = MARKUP
    return client.stubs.render.Conform(ConformRequest(timeline=made)).timeline


def expected(plan):
    """Each clip's file, and its place in the film, its start in the file and its length, in seconds."""
    return [(s.clip.path, pytest.approx((s.film_seconds, s.clip.start_seconds, s.clip.end_seconds - s.clip.start_seconds), abs=0.002)) for s in plan.scenes if s.clip.path]  # fmt: skip


@pytest.mark.parametrize("suffix", [".otio", ".xml", ".edl"])
def test_exports_read_back_with_the_same_cuts(client, plan, tmp_path, suffix):
    client.export(plan, file := tmp_path / f"film{suffix}")
    read = otio.adapters.read_from_file(str(file), **({"rate": float(NTSC)} if suffix == ".edl" else {}))
    picture, cuts = read.video_tracks()[0], []
    # The EDL reader starts its track at the first event.
    lead = -picture.source_range.start_time.to_seconds() if suffix == ".edl" else 0
    for clip in picture.find_clips():
        path = unquote(clip.media_reference.target_url.removeprefix("file://"))
        origin = 108000 / NTSC if path.endswith("long.mov") else 0
        used = clip.source_range
        cuts.append(
            (
                path,
                (
                    lead + clip.range_in_parent().start_time.to_seconds(),
                    used.start_time.to_seconds() - origin,
                    used.duration.to_seconds(),
                ),
            )
        )
    assert cuts == expected(plan)
    if suffix == ".edl":
        assert "NON-DROP" in file.read_text() and " 02:29:54:18 " in file.read_text()
    else:
        narration, *music = (list(track.find_clips()) for track in read.audio_tracks())
        assert len(narration) == 4 and all(Path(unquote(c.media_reference.target_url[7:])).is_file() for c in narration)
        # The music loops, and overlaps itself where it does.
        ends = [clip.range_in_parent().end_time_exclusive().value for track in music for clip in track]
        assert len(music) == 2 and max(ends) == pytest.approx(read.duration().value)


def test_fcpxml_reads_back_with_the_same_cuts(client, plan, tmp_path):
    client.export(plan, file := tmp_path / "film.fcpxml")
    root = ElementTree.parse(file).getroot()

    def time(element, name):
        return Fraction(element.get(name).removesuffix("s"))

    cuts = []
    for clip in root.findall(".//spine/asset-clip"):
        asset = root.find(f"resources/asset[@id='{clip.get('ref')}']")
        times = time(clip, "offset"), time(clip, "start") - time(asset, "start"), time(clip, "duration")
        assert all((value * NTSC).denominator == 1 for value in times)
        cuts.append((unquote(asset.find("media-rep").get("src")[7:]), tuple(map(float, times))))
    assert cuts == expected(plan)
    assert time(root.find("resources/asset"), "start") * NTSC == 108000
    assert len(root.findall(".//asset-clip[@lane='-1']")) == 4 and root.findall(".//asset-clip[@audioRole='music']")


def test_the_storyboard_shows_markup_as_text(client, plan, tmp_path):
    client.export(plan, file := tmp_path / "film.html")
    page = file.read_text()
    assert page.count("data:image/jpeg") == 3 and "Text card" in page
    assert "&lt;script&gt;" in page and "<script" not in page and "<slow>" not in page


def test_a_trimmed_clip_is_captioned_with_the_words_that_it_keeps(client, tmp_path):
    clip = {"speech_start_seconds": 0, "speech_end_seconds": 8}
    plan = timeline(scene(colour(tmp_path / "red.mp4", seconds=8), 4, 8, "A line.", **clip))
    plan.scenes[0].clip.text = "one two three four"
    client.render(plan, tmp_path / "film.mp4")
    assert (tmp_path / "film.srt").read_text().endswith("\nthree four\n\n")


def test_a_length_out_of_reach_is_reported(client, sample):
    plan = timeline(scene(PICTURES / "coffee.png", 0, 5, "Coffee."), length_seconds=90, titles=False)
    conformed = client.stubs.render.Conform(ConformRequest(timeline=plan, trim=True))
    assert list(conformed.notices) == ["The film runs 15 s, not 90 s. Add sentences."]


def test_an_export_without_its_extra_says_what_to_run(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    monkeypatch.delitem(sys.modules, "plotreel.services.render.export.otio", raising=False)
    plan = timeline(scene(colour(tmp_path / "a.mp4")))
    Export(tmp_path / "film.xml").write(plan)
    with pytest.raises(PlotreelError, match=rf"CMAKE_ARGS=.*{sys.executable} -m pip install 'opentimelineio"):
        Export(tmp_path / "film.otio").write(plan)
