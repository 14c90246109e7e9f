"""A library: three collections, of sources with their descriptions, of subtitle clips and of shots."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from qdrant_edge import Bm25, Bm25Config

from plotreel import access, cache
from plotreel.errors import NotFound, Refused, require_format
from plotreel.models.encoder import Encoder, encoder
from plotreel.storage import Place, place

from .store.base import EVERYWHERE, Point, Store, Where, Words

FORMAT_VERSION = 1
# A clip's id is its source's id and then its place in that source, so neighbours have neighbouring ids.
PLACE_BITS = 20
SOURCE_BITS = 40
# The point among the sources that describes the library itself.
MANIFEST_ID = 0

_BM25 = Bm25(Bm25Config(b=0.5, avg_len=10))


def words_of(text: str) -> Words:
    terms = _BM25.embed_document(text.replace("’", "'"))
    return dict(zip(terms.indices, terms.values, strict=True))


def usual_id(name: str) -> int:
    """From a file's name, so that ties break the same way wherever its folder is."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[: SOURCE_BITS // 8])


def source_of(point: int) -> int:
    return point >> PLACE_BITS


@dataclass
class Source:
    """One video, photo or offline medium."""

    source: int
    path: str
    kind: str
    # Stamps are sizes and times, which are cheap to compare. Digests come from content, and survive a move.
    stamp: str = ""
    digest: str = ""
    sidecar_stamp: str = ""
    sidecar_digest: str = ""
    device: int = 0
    duration: float = 0.0
    title: str = ""
    description: str = ""
    # A title and description from --metadata, which outlast the run that gave them.
    given: list[str] = field(default_factory=list)
    audio_track: int = 0
    # Whether its clips came from listening, and if from an embedded track, the language that was asked for.
    transcribed: bool = False
    track_language: str = ""
    clip_count: int = 0
    speech_seconds: float = 0.0
    word_count: int = 0
    # The stages of indexing that have yet to finish.
    todo: list[str] = field(default_factory=list)

    @property
    def at_hand(self) -> bool:
        """Whether it can be rendered. S3 is never unplugged, and asking it about each source would be slow."""
        return self.kind != "offline" and (self.path.startswith("s3://") or os.access(self.path, os.R_OK))

    @property
    def name(self) -> str:
        """Its title, or else its file's name if that is plain words. A camera's or a download's is not."""
        stem = Path(self.path).stem
        worded = re.fullmatch(r"[^\W\d_]{2,}(?:[ _-]+(?:[^\W\d_]+|\d{1,4}))*", stem) and not re.match(
            r"[A-Z]{2,4}[_ -]\d", stem
        )
        return self.title or (
            stem[0].upper() + re.sub(r"[ _-]+", " ", stem[1:]) if worded and not re.search("[a-z][A-Z]", stem) else ""
        )


@dataclass
class Manifest:
    embedder: str
    picture_model: str
    language: str
    transcribe: bool = True
    pictures: bool = True
    format_version: int = FORMAT_VERSION


class Library:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name or "default"
        access.require_library(self.name)
        self.videos, self.clips, self.shots = (f"plotreel.{self.name}.{part}" for part in ("videos", "clips", "shots"))
        self._manifest: Manifest | None = None
        if self.videos in store.collections():
            for point in store.get(self.videos, [MANIFEST_ID]):
                self._manifest = self._read(point.payload)

    def _read(self, manifest: dict[str, Any]) -> Manifest:
        require_format(manifest["format_version"], FORMAT_VERSION, f"the library {self.name}")
        return Manifest(**manifest)

    @staticmethod
    def all(store: Store) -> list[Library]:
        names = sorted(m[1] for name in store.collections() if (m := re.fullmatch(r"plotreel\.(.+)\.videos", name)))
        return [library for name in names if access.caller().may(name) and (library := Library(store, name)).exists]

    @property
    def exists(self) -> bool:
        return self._manifest is not None

    @property
    def manifest(self) -> Manifest:
        if self._manifest is None:
            others = ", ".join(library.name for library in Library.all(self.store))
            raise NotFound(
                f"There is no library named {self.name}. Make it with `plotreel index FOLDER --library {self.name}`"
                + (f", or use one of: {others}." if others else "."),
                "NO_LIBRARY",
            )
        return self._manifest

    @property
    def embedder(self) -> Encoder:
        return encoder(self.manifest.embedder, "sentences")

    @property
    def has_shots(self) -> bool:
        """The collection is made with the first picture, so that transcripts alone need no picture model."""
        return self.shots in self.store.collections()

    def save(self, manifest: Manifest, alone: bool = True) -> None:
        if not self.exists:
            size = encoder(manifest.embedder, "sentences").facts["width"]
            if alone:
                self.drop()
            self.store.create(self.clips, size)
            self.store.create(self.videos, size)
        if manifest != self._manifest:
            self.store.upsert(self.videos, [Point(MANIFEST_ID, asdict(manifest))])
        self._manifest = manifest

    def drop(self) -> None:
        if self.exists:
            cache.purge(place(source.path) for source in self.sources())
        for collection in (self.videos, self.clips, self.shots):
            self.store.drop(collection)

    def sources(self, under: Place | None = None, where: Where = EVERYWHERE) -> list[Source]:
        every = (Source(**point.payload) for point in self.store.scroll(self.videos, where) if point.id != MANIFEST_ID)
        prefix = f"{str(under).rstrip('/')}/" if under else ""
        return [source for source in every if f"{source.path}/".startswith(prefix)]

    def sources_at(self, path: str) -> Where:
        """Only a file that has a namesake or was renamed needs them all read."""
        for where in (Where([usual_id(Path(path).name)]), EVERYWHERE):
            if found := [source.source for source in self.sources(where=where) if source.path == path]:
                break
        return Where(found)

    def scope(self, folder_uri: str, online_only: bool) -> Where:
        """The sources that a request may use."""
        if not (folder_uri or online_only):
            return EVERYWHERE
        folder = access.readable(folder_uri).resolve() if folder_uri else None
        sources = self.sources(folder)
        if online_only:
            sources = [source for source in sources if source.at_hand]
        if not sources:
            raise Refused(
                f"The library {self.name} has no video or photo at hand{f' in {folder}' if folder else ''}. "
                "Plug in or index the footage. Captions without video can only be planned, with --plan-only.",
                "NO_FOOTAGE",
            )
        return Where([source.source for source in sources])

    def update(self, source: Source) -> None:
        self.store.set_payload(self.videos, source.source, vars(source))

    def forget(self, sources: Sequence[Source]) -> None:
        if sources:
            cache.purge(place(source.path) for source in sources)
            # The sources go last, so that a run that is killed leaves nothing that no source owns.
            for collection in (*([self.shots] if self.has_shots else []), self.clips, self.videos):
                self.store.delete(collection, Where([source.source for source in sources]))
