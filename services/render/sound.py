"""Mixing the soundtrack. Everything passes through files a block at a time, so memory is flat."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from plotreel.media import decoding
from plotreel.media.decoding import Stream
from plotreel.runtime import tasks
from plotreel.storage import cache
from plotreel.storage.places import Place, place, stamp
from plotreel.timeline.sources import media_of, naming

from .layout import Layout, Sound
from .workspace import Workspace

Samples = NDArray[np.floating[Any]]

RATE = 48_000
BLOCK = 10 * RATE
RAW = {"format": "f32le", "ar": RATE, "ch_layout": "stereo"}
LOUDNESS_LUFS, CEILING = -16.0, 0.79
# Each part is brought to this level, in dB, and then set against the others.
EVEN_LEVEL, MOST_GAIN, MOST_SPEECH_GAIN = -23.0, 15.0, 40.0
MUSIC_UNDER, MUSIC_DUCKS, ORIGINAL_UNDER, ORIGINAL_DUCKS = -6.0, -11.0, -3.0, -11.0
DUCK_SECONDS = 0.3
# Long enough to leave no click at a cut, and too short to hear.
EDGE_SECONDS = 0.012
MUSIC_IN_SECONDS, MUSIC_OUT_SECONDS, MUSIC_SEAM_SECONDS = 0.8, 2.5, 1.0


@dataclass
class Stem:
    """Decoded sound, in a raw file."""

    path: Path

    @classmethod
    def decode(cls, sound: Stream, seconds: float, about: Place, workspace: Workspace) -> Stem:
        path = workspace.scratch() / "stem.raw"
        output = sound.filter("atrim", end_sample=round(seconds * RATE)).output(f"file:{path}", **RAW)
        decoding.run(output, decoding.deadline_for(seconds), about)
        return cls(path)

    @classmethod
    def of_file(cls, path: Place, seconds: float, workspace: Workspace) -> Stem:
        return cls.decode(
            decoding.source(path)["a:0"].filter("aresample", RATE).filter("asetpts", "N/SR/TB"),
            seconds,
            path,
            workspace,
        )

    @property
    def seconds(self) -> float:
        return self.path.stat().st_size / 8 / RATE

    def blocks(self) -> Iterator[Samples]:
        with self.path.open("rb") as file:
            while len(block := np.fromfile(file, np.float32, 2 * BLOCK)):
                yield np.nan_to_num(block).reshape(-1, 2)

    def evening_gain(self, most: float = MOST_GAIN) -> float:
        """Decibels that bring its sounding parts to the even level. Room tone is not made to roar."""
        window = RATE // 10
        tenths = [np.square(b[: len(b) // window * window]).reshape(-1, 2 * window).mean(1) for b in self.blocks()]
        power = np.concatenate([np.zeros(1), *tenths])
        loud = power[power >= power.mean() / 10].mean()
        return min(EVEN_LEVEL - 10 * math.log10(loud + 1e-12), most)


def _ramp(times: Samples, start: float, end: float, rise: float, fall: float) -> Samples:
    gain: Samples = np.clip(np.minimum((times - start) / rise, (end - times) / fall), 0, 1)
    return gain


def _ducking(spans: Sequence[tuple[float, float]], decibels: float) -> Callable[[Samples], Samples]:
    """A gain that dips under speech, and stays down through pauses too short to rise in."""
    corners: list[float] = []
    for start, end in sorted(spans):
        if corners and start - corners[-2] < 4 * DUCK_SECONDS:
            corners[-2:] = end, end + 2 * DUCK_SECONDS
        else:
            corners += [start - DUCK_SECONDS, start, end, end + 2 * DUCK_SECONDS]
    low = 10 ** (decibels / 20)
    at, gains = np.array(corners or [0.0]), np.array([1, low, low, 1] * (len(corners) // 4) or [1.0])
    return lambda times: np.interp(times, at, gains)


class Mix:
    def __init__(self, seconds: float, workspace: Workspace) -> None:
        self.path, self.samples = workspace.scratch() / "mix.raw", round(seconds * RATE)
        with self.path.open("wb") as file:
            file.truncate(8 * self.samples)

    def add(
        self,
        stem: Stem,
        start: float,
        decibels: float,
        edge: float = EDGE_SECONDS,
        shape: Callable[[Samples], Samples] = np.ones_like,
    ) -> None:
        at, end = round(start * RATE), start + stem.seconds
        with self.path.open("r+b") as file:
            for block in stem.blocks():
                tasks.check()
                file.seek(8 * at)
                bed = np.frombuffer(file.read(8 * len(block)), np.float32).reshape(-1, 2)
                times = (at + np.arange(len(bed))) / RATE
                gain = 10 ** (decibels / 20) * _ramp(times, start, end, edge, edge) * shape(times)
                file.seek(8 * at)
                file.write((bed + block[: len(bed)] * gain[:, None].astype(np.float32)).tobytes())
                at += len(block)

    def master(self, target: Path) -> None:
        """Measures the mix, then sets its loudness, limits its peaks and encodes it in one pass."""
        deadline = decoding.deadline_for(self.samples / RATE)

        def raised(decibels: float) -> Stream:
            louder = ffmpeg.input(f"file:{self.path}", **RAW).filter("volume", f"{decibels:.2f}dB")
            return louder.filter("alimiter", limit=CEILING, level=0, latency=1)

        gain = 0.0
        # The limiter takes back a little of the first gain.
        for _ in range(2):
            meter = raised(gain).filter("ebur128", metadata=1).filter("ametadata", "print", "lavfi.r128.I", file="-")
            readings = decoding.run(meter.output("-", format="null"), deadline).split(b"lavfi.r128.I=")
            if len(readings) < 2 or (loudness := float(readings[-1].split()[0])) < -60:
                break
            gain += LOUDNESS_LUFS - loudness
        decoding.run(
            raised(gain).output(f"file:{target}", acodec="aac", aac_coder="fast", audio_bitrate="192k"),
            deadline,
        )


def soundtrack(layout: Layout, workspace: Workspace) -> Path:
    look, seconds = layout.look, layout.seconds(layout.frames)
    heard = [p for p in layout.segments if p.media and p.media.audio_tracks and look.audio != "narration"]
    heard = [segment for segment in heard if not segment.is_speaker]
    narrated = [(start, start + line.seconds) for start, line in layout.narration]
    narrated += [(sound.at, sound.end) for sound in layout.sounds]
    talking = [(layout.seconds(p.at), layout.seconds(p.at + p.frames)) for p in heard if p.clip and p.clip.text]

    def make(target: Path) -> None:
        mix = Mix(seconds, workspace)
        for start, line in layout.narration:
            stem = Stem.of_file(line.path, line.seconds, workspace)
            mix.add(stem, start, stem.evening_gain() + look.narration_level)
            stem.path.unlink()
        for sound in layout.sounds:
            with naming(sound.scene):
                _add_sound(mix, sound, look.original_level if sound.is_bite else look.narration_level, workspace)
        ducking = _ducking(narrated, ORIGINAL_DUCKS)
        for segment in heard:
            assert segment.media and segment.clip
            with naming(segment.scene):
                own = decoding.sound(segment.media, segment.clip.audio_track, RATE, layout.seconds(segment.first))
                stem = Stem.decode(own, layout.seconds(segment.frames), segment.media.path, workspace)
            level = stem.evening_gain() + look.original_level + (ORIGINAL_UNDER if narrated else 0)
            mix.add(stem, layout.seconds(segment.at), level, shape=ducking)
            stem.path.unlink()
        if look.music:
            _add_music(mix, place(look.music), look.music_level, _ducking(narrated + talking, MUSIC_DUCKS), workspace)
        mix.master(target)

    recipe = (
        seconds,
        [(start, line.path.name) for start, line in layout.narration],
        [(s.at, s.is_bite, stamp(place(s.clip.path)), s.clip.SerializeToString()) for s in layout.sounds],
        [(p.at, p.first, p.frames, stamp(place(p.clip.path)), p.clip.audio_track) for p in heard if p.clip],
        (
            look.fps,
            look.music and stamp(place(look.music)),
            talking,
            look.narration_level,
            look.original_level,
            look.music_level,
        ),
    )
    sources = [segment.media.path for segment in heard if segment.media] + [place(s.clip.path) for s in layout.sounds]
    return workspace.cached(cache.name_for(recipe, sources, ".m4a"), make)


def _add_sound(mix: Mix, sound: Sound, level: float, workspace: Workspace) -> None:
    clip, media = sound.clip, media_of(sound.clip)
    decoded = decoding.sound(media, clip.audio_track, RATE, clip.start_seconds)
    stem = Stem.decode(decoded, clip.end_seconds - clip.start_seconds, media.path, workspace)
    mix.add(stem, sound.at, stem.evening_gain(MOST_SPEECH_GAIN) + level)
    stem.path.unlink()


def _add_music(
    mix: Mix, path: Place, level: float, ducking: Callable[[Samples], Samples], workspace: Workspace
) -> None:
    seconds = mix.samples / RATE
    stem = Stem.of_file(path, seconds + 2 * MUSIC_SEAM_SECONDS, workspace)
    level += stem.evening_gain() + MUSIC_UNDER
    seam = min(MUSIC_SEAM_SECONDS, stem.seconds / 4)
    for start in np.arange(0, seconds, stem.seconds - seam):
        mix.add(
            stem,
            start,
            level,
            seam,
            lambda t: ducking(t) * _ramp(t, 0, seconds, MUSIC_IN_SECONDS, MUSIC_OUT_SECONDS),
        )
