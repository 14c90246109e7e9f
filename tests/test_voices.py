"""Sound bites and voice-overs, heard by the real models."""

import wave
from pathlib import Path

import numpy as np
import pytest
from helpers import PICTURES, ffmpeg, frames, record, slideshow, sound, srt
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.retrieval.listening.forced_alignment import Columns, align

from plotreel import PlotreelError
from plotreel.media.probing import probe
from plotreel.media.signals import as_recorded, samples
from plotreel.timeline.clips import clips_of, seconds_of
from plotreel.v1.edits_pb2 import Edit, Swap, Trim
from plotreel.v1.timeline_pb2 import RenderSettings

CALL = "We left the harbour at midnight, and the storm tore our nets to pieces. Nobody on board was hurt."
TALK = "I have worked on this farm for forty years, and in all that time my best friend has been an old man who lives next door."
NARRATION = (
    "A rocket stands on its launch pad. The cat has a long rest in the sun. Then somebody brings a cup of coffee."
)
SMALL = {"width": 320, "height": 180, "titles": False}


def lag_of(part, whole):
    """Where one sound is in another, and how like it is there."""
    at = np.argmax(
        np.fft.irfft(np.fft.rfft(whole, 2 * len(whole)) * np.fft.rfft(part, 2 * len(whole)).conj())[: len(whole)]
    )
    there = whole[at : at + len(part)]
    return at / 8000, np.corrcoef(part[: len(there)], there)[0, 1]


@pytest.fixture(scope="module")
def archive(client, tmp_path_factory):
    folder, work = tmp_path_factory.mktemp("voices"), tmp_path_factory.mktemp("work")
    for name in ("rocket.jpg", "chelsea.png", "coffee.png"):
        (folder / name).write_bytes((PICTURES / name).read_bytes())
    times = record(folder / "call.wav", CALL) | record(work / "talk.wav", TALK)
    ffmpeg(
        "-i",
        slideshow(work / "face.mp4", ("astronaut.png", 10)),
        "-i",
        work / "talk.wav",
        "-c:v copy",
        folder / "talk.mp4",
    )
    srt(folder / "talk.srt", TALK, seconds=9)
    record(folder / "mine.wav", NARRATION)
    ffmpeg(
        "-i",
        folder / "mine.wav",
        "-f lavfi -i",
        "aevalsrc=exp(-20*mod(t\\,0.5))*(2*random(0)-1):d=15",
        "-filter_complex amix=2",
        folder / "song.flac",
    )
    (folder / "told.csv").write_text("file,speaker,credit\ntalk.mp4,Mary Hale,Wick Films\n")
    client.index(folder, "voices", metadata=folder / "told.csv")
    yield folder, times
    client.remove_library("voices")


def make(client, output, look=SMALL, **story):
    return client.make(output, library="voices", settings=RenderSettings(**look), **story).timeline


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 2), min_size=1, max_size=4), st.integers(0, 3)), min_size=1, max_size=5)
)
def test_words_are_aligned_with_the_frames_that_spell_them(spoken):
    heard, spans = [3], []
    for word, pause in spoken:
        spans.append((len(heard), len(heard) + 2 * len(word) - 1))
        heard += [label for letter in word for label in (letter, 3)] + [3] * pause
    odds = np.where(np.eye(4, dtype=bool)[heard], 0, -9).astype("f")
    assert align([word for word, _ in spoken], odds, Columns(3, 3, 3)) == (spans, 0)
    assert align([word for word, _ in spoken] * 9, odds, Columns(3, 3, 3)) is None


def test_a_quote_is_played_from_its_first_word_to_its_last(client, archive, tmp_path):
    folder, times = archive
    script = 'A cat looks on.\n\nSOT: "the storm tore our nets"\n\n> Nobody on the boat was hurt.\n\n> We never left the harbour at midnight'
    _, bite, misremembered, absent = make(client, film := tmp_path / "film.mp4", script=script).scenes
    assert bite.sound.path == str(folder / "call.wav") and bite.clip.path != bite.sound.path
    assert (
        abs(bite.sound.start_seconds - times["the"][0]) < 0.1 and abs(bite.sound.end_seconds - times["nets"][1]) < 0.15
    )
    said = sound(folder / "call.wav", 8000)[
        round(8000 * bite.sound.start_seconds) : round(8000 * bite.sound.end_seconds)
    ]
    at, likeness = lag_of(said, sound(film, 8000))
    assert abs(at - bite.film_seconds - bite.sound_offset_seconds) < 0.01 and likeness > 0.9
    assert misremembered.text == "Nobody on board was hurt."
    assert absent.weak and not absent.HasField("sound") and not clips_of(absent)
    assert np.abs(sound(film, 8000)[round(8000 * absent.film_seconds) + 800 :]).max() < 0.01
    captions = film.with_suffix(".srt").read_text()
    assert "on board" in captions and "boat" not in captions and "never" not in captions


def test_a_long_bite_opens_on_its_speaker_in_sync_and_is_then_covered(client, archive, tmp_path):
    timeline = make(
        client, film := tmp_path / "film.mp4", script=f"A rocket stands ready.\n\n[A tabby cat]\n\n> {TALK}"
    )
    bite = timeline.scenes[1]
    assert [Path(clip.path).name for clip in clips_of(bite)] == ["talk.mp4", "chelsea.png"]
    assert (bite.speaker, bite.sound.credit) == ("Mary Hale", "Wick Films") and bite.sound_offset_seconds < -0.3
    at, likeness = lag_of(sound(archive[0] / "talk.mp4", 8000)[8000:40000], sound(film, 8000))
    assert abs(at - (bite.film_seconds + 1 - bite.clip.start_seconds)) < 0.02 and likeness > 0.9
    assert make(client, film, script=f"A rocket stands ready.\n\n[A tabby cat]\n\n> {TALK}", plan_only=True) == timeline
    client.export(timeline, tmp_path / "film.fcpxml")
    assert 'srcEnable="audio"' in (tmp_path / "film.fcpxml").read_text()


def test_the_captions_of_a_trimmed_bite_have_just_the_words_that_are_heard(client, archive, tmp_path):
    start, end = archive[1]["farm"][0] - 0.02, archive[1]["years,"][1] + 0.02
    trim = Edit(scene=1, trim=Trim(start_seconds=start, end_seconds=end))
    for story, look in (("> I have worked on this farm for forty years", {}), (TALK, {"audio": "original"})):
        timeline = make(client, None, SMALL | look, script=story, plan_only=True)
        del timeline.scenes[0].extra_clips[:]
        client.render(client.edit(timeline, trim), tmp_path / "film.mp4")
        assert (tmp_path / "film.srt").read_text().split("\n")[2].strip(",") == "farm for forty years"


def test_music_the_voice_over_and_what_is_banned_give_no_bites(client, archive):
    folder, quoting = archive[0], {"script": "> Then somebody brings a cup of coffee.", "plan_only": True}
    assert make(client, None, **quoting).scenes[0].sound.path == str(folder / "mine.wav")
    assert not any(
        s.quote and s.sound.path for s in make(client, None, voiceover=folder / "mine.wav", **quoting).scenes
    )
    client.ban(folder / "mine.wav", "voices")
    [scene] = make(client, None, **quoting).scenes
    client.unban(folder / "mine.wav", "voices")
    assert scene.weak and not scene.sound.path


def test_a_voice_over_plays_whole_and_wins_over_its_script(client, archive, tmp_path):
    times = record(tmp_path / "take.wav", NARRATION)
    ffmpeg("-i", tmp_path / "take.wav", "-q:a 6", recording := tmp_path / "take.mp3")
    script = "A rocket stands on its launch-pad. It is very tall indeed.\n\n[A tabby cat]\n\nThe cat has a short rest in the sun."
    notices, look = [], SMALL | {"width": 640, "height": 360, "captions": "words", "fps": "30000/1001"}
    client.on_progress, usual = lambda progress: notices.append(progress.notice), client.on_progress
    timeline = make(client, film := tmp_path / "film.mp4", look, voiceover=recording, script=script)
    client.on_progress = usual
    assert " ".join(scene.text for scene in timeline.scenes).lower() == NARRATION.replace(" pad", "-pad").lower()
    assert [Path(scene.clip.path).stem for scene in timeline.scenes] == ["rocket", "chelsea", "coffee"]
    assert all(any(words in notice for notice in notices) for words in ("leaves out", "short rest", "adds"))
    assert times["pad."][1] - 0.1 < timeline.scenes[1].film_seconds < times["The"][0]
    at, likeness = lag_of(sound(recording, 8000), sound(film, 8000))
    with wave.open(str(tmp_path / "take.wav")) as take:
        assert abs(sum(map(seconds_of, timeline.scenes)) - take.getnframes() / take.getframerate()) < 0.1
    assert at < 0.03 and likeness > 0.95
    # Between the lamps in the picture, which are yellow too.
    foot = frames(film)[:, 300:335, 225:310].astype(int)
    marked = ((foot[..., 0] > 220) & (foot[..., 1] > 180) & (foot[..., 2] < 110)).sum((1, 2))
    assert marked[round(30 * times["rocket"].mean())] > marked[0] + 20


def test_a_swapped_shot_fits_another_take_and_a_renamed_one_is_followed(client, archive, tmp_path):
    record(tmp_path / "slow.wav", NARRATION)
    ffmpeg("-i", tmp_path / "slow.wav", "-af atempo=1.2", fast := tmp_path / "fast.wav")
    first = make(client, None, voiceover=tmp_path / "slow.wav", script=NARRATION, plan_only=True)
    swapped = client.edit(first, Edit(scene=1, swap=Swap(search="a woman astronaut")))
    again = make(client, None, voiceover=fast, script=NARRATION, earlier=swapped, plan_only=True)
    assert again.scenes[0].clip.path == swapped.scenes[0].clip.path != first.scenes[0].clip.path
    assert all(abs(scene.film_seconds - scene.sound.start_seconds) < 0.03 for scene in again.scenes)
    renamed = fast.rename(tmp_path / "best.wav")
    assert make(client, None, voiceover=renamed, script=NARRATION, earlier=again, plan_only=True).scenes[
        0
    ].sound.path == str(renamed)


def test_a_late_part_of_a_variable_rate_mp3_is_found_exactly(tmp_path):
    ffmpeg(
        "-f lavfi -i",
        "aevalsrc=random(0)*(lt(t\\,30)+gt(t\\,80)):d=90:s=16000",
        "-q:a 5 -write_xing 0",
        tmp_path / "a.mp3",
    )
    media = probe(tmp_path / "a.mp3")
    onset = np.argmax(np.abs(samples(as_recorded(media), 8000, 75, 10)) > 0.2) / 8000
    assert abs(media.duration - 90) < 0.2 and abs(onset - 5) < 0.1


def test_a_recording_with_no_speech_is_refused(client, archive, tmp_path):
    ffmpeg("-f lavfi -i anullsrc=d=2", tmp_path / "quiet.wav")
    with pytest.raises(PlotreelError, match="No speech can be heard"):
        make(client, None, voiceover=tmp_path / "quiet.wav", plan_only=True)
