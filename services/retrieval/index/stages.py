"""The stages that put a source into a library. Each can run again, and a source lists those still to do."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from plotreel.errors import BadInput
from plotreel.media import decoding
from plotreel.media.probing import Media
from plotreel.media.stills import open_photo
from plotreel.media.timecode import Timecode
from plotreel.models.encoder import encoder, unit
from plotreel.rpc import access
from plotreel.runtime import tasks
from plotreel.storage.digests import digest_of
from plotreel.storage.places import Place, place
from plotreel.text.reading import read_text
from plotreel.timeline.files import as_dict
from plotreel.timeline.sources import microphones_for, relative, signals_of

from ..captions import NotSpeech, SubtitleClip, read_clips, sentence_clips, spoken_words
from ..library import PLACE_BITS, Library, Source, words_of
from ..listening.microphones import speech_signals
from ..store.base import Point, Where
from .metadata import Told, first_told, read_info, read_tags
from .recorders import recordings_of
from .scan import Found, language_of

if TYPE_CHECKING:
    from .shots import Sample

Skip = Callable[[Place, Exception], None]

PHOTO_SECONDS = 5.0
# A sample whose pixels differ from the last by less than this, of 255, shares its vector.
STILL = 2.0


def finish(source: Source, *stages: str) -> None:
    source.todo = [stage for stage in source.todo if stage not in stages]


def read_words(library: Library, source: Source, found: Found, media: Media | None, skip: Skip) -> list[SubtitleClip]:
    """Fills in what is told of the source, and returns what its captions say."""
    info = Told()
    if found.info:
        try:
            info = read_info(found.info)
        except (BadInput, OSError) as error:
            skip(found.info, error)
    told = first_told(Told(*source.given), info, read_tags(media.tags if media else {}))
    source.title, source.description, source.date, source.credit, source.speaker = told

    source.pixels = media.width * media.height if media else 0
    clips = _captions(found, media, library.manifest.language, skip)
    source.track_language = library.manifest.language if media and media.subtitles else ""
    if source.transcribed and not clips:
        stored = library.store.scroll(library.clips, Where([source.source]))
        return [SubtitleClip.stored_as(clip.payload) for clip in stored]
    source.transcribed = False
    source.duration = media.duration if media else clips[-1].end
    finish(source, "speech", "track")
    if media and (found.recordings or sum(track.channels for track in media.tracks) > 1):
        source.todo.append("track")
    if media and media.has_sound and not clips:
        source.todo.append("speech")
    return clips


def _captions(found: Found, media: Media | None, language: str, skip: Skip) -> list[SubtitleClip]:
    duration = media.duration if media else math.inf
    timecode = Timecode.of(media).clock_seconds if media else 0
    for path in found.captions:
        try:
            if clips := read_clips(read_text(path), duration, timecode):
                return clips
            raise BadInput("it holds no timed speech.")
        except (BadInput, OSError) as error:
            if media is None:
                raise
            if not isinstance(error, NotSpeech):
                skip(path, error)
    if media is None:
        return []
    for stream in sorted(media.subtitles, key=lambda at: language_of(media.subtitles[at]) != language_of(language)):
        track = decoding.source(media.path, itsoffset=f"{-media.origin:.6f}")[str(stream)]
        text = decoding.run(track.output("pipe:", format="ass"), decoding.deadline_for(duration), about=media.path)
        with suppress(BadInput):
            return read_clips(text.decode(errors="replace").replace("\r", ""), duration)
    return []


def find_microphones(source: Source, found: Found, media: Media) -> None:
    # Its recorder may be outside the folder that is being indexed.
    known = [place(path) for path, _, _ in sorted(source.recorders) if access.may_read(path)]
    recordings = recordings_of(media, list(dict.fromkeys([*found.recordings, *known])))
    signals, before = speech_signals(media, *recordings), source.clip()
    if signals and signals[0].media in [signal.media for signal in recordings.likely]:
        tasks.notify(
            f"{signals[0].media.path.name} is taken for the sound of {media.path.name}, by its timecode or name."
        )
    source.audio_track = signals[0].track if signals else 0
    source.microphones = [as_dict(microphone) for microphone in microphones_for(signals, media.path)]
    synced = {(s.media.path, s.offset) for s in (*recordings.in_sync, *signals) if s.media != media}
    source.synced = sorted([relative(str(path), source.path), digest_of([path]), offset] for path, offset in synced)
    finish(source, "track")
    if source.clip() != before and (source.transcribed or not source.clip_count) and "speech" not in source.todo:
        source.todo.append("speech")


def transcript(source: Source, media: Media) -> list[SubtitleClip]:
    from .speech import transcribe

    signals = signals_of(source.clip())
    return sentence_clips(spoken_words(transcribe(signals, media), media.duration)) if signals else []


def store_words(library: Library, spoken: Sequence[tuple[Source, list[SubtitleClip]]]) -> None:
    """Several sources at once, so that the embedder's batches are full."""
    descriptions = [source.told for source, _ in spoken]
    vectors = iter(library.embedder.embed([clip.text for _, clips in spoken for clip in clips] + descriptions))
    clip_points, vocabularies = [], []
    for (source, clips), description in zip(spoken, descriptions, strict=True):
        source.clip_count, source.word_count = len(clips), sum(len(clip.text.split()) for clip in clips)
        source.speech_seconds = sum(clip.end - clip.start for clip in clips)
        vocabulary = set(words_of(description))
        vocabularies.append(vocabulary)
        for number, clip in enumerate(clips[: 2**PLACE_BITS]):
            words = words_of(clip.text)
            vocabulary.update(words)
            payload = {"source": source.source, **clip._asdict()}
            clip_points.append(Point(source.source << PLACE_BITS | number, payload, next(vectors), words))
    library.store.delete(library.clips, Where([source.source for source, _ in spoken]))
    library.store.upsert(library.clips, clip_points)
    sources = [
        Point(source.source, vars(source), vector * bool(description), dict.fromkeys(vocabulary, 1.0))
        for (source, _), description, vector, vocabulary in zip(
            spoken, descriptions, vectors, vocabularies, strict=True
        )
    ]
    library.store.upsert(library.videos, sources)


def store_pictures(
    library: Library, source: Source, media: Media, rough: bool, advance: Callable[[float], None]
) -> None:
    """`advance` hears how far into the source the work has come."""
    from . import shots

    model = encoder(library.picture_model, "picture")
    side = model.facts["side"]
    if media.is_photo:
        pixels = np.asarray(open_photo(media, side).resize((side, side)))
        blank = shots.is_blank(shots.thumbnail(pixels))
        samples: Iterable[Sample] = [] if blank else [shots.Sample(0, PHOTO_SECONDS, shots.Shot(0, 0), pixels)]
    else:
        samples = (shots.rough_samples if rough else shots.samples)(media, side)

    points, bounds = [], []
    previous, vector = np.full((56, 56, 3), np.inf), None
    for number, sample in enumerate(samples):
        small = shots.thumbnail(sample.pixels).astype(float)
        if np.abs(small - previous).mean() > STILL:
            previous, vector = small, unit(model.run({"rgb": sample.pixels[None].copy()}))[0]
        span = {"source": source.source, "start": round(sample.start, 4), "end": round(sample.end, 4)}
        points.append(Point(source.source << PLACE_BITS | number, span, vector))
        bounds.append(sample.shot)
        advance(sample.end)
    for point, shot in zip(points, bounds, strict=True):
        point.payload |= {"shot_start": round(shot.start, 4), "shot_end": round(shot.end, 4)}
    library.store.create(library.shots, model.facts["width"])
    library.store.delete(library.shots, Where([source.source]))
    library.store.upsert(library.shots, points)
