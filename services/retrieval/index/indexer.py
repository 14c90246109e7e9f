"""One index run: the quick stages first, so that a large archive can be searched long before it is done."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from plotreel.errors import BadInput, NotFound, Refused, within
from plotreel.media.film_mark import MARK, is_film
from plotreel.media.probing import Media
from plotreel.models.hub import split_revision
from plotreel.presets import with_preset
from plotreel.rpc import access
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.places import Place, place
from plotreel.timeline.sources import probed
from plotreel.v1.retrieval_pb2 import IndexReport, IndexRequest

from ..library import Library, Manifest, Source
from ..store.base import Point
from . import stages
from .changes import Change, compare
from .folders import note_run
from .metadata import Metadata
from .scan import in_shard, scan
from .twins import picture_originals, sound_originals

SOURCES_A_BATCH = 32
# What one core gets through in a second, for the estimate.
PIXELS_A_SECOND, SAMPLES_A_SECOND, SPEECH_SECONDS_A_SECOND = 6e8, 8, 12
# A run expected to take longer than this makes a rough pass over keyframes first.
ROUGH_PASS_SECONDS = 300

MAX_SHARDS = 256


def manifest_for(library: Library, request: IndexRequest) -> Manifest:
    embedder = request.embedder and access.model(request.embedder)
    text_model, text_revision = split_revision(embedder or settings().embedder)
    picture_model, picture_revision = split_revision(settings().picture_model)
    new = Manifest(text_model, picture_model, settings().language)
    new.embedder_revision, new.picture_model_revision = text_revision, picture_revision
    manifest = replace(library.manifest) if library.exists else new
    for model in ("embedder", "picture_model"):
        chosen = model in settings().model_fields_set or (model == "embedder" and embedder)
        own, asked = getattr(manifest, model), getattr(new, model)
        if chosen and asked != own:
            remedy = "upgrade" if model == "picture_model" else "remove"
            raise Refused(
                f"The library {library.name} was made with {own}, and cannot mix in {asked}. Index into another "
                f"with --library, or first run `plotreel library {remedy} {library.name}`.",
                "OTHER_MODEL",
            )
    manifest.kept_out = [source for source in manifest.kept_out if source[0] not in request.readmitted]
    manifest.language = request.language or manifest.language
    manifest.transcribe = request.transcribe if request.HasField("transcribe") else manifest.transcribe
    manifest.pictures = request.pictures if request.HasField("pictures") else manifest.pictures
    return manifest


class Indexer:
    def __init__(self, library: Library, request: IndexRequest) -> None:
        self.library, self.manifest = library, manifest_for(library, request)
        # The library remembers what was asked for outright, but not what a preset implies.
        manifest = manifest_for(library, with_preset(request))
        self.report = IndexReport(library=library.name)
        self.shard = request.shard, request.shards or 1
        within("The number of shards", self.shard[1], 1, MAX_SHARDS)
        within("The shard's number", request.shard, 0, self.shard[1] - 1)
        # Stages that are switched off stay on each source's list, for a later run that switches them on.
        self.waived: set[str] = set()
        if not manifest.transcribe:
            self.waived.add("speech")
        if not manifest.pictures:
            self.waived |= {"keyframes", "pictures"}
        self.changes: list[Change] = []
        self._digests: Counter[str] = Counter()
        # The library's sources as they were, by their ids.
        self._known: dict[int, Source] = {}
        self._media: dict[int, Media] = {}
        self._lock, self._may_be_empty = threading.Lock(), False

    def run(self, folder: Place, metadata: Metadata | None) -> IndexReport:
        if folder.is_file():
            raise BadInput(f"{folder} is a file. Give the folder that holds the footage.", "NO_FOLDER")
        if not folder.is_dir():
            raise NotFound(f"{folder} is not a folder. Check the path, and that its drive is plugged in.", "NO_FOLDER")
        tasks.report("Scanning")
        listing = scan(folder, self.manifest.language)
        known = self.library.sources() if self.library.exists else []
        if self.shard[1] > 1 and listing.found:
            listing.found = [found for found in listing.found if in_shard(found.path.name, self.shard)]
            known = [source for source in known if in_shard(place(source.path).name, self.shard)]
            # Other shards may have found something, and may be writing already.
            self._may_be_empty = True
        if not (listing.found or self._may_be_empty):
            self._skip_all(listing.skipped)
            self._require_footage(folder)
        is_new, is_alone = not self.library.exists, self.shard[1] == 1
        # From here on, a run that is stopped shows as unfinished.
        self.library.save(self.manifest, alone=is_alone)
        if is_alone:
            note_run(self.library, folder, unfinished=True)
        changes = compare(listing, known, metadata, self.manifest.language)
        self._skip_all(listing.skipped)
        if metadata and is_alone and (unused := sorted(metadata.rows.keys() - metadata.used)):
            tasks.notify(f"No file here matches {len(unused)} rows of {metadata.path.name}, such as {unused[0]}.")
        self.changes = self._admitted(changes.present)
        self._digests = Counter(change.source.digest for change in self.changes)
        work = [change for change in self.changes if any(self._is_due(change, stage) for stage in change.source.todo)]
        for change in work:
            change.verdict = "updated" if change.verdict == "unchanged" else change.verdict
        reread = {str(file) for change in self._due("words") for file in (change.found.path, *change.found.sidecars)}
        self._each("Reading files", [change for change in work if change.found.kind != "offline"], self._probe)
        if self._usable or self._may_be_empty:
            self._update(known, changes.gone)
        self.report.skipped.sort(key=lambda skipped: skipped.path)
        if is_new and not (self._usable or self._may_be_empty):
            self.library.drop()
        elif is_alone:
            note_run(self.library, folder, False, self.report.skipped, reread)
        self._require_footage(folder)
        for change in self._usable:
            setattr(self.report, change.verdict, getattr(self.report, change.verdict) + 1)
        self.report.removed = len(changes.gone)
        return self.report

    def _admitted(self, changes: list[Change]) -> list[Change]:
        kept_out = {digest for _, digest in self.manifest.kept_out}
        admitted = [c for c in changes if not (c.verdict == "added" and c.source.digest in kept_out)]
        self._may_be_empty |= len(admitted) < len(changes)
        return admitted

    def _update(self, known: list[Source], gone: list[Source]) -> None:
        try:
            self._record(gone)
            forgotten = {source.source for source in gone}
            self._known = {source.source: source for source in known if source.source not in forgotten}
            self._run_stages()
        finally:
            self.library.store.flush()
        if gone:
            self.library.compact()

    @property
    def _usable(self) -> list[Change]:
        return [change for change in self.changes if change.verdict != "skipped"]

    def _is_due(self, change: Change, stage: str) -> bool:
        is_heard_elsewhere = stage in ("track", "speech") and change.source.original in self._digests
        return stage in change.source.todo and stage not in self.waived and not is_heard_elsewhere

    def _due(self, stage: str) -> list[Change]:
        return [change for change in self._usable if self._is_due(change, stage)]

    def _require_footage(self, folder: Place) -> None:
        if not (self._usable or self._may_be_empty):
            bad = "".join(f" Skipped {skipped.path}: {skipped.reason}" for skipped in self.report.skipped[:3])
            raise BadInput(
                f"There is no usable footage in {folder}. Give a folder of videos, photos, sound or captions.{bad}",
                "NO_FOOTAGE",
            )

    def _skip_all(self, files: list[tuple[Place, str]]) -> None:
        for path, reason in files:
            self._skip(path, BadInput(reason))

    def _skip(self, path: Place, error: Exception) -> None:
        reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
        reason = reason.removeprefix(f"{path} cannot be read: ").removeprefix(f"{path} ")
        with self._lock:
            self.report.skipped.add(path=str(path).encode(errors="replace").decode(), reason=reason)

    @contextmanager
    def _skipping(self, change: Change) -> Iterator[None]:
        """A bad file is named and left out, and the run goes on."""
        try:
            yield
        except (BadInput, FileNotFoundError, PermissionError) as error:
            self._skip(change.found.path, error)
            change.verdict = "skipped"

    def _each(self, stage: str, changes: list[Change], work: Callable[[Change, Callable[[float], None]], None]) -> None:
        """Works on several sources at once. Progress is counted in seconds of footage."""
        sizes = {change.source.source: max(change.source.duration, 1.0) for change in changes}
        total, done = sum(sizes.values()), 0.0

        def one(change: Change) -> None:
            reached, size = 0.0, sizes[change.source.source]

            def advance(seconds: float) -> None:
                nonlocal done, reached
                with self._lock:
                    done, reached = done + min(seconds, size) - reached, min(seconds, size)
                tasks.report(stage, done, total)

            advance(0)
            with self._skipping(change):
                work(change, advance)
            advance(size)

        tasks.parallel(one, sorted(changes, key=lambda change: -change.source.duration))

    def _probe(self, change: Change, _: object) -> None:
        self._media[change.source.source] = media = probed(change.found.path)
        if not media.has_picture:
            change.source.kind = "sound"
            stages.finish(change.source, "keyframes", "pictures")
        if media.tags.get("comment", "").startswith(MARK) and is_film(media.path):
            change.verdict = "skipped"

    def _record(self, gone: list[Source]) -> None:
        """Writes down what is to be done before doing it, so that a run that is killed can resume."""
        self.library.forget(gone + [change.source for change in self.changes if change.stale])
        modified = [change for change in self._usable if change.modified]
        fresh = [Point(c.source.source, vars(c.source)) for c in modified if c.stale or c.verdict == "added"]
        self.library.store.upsert(self.library.videos, fresh)
        for change in modified:
            if not (change.stale or change.verdict == "added"):
                self.library.update(change.source)

    def _estimate(self) -> float:
        seconds = 0.0
        for change in self._due("pictures"):
            media = self._media[change.source.source]
            seconds += media.duration * float(media.rate) * media.width * media.height / PIXELS_A_SECOND
            seconds += (1 + media.duration / 4) / SAMPLES_A_SECOND
            if "speech" not in self.waived and media.has_sound and not change.found.captions:
                seconds += media.duration / SPEECH_SECONDS_A_SECOND
        return seconds / settings().threads

    def _run_stages(self) -> None:
        estimate = self._estimate()
        if estimate > 30:
            hours = sum(media.duration for media in self._media.values()) / 3600
            tasks.notify(f"Indexing {hours:.1f} hours of footage will take roughly {estimate / 60:.0f} min.")
        unread = self._due("words")
        self._read_words(unread)
        self.library.forget([change.source for change in unread if change.verdict == "skipped"])
        if estimate > ROUGH_PASS_SECONDS:
            videos = [change for change in self._due("keyframes") if change.found.kind == "video"]
            self._each(
                "Indexing keyframes",
                videos,
                lambda change, advance: self._pictures(change, advance, rough=True),
            )
            tasks.notify("The library can be searched now. Its results sharpen as indexing goes on.")
        self._each("Indexing shots", self._due("pictures"), self._pictures)
        self._set_originals(picture_originals(self.library, self._sources, self._media.keys()))
        self._each("Finding the sound", self._due("track"), self._find_microphones)
        self._set_originals(sound_originals(self._sources))
        self._each("Listening for speech", self._due("speech"), self._listen)

    @property
    def _sources(self) -> list[Source]:
        """All the library's, and not only those of this folder."""
        here = {change.source.source for change in self.changes}
        return [s for s in self._known.values() if s.source not in here] + [change.source for change in self._usable]

    def _set_originals(self, originals: dict[int, str]) -> None:
        sources = self._sources
        has_copies = len({source.digest for source in sources}) < len(sources)
        if has_copies or any(originals.values()) or any(source.recorders for source in sources):
            self.library.note_twins()
        for source in sources:
            if originals.get(source.source, source.original) != source.original:
                source.original = originals[source.source]
                self.library.update(source)

    def _read_words(self, changes: list[Change]) -> None:
        batches = [changes[first : first + SOURCES_A_BATCH] for first in range(0, len(changes), SOURCES_A_BATCH)]
        finished: list[Change] = []

        def one(batch: list[Change]) -> None:
            tasks.report("Indexing captions and descriptions", len(finished), len(changes))
            spoken = []
            for change in batch:
                with self._skipping(change):
                    source, media = change.source, self._media.get(change.source.source)
                    spoken.append(
                        (
                            source,
                            stages.read_words(self.library, source, change.found, media, self._skip),
                        )
                    )
                    stages.finish(source, "words")
            stages.store_words(self.library, spoken)
            finished.extend(batch)

        tasks.parallel(one, batches)

    def _pictures(self, change: Change, advance: Callable[[float], None], rough: bool = False) -> None:
        stages.store_pictures(self.library, change.source, self._media[change.source.source], rough, advance)
        stages.finish(change.source, "keyframes", "keyframes" if rough else "pictures")
        self.library.update(change.source)

    def _find_microphones(self, change: Change, _: object) -> None:
        stages.find_microphones(change.source, change.found, probed(change.found.path))
        self.library.update(change.source)

    def _listen(self, change: Change, _: object) -> None:
        source, clips = change.source, []
        try:
            clips = stages.transcript(source, probed(change.found.path))
        except BadInput:
            if source.kind == "sound":
                raise
            self._skip(change.found.path, BadInput("its sound cannot be decoded, so only its picture is used."))
        source.transcribed = True
        stages.finish(source, "speech")
        if clips or source.clip_count:
            stages.store_words(self.library, [(source, clips)])
        else:
            self.library.update(source)
