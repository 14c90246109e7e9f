"""Mixing the soundtrack. Everything passes through files a block at a time, so memory is flat."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from plotreel.errors import BadInput
from plotreel.media import decoding
from plotreel.media.decoding import Stream
from plotreel.media.signals import mixed
from plotreel.runtime import tasks
from plotreel.storage import cache
from plotreel.storage.places import place, stamp
from plotreel.timeline.sources import naming

from .layout import Layout
from .sound_parts import MUSIC, NARRATION, ORIGINAL, Part, fade, parts_of
from .workspace import Workspace

Samples = NDArray[np.floating[Any]]

RATE = 48_000
BLOCK = 10 * RATE
RAW = {"format": "f32le", "ar": RATE, "ch_layout": "stereo"}
LOUDNESS_LUFS, CEILING = -16.0, 0.79
# Each part is brought to this level, in dB, and then set against the others.
EVEN_LEVEL = -23.0


@dataclass
class Stem:
    """Decoded sound, in a raw file."""

    path: Path

    @classmethod
    def of(cls, part: Part, workspace: Workspace) -> Stem:
        """A shot whose own sound cannot be decoded is silent."""
        path, about = workspace.scratch() / "stem.raw", part.signals[0].media.path
        sound = mixed(part.signals, RATE, part.first).filter("atrim", end_sample=round(part.seconds * RATE))
        with naming(part.scene) if part.scene else nullcontext():
            try:
                decoding.run(sound.output(f"file:{path}", **RAW), decoding.deadline_for(part.seconds), about)
            except BadInput:
                if part.role != ORIGINAL:
                    raise
                tasks.notify(f"Scene {part.scene}: the sound of {about.name} cannot be decoded, and is left out.")
                path.write_bytes(b"")
        return cls(path)

    @property
    def seconds(self) -> float:
        return self.path.stat().st_size / 8 / RATE

    def blocks(self) -> Iterator[Samples]:
        with self.path.open("rb") as file:
            while len(block := np.fromfile(file, np.float32, 2 * BLOCK)):
                yield np.nan_to_num(block).reshape(-1, 2)

    def evening_gain(self, most: float) -> float:
        """Decibels that bring its sounding parts to the even level."""
        window = RATE // 10
        tenths = [np.square(b[: len(b) // window * window]).reshape(-1, 2 * window).mean(1) for b in self.blocks()]
        power = np.concatenate([np.zeros(1), *tenths])
        loud = power[power >= power.mean() / 10].mean()
        return min(EVEN_LEVEL - 10 * math.log10(loud + 1e-12), most)


class Mix:
    def __init__(self, seconds: float, workspace: Workspace, start: float = 0) -> None:
        """Of that many seconds of the film, from `start`."""
        self.path, self.samples = workspace.scratch() / "mix.raw", round(seconds * RATE)
        self._first = round(start * RATE)
        with self.path.open("wb") as file:
            file.truncate(8 * self.samples)

    def add(self, stem: Stem, part: Part, decibels: float, skipped: float = 0) -> None:
        """The stem may start `skipped` seconds into its part."""
        at, level = round((part.at + skipped) * RATE), 10 ** ((decibels + part.level) / 20)
        # A source may run out early.
        is_whole = at + stem.seconds * RATE < self._first + self.samples
        edges = fade(part.at, part.at + (skipped + stem.seconds if is_whole else part.seconds), part.edge, part.edge)
        with self.path.open("r+b") as file:
            for block in stem.blocks():
                tasks.check()
                file.seek(8 * (at - self._first))
                bed = np.frombuffer(file.read(8 * len(block)), np.float32).reshape(-1, 2)
                times = (at + np.arange(len(bed))) / RATE
                gain = level * np.interp(times, *edges) * np.interp(times, *part.envelope)
                file.seek(8 * (at - self._first))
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


def stems_of(parts: Sequence[Part], workspace: Workspace) -> Iterator[tuple[Part, Stem]]:
    """Each stem lasts until the next is taken. Music that starts again is decoded once."""
    for _, same in groupby(parts, lambda part: (part.signals, part.first, part.seconds)):
        repeats = list(same)
        stem = Stem.of(repeats[0], workspace)
        yield from ((part, stem) for part in repeats)
        stem.path.unlink()


def identity_of(part: Part) -> object:
    """A narrator's line is in another folder each time, and is named by its words."""
    files = [s.media.path.name if part.role == NARRATION else stamp(s.media.path) for s in part.signals]
    return files, [signal[1:] for signal in part.signals], part._replace(signals=[], scene=0)


def soundtrack(layout: Layout, workspace: Workspace) -> Path:
    parts, seconds = parts_of(layout), layout.seconds(layout.frames)

    def make(target: Path) -> None:
        mix = Mix(seconds, workspace)
        for part, stem in stems_of(parts, workspace):
            mix.add(stem, part, stem.evening_gain(part.most_gain))
        mix.master(target)

    # With the sources whose sound is on a recorder.
    heard = {part.scene for part in parts}
    sources = [s.media.path for part in parts if part.role not in (NARRATION, MUSIC) for s in part.signals]
    sources += [place(sound.clip.path) for sound in layout.sounds]
    sources += [s.media.path for s in layout.segments if s.media and s.scene in heard and s.clip and s.clip.microphones]
    return workspace.cached(cache.name_for((seconds, list(map(identity_of, parts))), sources, ".m4a"), make)
