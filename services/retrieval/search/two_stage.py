"""The thesis's retrieval (2.1.3): the best descriptions first, then the best clip in those videos."""

import math
from functools import lru_cache

import numpy as np

from plotreel.models.encoder import Encoder, Floats
from plotreel.v1.retrieval_pb2 import NAMES_GENDERS, SearchRequest

from ..library import Library, Source
from ..store.base import Point, Where
from .hits import Hit
from .names import to_genders

NO_DESCRIPTION = "A video with no description was matched by its title."
PASSED_OVER = "A video with no clip of the right length was passed over for the next best."
ANY_LENGTH = "No video has a clip of the right length, so any length was allowed."


@lru_cache(512)
def _embedded(embedder: Encoder, texts: tuple[str, ...], genders: bool) -> Floats:
    """Made when asked for, so that any library can be searched this way. Equal texts tie exactly."""
    distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    vectors = embedder.embed([to_genders(text) if genders else text for text in distinct])
    return vectors[[distinct[text] for text in texts]]


class TwoStageSearch:
    def __init__(self, library: Library, where: Where, request: SearchRequest) -> None:
        self.library, self.top_k, self.genders = library, request.top_k, request.names == NAMES_GENDERS
        self.lengths = request.min_seconds, request.max_seconds or math.inf
        self.videos = [source for source in library.sources(where=where) if source.clip_count]
        self.descriptions = self._embed([video.description or video.name for video in self.videos])

    def _embed(self, texts: list[str]) -> Floats:
        return _embedded(self.library.embedder, tuple(texts), self.genders)

    def _clips(self, video: Source, shortest: float, longest: float) -> list[Point]:
        clips = self.library.store.scroll(self.library.clips, Where([video.source]))
        return [clip for clip in clips if shortest <= clip.payload["end"] - clip.payload["start"] <= longest]

    def hits(self, sentence: Floats) -> tuple[list[Hit], list[str]]:
        """Also says where it had to depart from the thesis, which does not say what to do there."""
        # Videos come in order of id, so a stable sort breaks ties by it. Summing row by row keeps ties exact.
        ranked = [self.videos[at] for at in np.argsort(-(self.descriptions * sentence).sum(1), kind="stable")]
        chosen: list[tuple[Source, list[Point]]] = []
        departures = []
        for video in ranked:
            if clips := self._clips(video, *self.lengths):
                chosen.append((video, clips))
            else:
                departures = [PASSED_OVER]
            if len(chosen) == self.top_k:
                break
        if ranked and not chosen:
            chosen, departures = (
                [(video, self._clips(video, 0, math.inf)) for video in ranked[: self.top_k]],
                [ANY_LENGTH],
            )
        hits = []
        for video, clips in chosen:
            for clip, vector in zip(clips, self._embed([clip.payload["text"] for clip in clips]), strict=True):
                # The score that users see is the cosine itself.
                cosine = min(max(float(vector @ sentence), 0), 1 - 1e-6) + 1e-9
                point, said = Point(clip.id, clip.payload, vector), clip.payload
                hits.append(
                    Hit(
                        video,
                        point,
                        said["start"],
                        said["end"],
                        math.log(cosine / (1 - cosine)),
                        "speech",
                        said["text"],
                    )
                )
        if any(not video.description for video, _ in chosen):
            departures.append(NO_DESCRIPTION)
        return hits, departures
