"""A library: three collections, of sources with their descriptions, of subtitle clips and of shots."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from qdrant_edge import Bm25, Bm25Config

from plotreel.errors import NotFound, Refused, require_format
from plotreel.models.encoder import Encoder, encoder
from plotreel.models.hub import pinned, split_revision
from plotreel.rpc import access
from plotreel.storage import cache
from plotreel.storage.places import Place, place
from plotreel.text.telemetry import is_telemetry
from plotreel.timeline.clips import WHOLE
from plotreel.timeline.sources import beside
from plotreel.v1.timeline_pb2 import Clip, Microphone, SourceFile

from .store.base import EVERYWHERE, Point, Store, Where, Words

FORMAT_VERSION = 2
# A clip's id is its source's id and then its place in that source, so neighbours have neighbouring ids.
PLACE_BITS = 20
SOURCE_BITS = 40
# The point among the sources that describes the library itself.
MANIFEST_ID = 0
SHOT_PARTS = ("shots", "shots2")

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
    """One video, photo, sound file or offline medium."""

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
    date: str = ""
    credit: str = ""
    speaker: str = ""
    # Those five from --metadata, which outlast the run that gave them.
    given: list[str] = field(default_factory=list)
    pixels: int = 0
    audio_track: int = 0
    # Each is a Microphone, as a dictionary. They were chosen among the sound files that the stamp stands for.
    microphones: list[dict[str, Any]] = field(default_factory=list)
    recordings_stamp: str = ""
    # For each recorder's file that holds its sound, used or not: its path from here, its digest and its offset.
    synced: list[list[Any]] = field(default_factory=list)
    # The digest of the source that it is a proxy, a thumbnail or the sound of.
    original: str = ""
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
    def recorders(self) -> set[tuple[str, str, float]]:
        """The path, digest and offset of each."""
        return {(beside(self.path, path), digest, offset) for path, digest, offset in self.synced}

    def clip(self) -> Clip:
        """With its file and its sound, and no times."""
        microphones = [Microphone(**microphone) for microphone in self.microphones]
        return Clip(path=self.path, audio_track=self.audio_track, microphones=microphones)

    @property
    def told(self) -> str:
        """What it is searched by. A file's name stands in for a title, if it is made of words."""
        named = " ".join(re.findall(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])", Path(self.path).stem))
        return ". ".join(filter(None, [self.title or named, self.speaker, self.description]))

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


class Ban(NamedTuple):
    """It holds for what is at or under that path, and for that content wherever it is."""

    path: str
    digest: str
    start: float
    end: float


class IndexedFolder(NamedTuple):
    path: str
    unfinished: bool
    # The path of each file that was skipped, the reason, and its stamp then.
    skipped: list[list[str]]


@dataclass
class Manifest:
    embedder: str
    picture_model: str
    language: str
    transcribe: bool = True
    pictures: bool = True
    # The library is held to these. Each is empty until its model is first used.
    embedder_revision: str = ""
    picture_model_revision: str = ""
    # Which of SHOT_PARTS holds the pictures. An upgrade fills the other, and then changes this.
    shots_part: str = "shots"
    # Each is a Ban.
    bans: list[list[Any]] = field(default_factory=list)
    # Whether any two sources have been the same footage, or a video and its sound.
    has_twins: bool = False
    # Each is an IndexedFolder.
    folders: list[list[Any]] = field(default_factory=list)
    # The path and digest of each source that indexing passes over.
    kept_out: list[list[str]] = field(default_factory=list)
    format_version: int = FORMAT_VERSION


def collections_of(library: str) -> list[str]:
    return [f"plotreel.{library}.{part}" for part in ("videos", "clips", *SHOT_PARTS)]


def library_names(store: Store) -> list[str]:
    """Those that the caller may read."""
    found = (re.fullmatch(r"plotreel\.(.+)\.videos", collection) for collection in store.collections())
    return sorted(name[1] for name in found if name and access.caller().may(name[1]))


def _spans_in(bans: Mapping[str, list[Ban]], path: str, digest: str) -> list[tuple[float, float]]:
    folders = [path[: found.end()] for found in re.finditer("/", path)]
    return sorted({(ban.start, ban.end) for name in (path, digest, *folders) if name for ban in bans.get(name, [])})


def _through_recorders(sources: Sequence[Source], bans: Mapping[str, list[Ban]]) -> Iterator[Ban]:
    """A ban on a video holds for that part of its recorder's file, and the other way about."""
    for video in sources:
        for path, digest, offset in video.recorders:
            for start, end in _spans_in(bans, video.path, video.digest):
                if (stop := min(end, video.duration) + offset) > 0:
                    yield Ban(path, "", max(0, start + offset), stop)
            for start, end in _spans_in(bans, path, digest):
                if end > offset and start - offset < video.duration:
                    yield Ban(video.path, "", max(0, start - offset), min(end - offset, WHOLE))


def _without_twins(sources: Sequence[Source]) -> list[Source]:
    """Of copies, the one that is at hand and that most is known of stays. So does one with other captions."""
    best_last = sorted(sources, key=lambda s: (s.at_hand, s.word_count, len(s.title + s.description), -len(s.path)))
    best = {source.digest or source.path: source for source in best_last}

    def has_other_captions(source: Source) -> bool:
        is_captioned = source.word_count and not source.transcribed
        return bool(is_captioned) and source.sidecar_digest != best[source.digest or source.path].sidecar_digest

    distinct = (s for s in sources if s is best[s.digest or s.path] or has_other_captions(s))
    return [source for source in distinct if source.original not in best]


class Library:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name or "default"
        access.require_library(self.name)
        self.videos, self.clips, *_ = collections_of(self.name)
        self._manifest: Manifest | None = None
        if self.videos in store.collections():
            for point in store.get(self.videos, [MANIFEST_ID]):
                require_format(point.payload["format_version"], FORMAT_VERSION, f"the library {self.name}")
                self._manifest = Manifest(**point.payload)
        if self.exists and self.manifest.format_version < FORMAT_VERSION:
            self._upgrade()

    def _upgrade(self) -> None:
        """Format 1 took cameras' telemetry for speech."""
        for number, clips in groupby(self.store.scroll(self.clips), lambda clip: source_of(clip.id)):
            texts = [clip.payload["text"] for clip in clips]
            if is_telemetry(texts):
                for source in self.sources(where=Where([number])):
                    source.clip_count, source.word_count, source.speech_seconds = 0, 0, 0
                    source.todo = ["words", *source.todo]
                    self.update(source)
                self.store.delete(self.clips, Where([number]))
        self._note(format_version=FORMAT_VERSION)

    def _note(self, **facts: Any) -> None:
        """Changes part of the manifest, and leaves the rest to whoever else is writing it."""
        self.store.set_payload(self.videos, MANIFEST_ID, facts)
        self._manifest = replace(self.manifest, **facts)

    @property
    def exists(self) -> bool:
        return self._manifest is not None

    @property
    def manifest(self) -> Manifest:
        return self.require()

    def require(self) -> Manifest:
        if self._manifest is None:
            others = ", ".join(name for name in library_names(self.store) if name != self.name)
            raise NotFound(
                f"There is no library named {self.name}. Make it with `plotreel index FOLDER --library {self.name}`"
                + (f", or use one of: {others}." if others else "."),
                "NO_LIBRARY",
            )
        return self._manifest

    @property
    def embedder(self) -> Encoder:
        if not self.manifest.embedder_revision:
            self._note(embedder_revision=split_revision(pinned(self.manifest.embedder))[1])
        return encoder(f"{self.manifest.embedder}@{self.manifest.embedder_revision}", "sentences")

    @property
    def picture_model(self) -> str:
        """Its name, with the revision."""
        if not self.manifest.picture_model_revision:
            self._note(picture_model_revision=split_revision(pinned(self.manifest.picture_model))[1])
        return f"{self.manifest.picture_model}@{self.manifest.picture_model_revision}"

    @property
    def shots(self) -> str:
        return f"plotreel.{self.name}.{self.manifest.shots_part}"

    def with_manifest(self, manifest: Manifest) -> Library:
        """The library as it would be. Nothing is saved."""
        other = copy(self)
        other._manifest = manifest
        return other

    @property
    def has_shots(self) -> bool:
        """The collection is made with the first picture, so that transcripts alone need no picture model."""
        return self.shots in self.store.collections()

    def save(self, manifest: Manifest, alone: bool = True) -> None:
        if not self.exists:
            embedder = f"{manifest.embedder}@{manifest.embedder_revision}".removesuffix("@")
            size = encoder(embedder, "sentences").facts["width"]
            if alone:
                self.drop()
            self.store.create(self.clips, size)
            self.store.create(self.videos, size)
            self.store.upsert(self.videos, [Point(MANIFEST_ID, asdict(manifest))])
            self._manifest = manifest
        changed = {name: value for name, value in asdict(manifest).items() if value != getattr(self.manifest, name)}
        if changed:
            self._note(**changed)

    def note_twins(self) -> None:
        if not self.manifest.has_twins:
            self._note(has_twins=True)

    @property
    def bans(self) -> list[Ban]:
        return [Ban(*ban) for ban in self.manifest.bans]

    def set_bans(self, bans: Sequence[Ban]) -> None:
        self._note(bans=[list(ban) for ban in bans])
        self.store.flush()

    @property
    def folders(self) -> list[IndexedFolder]:
        return [IndexedFolder(*folder) for folder in self.manifest.folders]

    def set_folders(self, folders: Sequence[IndexedFolder]) -> None:
        self._note(folders=[list(folder) for folder in folders])
        self.store.flush()

    def set_kept_out(self, sources: list[list[str]]) -> None:
        self._note(kept_out=sources)

    @cached_property
    def _bans_by_name(self) -> dict[str, list[Ban]]:
        by_name = defaultdict(list)
        for ban in self.bans:
            by_name[ban.path].append(ban)
            by_name[ban.digest].append(ban)
        if self.manifest.has_twins:
            for ban in list(_through_recorders(self.sources(), by_name)):
                by_name[ban.path].append(ban)
        return by_name

    def banned_spans(self, path: str, digest: str) -> list[tuple[float, float]]:
        if not self.manifest.bans:
            return []
        return _spans_in(self._bans_by_name, path, digest)

    def is_banned(self, source: Source, start: float, end: float) -> bool:
        """Whether a ban touches that span of it."""
        return any(first <= end and start < last for first, last in self.banned_spans(source.path, source.digest))

    def drop(self) -> None:
        if self.exists:
            cache.purge(place(source.path) for source in self.sources())
        for collection in collections_of(self.name):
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

    def sources_under(self, path: Place) -> list[Source]:
        """At or under a path that a user typed, which may be a link."""
        return self.sources(under=path.resolve()) or self.sources(under=path.parent.resolve() / path.name)

    def holding(self, files: Sequence[SourceFile]) -> set[str]:
        """The paths of those that it holds, there or elsewhere."""
        held: set[str] = set()
        for where in (Where([usual_id(Path(file.path).name) for file in files]), EVERYWHERE):
            if all(file.path in held for file in files):
                break
            names = {name for source in self.sources(where=where) for name in (source.path, source.digest)}
            held |= {file.path for file in files if file.path in names or file.digest in names}
        return held

    def scope(self, folder_uri: str, online_only: bool) -> Where:
        """The sources that a request may use."""
        if not (folder_uri or online_only or self.manifest.bans or self.manifest.has_twins):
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
        sources = _without_twins(sources)
        return Where([s.source for s in sources if (0, WHOLE) not in self.banned_spans(s.path, s.digest)])

    def update(self, source: Source) -> None:
        self.store.set_payload(self.videos, source.source, vars(source))

    def forget(self, sources: Sequence[Source]) -> None:
        if sources:
            cache.purge(place(source.path) for source in sources)
            # The sources go last, so that a run that is killed leaves nothing that no source owns.
            for collection in reversed(self._collections):
                self.store.delete(collection, Where([source.source for source in sources]))

    def compact(self) -> None:
        """Gives back the space of what was forgotten."""
        for collection in self._collections:
            self.store.compact(collection)

    @property
    def _collections(self) -> list[str]:
        existing = self.store.collections()
        return [collection for collection in collections_of(self.name) if collection in existing]
