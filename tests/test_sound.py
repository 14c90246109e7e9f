import re
import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
from helpers import colour, ffmpeg, scene, slideshow, sound, speech, timeline
from plotreel.services.orchestrator.soundtrack.music import by_mood, tracks_in
from plotreel.services.retrieval.index.speech import transcribe

from plotreel.media.probing import probe
from plotreel.media.signals import as_recorded
from plotreel.v1.render_pb2 import ConformRequest
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

LINES = [
    "The old captain walks down to the water every morning.",
    "A storm is coming, and the small boats hurry home.",
    "His daughter waits by the window with a lamp in her hand.",
    "At last the sun rises over the quiet village.",
]


def loudness(film):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", film, "-af", "ebur128=peak=true", "-f", "null", "-"]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    return [float(re.findall(rf"{name}: +(-?[\d.]+)", log)[-1]) for name in ("I", "Peak")]


def decibels(samples, low, high):
    spectrum, hertz = np.abs(np.fft.rfft(samples)) ** 2, np.fft.rfftfreq(len(samples), 1 / 48000)
    return 10 * np.log10(spectrum[(low < hertz) & (hertz < high)].sum() / len(samples) ** 2)


def conformed(client, plan, trim=False):
    return client.stubs.render.Conform(ConformRequest(timeline=plan, trim=trim)).timeline.scenes


def seconds(clip):
    return clip.end_seconds - clip.start_seconds


@pytest.mark.parametrize("real", [False, True])
def test_narration_is_understood_over_music_at_the_right_loudness(client, tmp_path, request, real):
    if real:
        music = request.getfixturevalue("data") / "music/energetic_electronic_2.opus"
    else:
        ffmpeg("-f lavfi -i anoisesrc=color=pink:duration=5:seed=1", music := tmp_path / "music.flac")
    source = colour(tmp_path / "a.mp4", seconds=30)
    plan = timeline(
        *(scene(source, 7 * n, 7 * n + 1, line) for n, line in enumerate(LINES)), audio="narration", music=str(music)
    )
    client.render(plan, film := tmp_path / "film.mp4")
    integrated, peak = loudness(film)
    assert integrated == pytest.approx(-16, abs=0.5) and peak < -0.5
    heard = re.findall(
        r"\w+", " ".join(cue.lines[0] for cue in transcribe(as_recorded(probe(film)), probe(film))).lower()
    )
    said = re.findall(r"\w+", " ".join(LINES).lower())
    assert sum(word in heard for word in said) >= 0.9 * len(said)


def test_each_level_moves_its_own_part_and_music_ducks_loops_and_fades(client, tmp_path):
    source = colour(tmp_path / "a.mp4", seconds=12, options="-f lavfi -i sine=15000:duration=12")
    ffmpeg("-f lavfi -i sine=13000:duration=5", music := tmp_path / "music.wav")

    def mix(**levels):
        client.render(
            timeline(scene(source, 0, 12, LINES[0]), audio="both", music=str(music), **levels), tmp_path / "film.mp4"
        )
        return sound(tmp_path / "film.mp4")

    def parts(samples):
        return np.array([decibels(samples, *band) for band in ((80, 8000), (14900, 15100), (12900, 13100))])

    usual = mix()
    for at, level in enumerate(("narration_level", "original_level", "music_level")):
        change = parts(mix(**{level: -6})) - parts(usual)
        assert change[at] < -1 and change[at] - np.delete(change, at) == pytest.approx(-6, abs=0.7)
    under, looped, end = (
        decibels(usual[int(48000 * a) : int(48000 * b)], 12900, 13100) for a, b in ((1.2, 2.5), (6, 7.5), (11.8, 12))
    )
    assert looped - under == pytest.approx(11, abs=1.5) and end < looped - 20


def test_cuts_do_not_click(client, tmp_path):
    source = colour(tmp_path / "a.mkv", options="-f lavfi -i sine=53:duration=3 -c:a pcm_s16le")
    client.render(timeline(*(scene(source, 0.28 * n, 0.28 * n + 0.48) for n in range(8))), tmp_path / "film.mp4")
    samples = sound(tmp_path / "film.mp4")
    assert np.abs(np.diff(samples)).max() < 0.03 * np.abs(samples).max()


def test_a_short_clip_grows_in_its_shot_then_is_followed_and_never_frozen(client, tmp_path):
    source, other = colour(tmp_path / "a.mp4", seconds=20), colour(tmp_path / "b.mp4", "blue", seconds=9)
    roomy = scene(source, 5, 6, LINES[0], shot_start_seconds=2, shot_end_seconds=7)
    cramped = scene(source, 10, 11, LINES[1], shot_start_seconds=10, shot_end_seconds=11.6, score=0.9)
    cramped.alternatives.append(Clip(path=str(other), start_seconds=1, end_seconds=8, score=0.8))
    alone = scene(colour(tmp_path / "c.mp4", seconds=1), 0, 1, LINES[2])
    first, second, third = scenes = conformed(client, timeline(roomy, cramped, alone, audio="narration"))
    assert 2 < first.clip.start_seconds < 5 and first.clip.end_seconds == 7 and not first.extra_clips
    assert second.clip.end_seconds <= 11.6 and [clip.path for clip in second.extra_clips] == [str(other)]
    assert seconds(third.clip) == 1 and third.card_seconds > 1
    assert conformed(client, timeline(*scenes, audio="narration")) == scenes


def test_scenes_last_as_long_as_their_lines_or_share_out_a_target_length(client, tmp_path):
    source = colour(tmp_path / "a.mp4", seconds=60)
    scenes = scene(source, 0, 20, "It rains."), scene(source, 30, 50, f"{LINES[0]} {LINES[1]}")
    short, long = conformed(client, timeline(*scenes, audio="narration", titles=False), trim=True)
    assert seconds(short.clip) == pytest.approx(2.5, abs=0.04) and 5 < seconds(long.clip) < 10
    stretched = conformed(client, timeline(*scenes, audio="narration", titles=False, length_seconds=30), trim=True)
    assert sum(seconds(s.clip) for s in stretched) == pytest.approx(30, abs=0.1)


def test_with_the_original_sound_cuts_fall_between_words_and_captions_are_the_speech(client, tmp_path):
    voice = speech(tmp_path / "v.wav", "Good morning to all of you.")
    ffmpeg(
        "-i",
        slideshow(tmp_path / "p.mp4", ("brick.png", 6)),
        "-stream_loop 2 -i",
        voice,
        "-t 6",
        source := tmp_path / "a.mp4",
    )
    samples = sound(source)
    loud = np.flatnonzero(np.abs(samples[:192000]) > 0.05) / 48000
    start, end = loud[0] + 0.2, loud[np.argmax(np.diff(loud, append=99) > 0.5)] - 0.15
    plan = timeline(
        scene(source, start, end, "A greeting.", speech_start_seconds=start, speech_end_seconds=end),
        titles=False,
        audio="original",
    )
    plan.scenes[0].clip.text = "Morning all."
    [cut] = conformed(client, plan, trim=True)
    for at in (cut.clip.start_seconds, cut.clip.end_seconds):
        assert np.abs(samples[int(48000 * at) - 500 : int(48000 * at) + 500]).max() < 0.03, (at, start, end)
    client.render(timeline(cut, audio="original"), tmp_path / "film.mp4")
    assert "Morning all." in (tmp_path / "film.srt").read_text()


@pytest.mark.parametrize(
    ("genre", "story", "mood"),
    [
        ("romance", "They kiss.", "tender"),
        ("action", "Cars race.", "energetic"),
        ("", "Mist lies on the lake at dawn.", "calm"),
    ],
)
def test_music_is_chosen_by_mood(client, sample, tmp_path, genre, story, mood):
    for name in ("calm_1.mp3", "Energetic rock.MP3", "tender-2.opus", "cover.jpg", "._calm.mp3"):
        (tmp_path / name).touch()
    chosen = by_mood(
        tracks_in(str(tmp_path)), Timeline(genre=genre, scenes=[Scene(text=story)], library="sample"), client.stubs
    )
    assert chosen.name.lower().startswith(mood)
