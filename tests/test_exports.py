"""Exports, read back by OpenTimelineIO and played by MLT."""

import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import opentimelineio as otio
import pytest
from helpers import PICTURES, colour, ffmpeg, frames, scene, slideshow, timeline
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from plotreel.services.render.export import Export

from plotreel import PlotreelError
from plotreel.media.probing import probe
from plotreel.media.timecode import Timecode, label_of, start_of
from plotreel.v1.render_pb2 import ConformRequest
from plotreel.v1.timeline_pb2 import Clip, Microphone, Scene

NTSC = Fraction(30000, 1001)
MARKUP = '<script>alert("x")</script> & 00:00:01:00\n001 more'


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


def test_an_export_without_its_extra_says_what_to_run(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    monkeypatch.delitem(sys.modules, "plotreel.services.render.export.otio", raising=False)
    plan = timeline(scene(colour(tmp_path / "a.mp4")))
    Export(tmp_path / "film.xml").write(plan)
    with pytest.raises(PlotreelError, match=rf"CMAKE_ARGS=.*{sys.executable} -m pip install 'opentimelineio"):
        Export(tmp_path / "film.otio").write(plan)


def numbered(path, colour_level, rate=25, options=""):
    """Its brightness tells its frames apart, and its colour tells it from other sources."""
    picture = f"nullsrc=size=64x36:rate={rate}:duration=8,geq=lum=60+mod(N*16\\,128):cb={colour_level}:cr=128"
    ffmpeg(f"-f lavfi -i {picture} {options} -pix_fmt yuv420p -crf 4", path)
    return path


@pytest.fixture(scope="module")
def interview(client, tmp_path_factory):
    """Sources at three rates, a voice-over, and a bite on a second track's right channel with B-roll over it."""
    folder = tmp_path_factory.mktemp("interview")
    tracks = "-f lavfi -i sine=300:d=8 -f lavfi -i sine=900:d=8,pan=stereo|c1=c0 -map 0 -map 1 -map 2 -c:a pcm_s16le"
    talk = numbered(folder / "talk.mov", 110, options=f"{tracks} -timecode 10:00:00:00")
    fast, faster = numbered(folder / "fast.mp4", 128, 50), numbered(folder / "faster.mp4", 146, 75)
    ffmpeg("-f lavfi -i sine=500:d=3", folder / "voice.wav")
    heard = {"audio_track": 1, "microphones": [Microphone(track=1, channel=2)]}
    opening, bite = scene(fast, 1, 2, "Look."), scene(talk, 3, 4, "Listen.", **heard)
    opening.sound.CopyFrom(Clip(path=str(folder / "voice.wav"), end_seconds=1))
    bite.MergeFrom(Scene(quote=True, speaker="Mary Hale", sound=scene(talk, 3, 5, **heard).clip))
    bite.extra_clips.append(scene(faster, 2, 4).clip)
    bite.clip.trimmed = bite.extra_clips[0].trimmed = True
    close = scene(talk, 6.2, 7.2, **heard)
    close.weak = True
    plan = timeline(
        opening, bite, scene(fast, 5, 5.6), close, width=128, height=72, fps="25", captions="off", audio="narration"
    )
    return client.edit(plan)


def read_back(file, rate=25):
    return otio.adapters.read_from_file(str(file), **({"rate": rate} if file.suffix == ".edl" else {}))


def played(file):
    """Its pictures, as melt shows what OpenTimelineIO reads."""
    arguments = []
    for track in read_back(file).video_tracks():
        if all(isinstance(clip.media_reference, otio.schema.ExternalReference) for clip in track.find_clips()):
            arguments += ["-track"] * bool(arguments)
            for item in track:
                length = round(item.duration().to_seconds() * 25)
                if isinstance(item, otio.schema.Gap):
                    arguments += ["-blank", str(length - 1)]
                    continue
                path = Path(unquote(item.media_reference.target_url.removeprefix("file://")))
                first = round((item.source_range.start_time.to_seconds() - start_of(probe(path))) * 25)
                arguments += [f"avformat:{path}", f"in={first}", f"out={first + length - 1}"]
    output = file.with_suffix(".mkv")
    consumer = ["-consumer", f"avformat:{output}", "vcodec=ffv1", "an=1", "real_time=-1"]
    subprocess.run(["melt", "-quiet", "-profile", "atsc_720p_25", *arguments, *consumer, "s=128x72"], check=True)
    return frames(output)


@pytest.mark.skipif(not shutil.which("melt"), reason="MLT's melt is not installed")
@pytest.mark.parametrize(("suffix", "with_media"), [(".otio", False), (".xml", False), (".edl", False), (".xml", True)])
def test_another_program_shows_the_same_frames_as_the_film(client, interview, tmp_path, suffix, with_media):
    client.render(interview, tmp_path / "film.mp4")
    client.export(interview, file := tmp_path / f"cut{suffix}", with_media=with_media)
    own, theirs = (pictures[:, :20].mean((1, 2)) for pictures in (frames(tmp_path / "film.mp4"), played(file)))
    assert len(own) == len(theirs) and np.flatnonzero(np.abs(own - theirs).max(1) > 9).tolist() == []
    assert ("cut_media" in file.read_text()) == with_media


@pytest.mark.parametrize("suffix", [".otio", ".xml"])
def test_voices_b_roll_and_titles_have_tracks_of_their_own(client, interview, tmp_path, suffix):
    client.export(interview, file := tmp_path / f"film{suffix}")
    read = read_back(file)
    assert [[clip.name for clip in track.find_clips()] for track in read.tracks] == [
        ["fast.mp4", "talk.mov", "fast.mp4", "talk.mov"], ["faster.mp4"], ["Mary Hale"], ["talk.mov"], ["voice.wav"], ["talk.mov"]
    ]  # fmt: skip
    assert [marker.name.partition(":")[0] for marker in read.tracks.markers] == ["Scene 4 is weak"]


def test_xml_links_picture_to_the_chosen_channel(client, interview, tmp_path):
    client.export(interview, file := tmp_path / "film.xml")
    root = ElementTree.parse(file).getroot()
    muted, _, bite = root.findall("sequence/media/audio/track/clipitem")
    assert [(item.findtext("enabled"), item.findtext("sourcetrack/trackindex")) for item in (muted, bite)] == [
        ("FALSE", "3"),
        ("TRUE", "3"),
    ]
    assert [link.findtext("linkclipref") for link in bite.findall("link")] == ["video-1-2", bite.get("id")]
    talk = root.find(".//file[name='talk.mov']")
    assert (talk.findtext("duration"), talk.findtext("media/audio/channelcount"), talk.findtext("timecode/string")) == (
        "200",
        "3",
        "10:00:00:00",
    )
    assert root.findtext(".//file[name='fast.mp4']/rate/timebase") == "50"


def test_fcpxml_conforms_other_rates_and_connects_the_rest(client, interview, tmp_path):
    client.export(interview, file := tmp_path / "film.fcpxml")
    root = ElementTree.parse(file).getroot()
    assert all(asset.get("format") for asset in root.iter("asset"))
    opening, talk, _, close = root.find(".//spine")
    assert (
        opening.find("conform-rate").attrib == {"scaleEnabled": "0", "srcFrameRate": "50"}
        and talk.find("conform-rate") is None
    )
    assert [(child.get("lane"), child.get("name")) for child in talk if child.get("lane")] == [
        ("1", "faster"),
        ("2", "Mary Hale"),
        ("-3", "talk"),
    ]
    assert talk.find("asset-clip[@lane='1']").get("offset") == "36004s"
    assert close.find("audio-channel-source").attrib == {
        "srcCh": "3",
        "outCh": "L, R",
        "role": "dialogue",
        "enabled": "0",
    }
    assert close.find("marker").get("completed") == "0"


def test_dissolves_framing_and_levels_are_carried(client, tmp_path):
    first, second = numbered(tmp_path / "a.mp4", 110), numbered(tmp_path / "b.mp4", 146)
    ffmpeg("-f lavfi -i sine=d=9", tmp_path / "music.wav")
    look = {"width": 72, "height": 128, "crossfade_seconds": 0.4, "music": str(tmp_path / "music.wav")}
    plan = client.crop(timeline(scene(first, 1, 3), scene(second, 1, 4), **look), 2, 0)
    for suffix in (".otio", ".xml", ".edl"):
        client.export(plan, file := tmp_path / f"film{suffix}")
        [dissolve] = read_back(file).find_children(otio.schema.Transition)
        assert dissolve.duration().value == 10, suffix
    items = ElementTree.parse(tmp_path / "film.xml").findall(".//clipitem")
    assert float(items[1].findtext(".//parameter[parameterid='scale']/value")) == pytest.approx(
        100 * 128 / 36, rel=0.001
    )
    assert float(items[1].findtext(".//horiz")) > 0 and len(items[2].findall(".//keyframe")) > 3
    client.export(plan, file := tmp_path / "film.fcpxml")
    outgoing, dissolve, incoming = ElementTree.parse(file).find(".//spine")
    assert (outgoing.get("duration"), dissolve.get("offset"), incoming.get("start")) == ("11/5s", "2s", "6/5s")
    assert incoming.find("adjust-transform").attrib == {"position": "60.764 0.000", "scale": "3.1605 3.1605"}


def test_an_edl_keeps_each_sources_own_timecode_and_reel(client, tmp_path):
    codes = {
        "Interview_day1.mov": "10:00:59;28",
        "Interview_day2.mov": "11:00:00:00",
        "Interview_B_day2.mov": "12:00:00:00",
    }
    sources = [colour(tmp_path / name, rate=NTSC, options=f"-timecode {code}") for name, code in codes.items()]
    client.export(timeline(*(scene(source, 1.001, 2.002) for source in sources)), file := tmp_path / "film.edl")
    lines = [line.split() for line in file.read_text().splitlines() if line[:1].isdigit() or line.startswith("FCM")]
    assert [line[1] if line[0] == "FCM:" else line[4] for line in lines] == [
        "NON-DROP",
        "DROP",
        "10:01:01;00",
        "NON-DROP",
        "11:00:01:00",
        "12:00:01:00",
    ]
    reels = {line[1] for line in lines if line[0] != "FCM:"}
    assert len(reels) == 3 and max(map(len, reels)) == 8


def test_timecode_is_read_from_a_cameras_data_track(tmp_path):
    """Sony's has the hours, minutes, seconds, a drop-frame flag and the frames, 13 bytes into its first sample."""
    data = colour(source := tmp_path / "C0001.mov", options="-timecode 01:00:00:00").read_bytes()
    entry = data.index(b"tmcd", data.rindex(b"stsd"))
    offsets = data.rindex(b"stco") + 12
    sample = bytes(13) + bytes([14, 32, 5, 0, 7]) + bytes(14)
    changed = data[:entry] + b"rtmd" + data[entry + 4 : offsets] + (len(data) + 8).to_bytes(4) + data[offsets + 4 :]
    source.write_bytes(changed + (8 + len(sample)).to_bytes(4) + b"free" + sample)
    assert Timecode.of(probe(source)) == (14 * 3600 + 32 * 60 + 5, Fraction(7, 25), False)


def test_collected_media_has_handles_that_stop_at_a_ban_and_is_not_footage(client, library, tmp_path):
    source = slideshow(tmp_path / "cat.mp4", ("chelsea.png", 12))
    client.index(tmp_path, library)
    client.ban(source, library, 7.4, 12)
    plan = timeline(scene(source, 4, 7, source=client.search("a cat", library).results[0].source))
    client.export(plan, tmp_path / "film.fcpxml", with_media=True)
    [excerpt] = (tmp_path / "film_media").iterdir()
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    Image.open(PICTURES / "coffee.png").save(photo := tmp_path / ".home.jpg", exif=exif)
    client.export(timeline(scene(photo)), tmp_path / "film.xml", with_media=True)
    assert Image.open(photo).getexif() and not Image.open(next(excerpt.parent.glob("*.jpg"))).getexif()
    assert probe(excerpt).duration == pytest.approx(2 + 3 + 0.4, abs=0.02)
    assert client.index(tmp_path, library).added == 0


def test_an_edl_dissolves_to_black_where_a_card_starts(client, tmp_path):
    plan = timeline(
        scene(colour(tmp_path / "a.mp4", seconds=5), 0, 2), Scene(text="The end", card_seconds=2), crossfade_seconds=1
    )
    client.export(plan, file := tmp_path / "film.edl")
    assert "002 BL V D 025 00:00:00:00 00:00:01:00 00:00:02:00 00:00:03:00" in " ".join(file.read_text().split())
