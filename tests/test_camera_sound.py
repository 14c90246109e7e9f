"""Sound as cameras and recorders really write it: on any track or channel, or in another file."""

import shutil
import wave
from pathlib import Path

import numpy as np
import pytest
from helpers import colour, ffmpeg, frames, near, scene, sound, speech, stereo, timeline
from plotreel.services.retrieval.index.recorders import recordings_of
from plotreel.services.retrieval.listening.microphones import speech_signals

from plotreel.media.probing import probe
from plotreel.v1.retrieval_pb2 import ListClipsRequest
from plotreel.v1.timeline_pb2 import RenderSettings

BOATS, BREAD = "The fishing boats leave the harbour early in the morning.", "We bake the bread in a very hot oven."
PICTURE = "-f lavfi -t 9 -i color=red:size=64x64"
NOISE = "anoisesrc=a=0.01:d=9:seed=1:r=22050"


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    return speech(folder / "boats.wav", BOATS), speech(folder / "bread.wav", BREAD)


def camera(path, voices, graph, options="-c:a pcm_s16le"):
    """In the graph, [a] speaks first and [b] from 5 s. Its outputs are the tracks."""
    speakers = {"[a]": "[1]apad,atrim=0:9[a];", "[b]": "[2]adelay=5s,apad,atrim=0:9[b];"}
    graph = "".join(source for label, source in speakers.items() if label in graph) + graph
    ffmpeg(PICTURE, "-i", voices[0], "-i", voices[1], f"-filter_complex {graph} {options}", path)
    return path


def spoil(path, codec=b"alac"):
    """Gives a track the name of a codec that nothing decodes."""
    head, mark, tail = path.read_bytes().rpartition(b"moov")
    path.write_bytes(head + mark + tail.replace(codec, b"apac"))
    return path


def said(client, library, path):
    return " ".join(
        c.text for c in client.stubs.retrieval.ListClips(ListClipsRequest(library=library, path=str(path))).clips
    )


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        ("[a]pan=stereo|c0=c0|c1=0.8*c0", [(0, 0)]),
        ("[a]pan=stereo|c0=c0|c1=-1*c0", [(0, 1)]),
        ("[a]pan=stereo|c1=c0", [(0, 2)]),
        (f"{NOISE},volume=20[n];[n][a]amerge", [(0, 2)]),
        ("[a]pan=5.1|c3=0.02*c0", [(0, 4)]),
        ("[a][b]amerge", [(0, 1), (0, 2)]),
        ("[a]anull;[b]volume=0.1", [(0, 0), (1, 0)]),
        # Each hears the other's speaker faintly.
        ("[a][b]amerge,pan=stereo|c0=c0+0.15*c1|c1=c1+0.15*c0", [(0, 1), (0, 2)]),
        # The camera's own microphone, and a clean one on the same speaker.
        (f"[a]asplit[x][y];{NOISE}[n];[x][n]amix;[y]anull", [(1, 0)]),
        (f"{NOISE};[a]anull;anullsrc=d=9", [(1, 0)]),
        ("sine=d=9,pan=stereo|c1=c0", [(0, 2)]),
        # With no speech: timecode beside the ambience, and an unused first track.
        (f"sine=d=9:r=22050[t];{NOISE},highpass=3000[n];[t][n]amerge", [(0, 2)]),
        (f"anullsrc=d=9;{NOISE}", [(1, 0)]),
    ],
)
def test_the_speech_is_found_on_its_tracks_and_channels(voices, tmp_path, graph, expected):
    signals = speech_signals(probe(camera(tmp_path / "a.mov", voices, graph)))
    assert sorted((signal.track, signal.channel) for signal in signals) == expected


def test_a_dub_is_not_mixed_with_the_original(voices, tmp_path):
    assert len(speech_signals(probe(camera(tmp_path / "a.mkv", voices, "[a]anull;[2]apad,atrim=0:9")))) == 1


def test_two_microphones_are_transcribed_and_heard_evenly_in_the_centre(client, library, voices, tmp_path):
    source = camera(tmp_path / "a.mov", voices, "[a]pan=stereo|c0=c0|c1=-1*c0;[b]pan=stereo|c1=0.1*c0")
    client.index(tmp_path, library)
    assert "morning" in said(client, library, source) and "oven" in said(client, library, source)
    [clip, *_] = client.search("fishing boats", library).results
    client.render(
        timeline(scene(source, 0, 9, microphones=clip.microphones, audio_track=clip.audio_track)),
        film := tmp_path / "out/film.mp4",
    )
    heard = stereo(film)
    first, second = heard[48000:144000], heard[6 * 48000 : 7 * 48000]
    assert np.abs(heard[:, 0] - heard[:, 1]).max() < 0.01 and 0.5 < first.std() / second.std() < 2


@pytest.mark.parametrize("codecs", ["-c:a:0 alac -c:a:1 aac", "-c:a:0 aac -c:a:1 alac", "-c:a alac"])
def test_a_track_that_cannot_be_decoded_costs_nothing_else(client, voices, tmp_path, codecs):
    source = spoil(camera(tmp_path / "a.mov", voices, "[a]asplit", codecs))
    client.render(timeline(scene(source, 0, 3)), film := tmp_path / "film.mp4")
    assert near(frames(film)[:, :, 140:180], (255, 0, 0)) and (sound(film).std() > 0.02) == ("aac" in codecs)
    assert [signal.track for signal in speech_signals(probe(source))] == [0, 1][codecs.startswith("-c:a:0 alac") :][
        : "aac" in codecs
    ]


def test_a_recorder_is_synced_by_its_waveform(voices, tmp_path):
    video = camera(tmp_path / "C0001.mp4", voices, f"[a][b]amix,aecho=0.5:0.3:40:0.4[x];{NOISE}[n];[x][n]amix", "")
    camera(tmp_path / "whole.wav", voices, "[a][b]amix")
    ffmpeg("-i", tmp_path / "whole.wav", "-af adelay=2370", early := tmp_path / "ZOOM0001.WAV")
    ffmpeg("-ss 0.8 -i", tmp_path / "whole.wav", late := tmp_path / "ZOOM0002.WAV")
    other = speech(tmp_path / "C0001.wav", "Nobody in this other room has ever seen the sea, or wants to.")
    found = recordings_of(probe(video), [early, late, other])
    assert [(s.media.path, s.offset) for s in found.in_sync] == [
        (early, pytest.approx(2.37, abs=0.011)),
        (late, pytest.approx(-0.8, abs=0.011)),
    ]
    assert not found.likely


def test_a_recorder_is_synced_by_timecode_if_the_camera_heard_nothing(voices, tmp_path):
    video = colour(tmp_path / "A001.mov", seconds=3, options="-timecode 10:00:02:00")
    for name, seconds in (("T01.wav", 36001), ("T02.wav", 39000)):
        ffmpeg("-i", voices[0], f"-ar 48000 -write_bext 1 -metadata time_reference={48000 * seconds}", tmp_path / name)
    [signal] = speech_signals(probe(video), *recordings_of(probe(video), sorted(tmp_path.glob("*.wav"))))
    assert (signal.media.path.name, signal.offset) == ("T01.wav", 1)


def test_a_recorders_file_joins_its_video_when_it_comes_and_moves_with_it(client, library, voices, tmp_path):
    (shoot := tmp_path / "shoot/video").mkdir(parents=True)
    with wave.open(str(voices[0])) as take:
        video = colour(shoot / "take3.mp4", seconds=take.getnframes() / take.getframerate())
    client.index(shoot.parent, library)
    (shoot.parent / "audio").mkdir()
    shutil.copy(voices[0], shoot.parent / "audio/take3_Tr1.wav")
    client.index(shoot.parent, library)
    assert "morning" in said(client, library, video) and client.index(shoot.parent, library).unchanged == 2
    look = RenderSettings(width=64, height=64, titles=False)
    plan = client.make(None, script="> early in the morning", library=library, settings=look, plan_only=True).timeline
    assert plan.scenes[0].sound.path == str(video)
    client.index(shoot.parent.rename(tmp_path / "moved"), library)
    client.render(plan, film := tmp_path / "film.mp4")
    assert sound(film).std() > 0.05
    Path(tmp_path / "moved/audio/take3_Tr1.wav").unlink()
    client.index(tmp_path / "moved", library)
    assert not said(client, library, tmp_path / "moved/video/take3.mp4")


def test_the_camera_stands_in_for_a_recorder_and_bans_hold_for_both(client, library, voices, tmp_path):
    video = camera(tmp_path / "C0001.mov", voices, "[a][b]amix")
    recorder = tmp_path / "ZOOM0001.WAV"
    # It was started long before the camera, and stopped in the second sentence.
    ffmpeg("-i", video, "-af atrim=0:6.2,adelay=6s", recorder)
    client.index(tmp_path, library)
    assert "morning" in said(client, library, video) and "oven" in said(client, library, video)
    [clip] = [clip for clip in client.search("fishing boats", library).results if clip.path == str(video)][:1]
    assert [microphone.path for microphone in clip.microphones] == ["ZOOM0001.WAV"]

    plan = timeline(scene(video, 0, 9, microphones=clip.microphones))
    recorder = recorder.rename(tmp_path / "best.wav")
    client.index(tmp_path, library)
    assert client.relink(plan).scenes[0].clip.microphones[0].path == "best.wav"
    for banned in (video, recorder):
        client.ban(banned, library)
        assert not any("morning" in clip.text for clip in client.search("fishing boats", library).results)
        client.unban(banned, library)


def test_sound_that_only_shares_a_name_or_the_hour_is_left_alone(voices, tmp_path):
    for day in ("day1", "day2"):
        (tmp_path / day).mkdir()
    video = colour(tmp_path / "day1/take1.mov", seconds=4, options="-timecode 01:00:00:00")
    ffmpeg(
        "-i",
        voices[0],
        f"-ar 48000 -write_bext 1 -metadata time_reference={48000 * 3600}",
        other := tmp_path / "day2/take1.wav",
    )
    assert recordings_of(probe(video), [other]) == ([], [])
