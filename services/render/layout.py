"""Laying an exact timeline end to end: the segments of picture, the narration and the captions."""

import math
from dataclasses import dataclass, field
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np

from plotreel.errors import BadInput
from plotreel.media.frames import parse_rate, to_frame
from plotreel.media.probing import Media
from plotreel.text.sentences import plain
from plotreel.timeline.checks import check
from plotreel.timeline.clips import clips_of
from plotreel.timeline.relink import require_unchanged_sources
from plotreel.timeline.sources import media_of, naming
from plotreel.timeline.timing import LEAD_SECONDS, bounds, clip_length, frames_of, scene_length, spoken_text
from plotreel.timeline.titles import Card, credit_cards, title_card
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

from .lettering import Lettering, TextLine
from .narration import Recording, narrate, require_voice
from .workspace import Workspace

FADE_SECONDS = 1.0


@dataclass
class Segment:
    """A run of frames from one source, or a plain card. Each is encoded on its own."""

    # The scene's number, or 0 for titles and credits.
    scene: int
    name: str
    # Where it starts in the film, and in its source, in frames of the film.
    at: int
    frames: int
    first: int = 0
    clip: Clip | None = None
    media: Media | None = None
    text_lines: list[TextLine] = field(default_factory=list)
    # For this many frames it fades in over the segment before, which runs on.
    fade: int = 0
    before: Segment | None = None
    # A photo that is held across scenes moves as one shot: how long that has been on screen, and is in all.
    held_frames: int = 0
    shot_frames: int = 0
    # The frames over which it comes up from black, and goes down to it.
    from_black: int = 0
    to_black: int = 0


class Caption(NamedTuple):
    start: float
    end: float
    lines: list[str]


def _heard(clip: Clip) -> str:
    """The words that a clip still holds, after whatever trimming. They are taken to be evenly paced."""
    words, pace = clip.text.split(), clip.speech_end_seconds - clip.speech_start_seconds
    times = (clip.speech_start_seconds + pace * (at + 0.5) / len(words) for at in range(len(words)))
    held = (not pace or clip.start_seconds - 0.5 <= time <= clip.end_seconds + 0.5 for time in times)
    return " ".join(compress(words, held))


def _letters(text: str) -> int:
    return len("".join(text.split()))


class Canvas:
    """What all the segments of a film share."""

    def __init__(self, look: RenderSettings) -> None:
        self.look, self.rate, self.lettering = look, parse_rate(look.fps), Lettering(look)
        # Ticks a second, such that a frame is a whole number of them.
        self.timescale = self.rate.numerator * math.ceil(10_000 / self.rate.numerator)

    def seconds(self, frames: int) -> float:
        return float(frames / self.rate)


class Layout(Canvas):
    def __init__(self, timeline: Timeline, workspace: Workspace, lettered: bool = True) -> None:
        require_unchanged_sources(timeline)
        check(timeline, offline_allowed=False)
        super().__init__(timeline.settings)
        self.lettered, self.timeline = lettered, timeline
        self.segments: list[Segment] = []
        self.captions: list[Caption] = []
        # Each line, and when it starts.
        self.narration: list[tuple[float, Recording]] = []
        self.frames = 0
        texts = ["" if self.look.audio == "original" else spoken_text(scene) for scene in timeline.scenes]
        if any(texts):
            require_voice(self.look)
        recordings = narrate(texts, self.look.voice, workspace)
        self._cards(title_card(timeline))
        for number, (scene, recording) in enumerate(zip(timeline.scenes, recordings, strict=True), 1):
            with naming(number):
                self._scene(number, scene, recording)
        self._cards(credit_cards(timeline))

    def _add(self, scene: int, name: str, frames: int, clip: Clip | None = None) -> Segment:
        segment = Segment(scene, name, self.frames, frames, shot_frames=frames)
        if clip:
            segment.clip, segment.media, segment.first = clip, media_of(clip), frames_of(clip, self.rate)[0]
        if self.segments and self.segments[-1].scene != scene:
            self._join(self.segments[-1], segment)
        self.segments.append(segment)
        self.frames += frames
        return segment

    def _join(self, before: Segment, segment: Segment) -> None:
        """Across the start of a scene: one shot running on, a cross-fade or a cut."""
        runs_on = before.media == segment.media and (not segment.clip or before.first + before.frames == segment.first)
        if runs_on and segment.media and segment.media.is_photo:
            segment.held_frames = before.held_frames + before.frames
            segment.shot_frames += segment.held_frames
            for earlier in reversed(self.segments):
                earlier.shot_frames = segment.shot_frames
                if not earlier.held_frames:
                    break
        fade = min(to_frame(self.look.crossfade_seconds, self.rate), segment.frames)
        if before.clip:
            fade = min(fade, bounds(before.clip, self.rate)[1] - before.first - before.frames)
        if fade > 1 and not runs_on:
            segment.fade, segment.before = fade, before

    def _cards(self, cards: list[Card]) -> None:
        for card in cards:
            segment = self._add(0, card.name, to_frame(card.seconds, self.rate))
            blocks = card.blocks if self.lettered else []
            if card.name == "Credits":
                # These are not the user's words, so an emoji in one is left out and stops nothing.
                blocks = [(plain(self.lettering.typeface.drawable(text)), size, dim) for text, size, dim in blocks]
            with naming(0):
                segment.text_lines = self.lettering.card(blocks, 0, card.seconds + 1)

    def _scene(self, number: int, scene: Scene, recording: Recording | None) -> None:
        needed = LEAD_SECONDS + recording.seconds if recording else 0
        if scene_length(scene, self.rate) < max(1, to_frame(needed, self.rate)):
            raise BadInput("it is shorter than its line. Render it as a job, which makes it long enough.", "NOT_EXACT")
        first, name = self.frames, f"Scene {number}"
        segments = [self._add(number, name, clip_length(clip, self.rate), clip) for clip in clips_of(scene)]
        if scene.card_seconds:
            segments.append(self._add(number, name, to_frame(scene.card_seconds, self.rate)))
        fade = to_frame(FADE_SECONDS, self.rate)
        segments[0].from_black = min(fade, segments[0].frames // 2) if scene.fade_in else 0
        segments[-1].to_black = min(fade, segments[-1].frames // 2) if scene.fade_out else 0
        if recording:
            self.narration.append((self.seconds(first) + LEAD_SECONDS, recording))
        if self.lettered:
            self._caption(scene, segments, recording)
            for segment in segments:
                segment.text_lines += self.lettering.super(scene.super_text, self.seconds(segment.frames) + 1)

    def _caption(self, scene: Scene, segments: list[Segment], recording: Recording | None) -> None:
        first, length = segments[0].at, self.seconds(sum(segment.frames for segment in segments))
        # Times stay relative to the scene, so that a scene that has only moved is not encoded again.
        captions = []
        for segment in segments:
            if segment.clip and self.look.caption_text == "speech":
                offset = self.seconds(segment.at - first)
                captions += self._paged(_heard(segment.clip), offset, self.seconds(segment.frames))
        captions = captions or self._paged(scene.text if clips_of(scene) else spoken_text(scene), 0, length, recording)
        self.captions += [
            Caption(self.seconds(first) + start, self.seconds(first) + end, lines) for start, end, lines in captions
        ]
        if not clips_of(scene):
            segments[0].text_lines = self.lettering.card([(scene.text, 1.25, False)], 0, length + 1)
        elif self.look.captions == "burn":
            for segment in segments:
                self._burn(captions, segment, self.seconds(segment.at - first))

    def _burn(self, captions: list[Caption], segment: Segment, offset: float) -> None:
        for start, end, lines in captions:
            if start < offset + self.seconds(segment.frames) and end > offset:
                segment.text_lines += self.lettering.caption(lines, round(start - offset, 4), round(end - offset, 4))

    def _paged(self, text: str, start: float, seconds: float, recording: Recording | None = None) -> list[Caption]:
        """A page turns as the narrator reaches it, or else by the letters before it."""
        pages = self.lettering.pages(text, drawn=self.look.captions == "burn")
        letters_before = list(accumulate(_letters("".join(lines)) for lines in pages[:-1]))
        if recording:
            words = recording.spoken.words
            places = [0, *accumulate(len(word.text) for word in words)]
            times = [LEAD_SECONDS + time for time in (*(word.start_seconds for word in words), recording.seconds)]
        else:
            places, times = [0, _letters(text)], [0, seconds]
        turns = [start + float(turn) for turn in np.interp(letters_before, places, times)]
        return [Caption(*times) for times in zip([start, *turns], [*turns, start + seconds], pages, strict=False)]
