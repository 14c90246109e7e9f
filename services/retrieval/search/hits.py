"""A match by speech or by picture, scored so that the two can compete."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from plotreel.models.encoder import Floats
from plotreel.v1.timeline_pb2 import Clip, SourceFile

from ..library import Library, Source
from ..store.base import Point, Where

FINGERPRINT_BITS = 256
SHORTEST_SECONDS = 1.0


@cache
def _planes(size: int) -> Floats:
    return np.random.default_rng(0).standard_normal((FINGERPRINT_BITS, size), np.float32)


@dataclass
class Hit:
    source: Source
    point: Point
    start: float
    end: float
    # That it fits the sentence: 0 is an even chance.
    log_odds: float
    matched_by: str
    # What is said in it, and from when to when.
    text: str = ""
    speech: tuple[float, float] = (0, 0)
    # The shot that most of it lies in. Speech over a blank picture has none.
    shot: tuple[float, float] = (0, 0)
    # What the film that it is wanted for adds to its log odds.
    lean: float = 0
    picture: Floats | None = None

    def overlaps(self, other: Hit) -> bool:
        return self.source.source == other.source.source and self.start < other.end and other.start < self.end

    def complete(self, library: Library) -> None:
        """Looks up what is said in a picture match, or the main shot under a speech match."""
        during = Where([self.source.source], (self.start, self.end))
        if self.matched_by == "picture":
            shots, said = [self.point], list(library.store.scroll(library.clips, during))
            if said:
                self.text = " ".join(point.payload["text"] for point in said)
                self.speech = said[0].payload["start"], said[-1].payload["end"]
        else:
            shots = (
                list(library.store.scroll(library.shots, during))
                if self.source.kind == "video" and library.has_shots
                else []
            )
            self.speech = self.start, self.end
        spans = [(shot.payload["shot_start"], shot.payload["shot_end"]) for shot in shots]
        self.shot = max(spans, key=lambda span: min(span[1], self.end) - max(span[0], self.start), default=(0, 0))

    def main_picture(self, library: Library) -> Floats | None:
        """For a speech match, the vector of a sample from its middle."""
        if self.picture is not None or not self.shot[1]:
            return self.picture
        during = list(library.store.scroll(library.shots, Where([self.source.source], (self.start, self.end))))
        middle = library.store.get(library.shots, [shot.id for shot in during[len(during) // 2 :][:1]])
        return middle[0].vector if middle else None

    def avoid(self, bans: list[tuple[float, float]]) -> bool:
        """Keeps it and its shot out of banned spans, and says whether enough is left. Speech is never cut short."""
        for start, end in bans:
            if start < self.end and self.start < end:
                if self.matched_by == "speech":
                    return False
                keeps_head = start - self.start > self.end - end
                self.start, self.end = (self.start, start) if keeps_head else (end, self.end)
                if self.end - self.start < SHORTEST_SECONDS:
                    return False
            if self.shot[1] and end <= self.start:
                self.shot = max(self.shot[0], end), self.shot[1]
            elif self.shot[1]:
                self.shot = self.shot[0], min(self.shot[1], start)
        return True

    def fingerprint(self) -> bytes:
        """A sign for each of some random planes: vectors at a small angle share most of them."""
        assert self.point.vector is not None
        return np.packbits(_planes(len(self.point.vector)) @ self.point.vector > 0).tobytes()

    def clip(self, library: str) -> Clip:
        return Clip(
            path=self.source.path,
            start_seconds=self.start,
            end_seconds=self.end,
            text=self.text,
            score=round(1 / (1 + math.exp(-self.log_odds)), 4),
            title=self.source.name,
            credit=self.source.credit,
            date=self.source.date,
            matched_by=self.matched_by,
            shot_start_seconds=self.shot[0],
            shot_end_seconds=self.shot[1],
            speech_start_seconds=self.speech[0],
            speech_end_seconds=self.speech[1],
            audio_track=self.source.audio_track,
            microphones=self.source.clip().microphones,
            source=SourceFile(path=self.source.path, digest=self.source.digest, library=library),
        )
