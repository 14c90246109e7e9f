"""Dividing the user's own recording into lines. Between them they hold all of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from plotreel.rpc.stubs import Stubs, last
from plotreel.runtime import tasks
from plotreel.text.sentences import is_ended, split_sentences
from plotreel.v1.retrieval_pb2 import TranscribeRequest, TranscribeResponse
from plotreel.v1.timeline_pb2 import Clip, TimedWord

from ..script.lines import THEN, Line
from ..script.reading import Script

UNSCRIPTED = -1
# Words that no script divides end a line at a pause of this length, or at this many.
LONG_PAUSE_SECONDS, MOST_WORDS = 2.0, 40
# A picture comes this long before its words, if the pause allows.
EARLY_SECONDS = 0.3


@dataclass
class _Piece:
    # The place in the script of the line that it is a reading of.
    line: int = UNSCRIPTED
    words: list[TimedWord] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def _is_read(line: Line) -> bool:
    return bool(line.text) and not (line.card or line.quote)


def with_voiceover(uri: str, script: Script | None, language: str, peers: Stubs) -> Script:
    lines = script.lines if script else []
    texts = [line.text if _is_read(line) else "" for line in lines]
    asked = TranscribeRequest(uri=uri, script=texts, language=script.language if script else language)
    heard = last(peers.retrieval.Transcribe(asked))
    pieces = _pieces(heard, texts)
    if script:
        for difference in _differences(pieces, texts):
            tasks.notify(difference)
    spoken = [
        replace(
            lines[piece.line] if piece.line != UNSCRIPTED else Line(), text=piece.text, sound=sound, pause_seconds=0
        )
        for piece, sound in zip(pieces, _sounds(pieces, heard.recording), strict=True)
    ]
    return Script(
        script.title if script else "", _staged(spoken, [piece.line for piece in pieces], lines), heard.language
    )


def _pieces(heard: TranscribeResponse, texts: Sequence[str]) -> list[_Piece]:
    words, counts = heard.recording.words, Counter(heard.lines)
    sentences = split_sentences(" ".join(word.text for word in words), heard.language)
    sentence_starts = set(accumulate(len(sentence.split()) for sentence in sentences))
    pieces = [_Piece()]
    for at, (word, line) in enumerate(zip(words, heard.lines, strict=True)):
        if line != UNSCRIPTED and 3 * counts[line] < len(texts[line].split()):
            # So few of its words are chance, and the line was not read.
            line = UNSCRIPTED
        piece = pieces[-1]
        if piece.words and (line == UNSCRIPTED or line != piece.line):
            is_over = word.start_seconds - piece.words[-1].end_seconds > LONG_PAUSE_SECONDS
            is_next_line = piece.line != UNSCRIPTED and (line != UNSCRIPTED or is_ended(piece.words[-1].text))
            if is_next_line or is_over or at in sentence_starts or len(piece.words) >= MOST_WORDS:
                pieces.append(piece := _Piece())
        piece.words.append(word)
        piece.line = max(piece.line, line)
    return pieces


def _sounds(pieces: Sequence[_Piece], recording: Clip) -> Iterator[Clip]:
    pauses = [(before.words[-1].end_seconds, piece.words[0].start_seconds) for before, piece in pairwise(pieces)]
    cuts = [round(max((start + end) / 2, end - EARLY_SECONDS), 3) for start, end in pauses]
    for piece, (start, end) in zip(pieces, pairwise([0, *cuts, recording.end_seconds]), strict=True):
        yield Clip(
            path=recording.path,
            source=recording.source,
            audio_track=recording.audio_track,
            microphones=recording.microphones,
            start_seconds=start,
            end_seconds=max(end, start + 0.001),
            text=piece.text,
            words=piece.words,
        )


def _differences(pieces: Sequence[_Piece], texts: Sequence[str]) -> Iterator[str]:
    read: dict[int, str] = {}
    for piece in pieces:
        if piece.line == UNSCRIPTED:
            yield f'The recording adds "{piece.text}"'
        else:
            read[piece.line] = f"{read.get(piece.line, '')} {piece.text}".strip()
    for at, text in enumerate(texts):
        if text and at not in read:
            yield f'The recording leaves out "{text}"'
        elif text and read[at] != text:
            yield f'The recording has "{read[at]}" for "{text}"'


def _staged(spoken: Sequence[Line], places: Sequence[int], script: Sequence[Line]) -> list[Line]:
    """With the script's sound bites, and its cards at either end. Nothing else may hold up the recording."""
    lines: list[Line] = []
    reached = 0
    for line, place in zip(spoken, places, strict=True):
        for passed in script[reached : max(reached, place)]:
            if passed.quote or (passed.card and not lines):
                lines.append(passed)
            elif not _is_read(passed):
                line.direction = THEN.join(filter(None, [passed.direction, line.direction]))
                line.super_text = line.super_text or passed.super_text or passed.text
        if place == UNSCRIPTED and lines:
            line.section = lines[-1].section
        lines.append(line)
        reached = max(reached, place + 1)
    return lines + [line for line in script[reached:] if not _is_read(line)]
