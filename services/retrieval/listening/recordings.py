"""The words of a voice-over, and of the clips that are heard in a film."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from plotreel.errors import BadInput, NotFound, within
from plotreel.media.probing import probe_sound
from plotreel.runtime import tasks
from plotreel.storage.digests import digest_of
from plotreel.storage.places import Place, place, stamp
from plotreel.timeline.sources import microphones_for, signals_of
from plotreel.v1.retrieval_pb2 import TranscribeResponse
from plotreel.v1.timeline_pb2 import Clip, SourceFile, TimedWord

from ..captions import SubtitleClip
from ..captions.words import Word
from ..library import Library
from ..store.base import Store
from .hearing import Hearing, spread
from .microphones import speech_signals
from .reconciling import Said, reconcile

LONGEST_SECONDS, LONGEST_CLIP_SECONDS = 3 * 3600, 600
# How far out Whisper's times may be, and those of a caption.
WHISPER_SLACK_SECONDS, CUE_SLACK_SECONDS = 0.6, 2.0


def as_messages(words: Iterable[Word]) -> list[TimedWord]:
    return [TimedWord(text=w.text, start_seconds=round(w.start, 3), end_seconds=round(w.end, 3)) for w in words]


def paced(clips: Iterable[SubtitleClip]) -> list[Word]:
    return [word for clip in clips for word in spread(clip.text.split(), clip.start, clip.end)]


@lru_cache(2)
def _listened_to(stamped: tuple[str, int, int], language: str) -> tuple[Clip, list[Word], Hearing | None, str]:
    """Kept, since a film is often made again with another script."""
    from ..index.speech import language_heard, transcribe_words

    path = place(stamped[0])
    media = probe_sound(path)
    within("A voice-over's length in seconds", round(media.duration), 0, LONGEST_SECONDS)
    signals = speech_signals(media)
    language = language or language_heard(signals)
    words = transcribe_words(signals, language)
    if not words:
        raise BadInput(f"No speech can be heard in {path}. Give the recording of the narration.", "NO_SPEECH")
    tasks.report("Timing the voice-over's words")
    hearing = Hearing(signals, 0, media.duration) if language == "en" else None
    recording = Clip(path=str(path), end_seconds=media.duration, audio_track=signals[0].track)
    recording.microphones.extend(microphones_for(signals, path))
    recording.source.CopyFrom(SourceFile(path=str(path), digest=digest_of([path])))
    return recording, words, hearing, language


def transcribe(path: Place, script: Sequence[str], language: str) -> TranscribeResponse:
    if not path.is_file():
        raise BadInput(f"The voice-over {path} is not there. Give its full path.", "NO_SOURCE")
    recording, heard, hearing, language = _listened_to(stamp(path), language)
    written = [(text, number) for number, line in enumerate(script) for text in line.split()]
    said = reconcile([text for text, _ in written], heard, hearing) if written else [Said(w, None) for w in heard]
    words = [word for word, _ in said]
    response = TranscribeResponse(recording=recording, language=language)
    response.recording.words.extend(as_messages(hearing.timed(words, WHISPER_SLACK_SECONDS) if hearing else words))
    response.lines.extend(-1 if at is None else written[at][1] for _, at in said)
    return response


def time_words(store: Store, clip: Clip, english: bool) -> None:
    """Its own text, which the user may have corrected, and what else its library knows to be said in it."""
    start, end = clip.speech_start_seconds, clip.speech_end_seconds
    said = [SubtitleClip(start, end, clip.text)] if end else []
    with suppress(NotFound):
        if clip.source.library:
            library = Library(store, clip.source.library)
            where = library.sources_at(clip.path)._replace(span=(clip.start_seconds, clip.end_seconds))
            others = (SubtitleClip.stored_as(point.payload) for point in library.store.scroll(library.clips, where))
            said += [other for other in others if not start <= (other.start + other.end) / 2 <= end]
    words, signals = paced(sorted(said)), signals_of(clip)
    if words and signals and words[-1].end - words[0].start <= LONGEST_CLIP_SECONDS:
        span = words[0].start - CUE_SLACK_SECONDS, words[-1].end + CUE_SLACK_SECONDS
        words = Hearing(signals, *span, english).timed(words, CUE_SLACK_SECONDS)
    clip.ClearField("words")
    clip.words.extend(as_messages(words))
