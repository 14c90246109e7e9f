"""Searching speech and descriptions in other languages than English, which is all that the usual models know.

A library is not indexed again for this. A multilingual model embeds a sample of it, and a linear map fitted on that
sample carries a query into the library's own vectors. The same model then reads the best clips, as the reranker would.
"""

import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from plotreel.models.encoder import Floats, encoder, unit
from plotreel.runtime.settings import settings
from plotreel.text.language import language_of

from ..library import MANIFEST_ID, Library, Source
from ..store import open_store

SAMPLE, RIDGE = 1500, 0.3
CLIPS_TO_TELL_LANGUAGE = 100
# Turns a cosine into the reranker's scale, with enough to make up for words that two languages do not share.
UNRELATED, SCALE = 0.35, 20.0


@lru_cache(64)
def _language_spoken(clips: str, count: int) -> str:
    said = islice(open_store().scroll(clips), CLIPS_TO_TELL_LANGUAGE)
    return language_of(" ".join(point.payload["text"] for point in said))


def language_spoken(library: Library) -> str:
    return _language_spoken(library.clips, library.store.count(library.clips))


def _evenly[T](items: list[T], count: int) -> list[T]:
    return items[:: len(items) // count + 1]


class Translingual:
    """`embedder` and `size` only tell a library from an earlier one of the same name."""

    def __init__(self, name: str, embedder: str, size: tuple[int, int]) -> None:
        library = Library(open_store(), name)
        store = library.store
        clips = store.get(library.clips, _evenly([point.id for point in store.scroll(library.clips)], SAMPLE))
        told = [p.id for p in store.scroll(library.videos) if p.id != MANIFEST_ID and Source(**p.payload).told]
        videos = store.get(library.videos, _evenly(told, SAMPLE // 5))
        texts = [clip.payload["text"] for clip in clips] + [Source(**video.payload).told for video in videos]
        self._map: Floats | None = None
        if texts:
            self._model = encoder(settings().multilingual_embedder, "sentences")
            sample, own = self._model.embed(texts), np.array([point.vector for point in (*clips, *videos)])
            self._map = np.linalg.solve(sample.T @ sample + RIDGE * np.eye(sample.shape[1]), sample.T @ own)

    def embed(self, text: str) -> Floats | None:
        """Nothing, if the library holds no words. A query that is unlike the sample comes out short."""
        if self._map is None:
            return None
        carried: Floats = (self._model.embed([text])[0] @ self._map).astype(np.float32)
        return carried if np.linalg.norm(carried) < 1 else unit(carried)

    def rerank(self, text: str, passages: Sequence[str]) -> Floats:
        query, *read = self._model.embed([text, *passages])
        scores: Floats = SCALE * (np.array(read) @ query - UNRELATED)
        return scores


_load, _loading = lru_cache(8)(Translingual), threading.Lock()


def translingual(library: Library) -> Translingual:
    size = library.store.count(library.clips), library.store.count(library.videos)
    with _loading:
        return _load(library.name, library.manifest.embedder, size)
