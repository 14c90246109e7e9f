"""Laying an exact timeline end to end: the segments of picture, the narration and the captions."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.media.frames import to_frame
from plotreel.text.sentences import plain
from plotreel.timeline.checks import check
from plotreel.timeline.clips import clips_of, shows_speaker
from plotreel.timeline.framing import Rect
from plotreel.timeline.relink import require_unchanged_sources
from plotreel.timeline.sources import media_of, naming
from plotreel.timeline.timing import LEAD_SECONDS, bounds, clip_length, frames_of, scene_length, spoken_text
from plotreel.timeline.titles import LONGEST_TITLE, Card, credit_cards, is_montage, section_title, title_card
from plotreel.timeline.words import paced, words_of_sound
from plotreel.v1.timeline_pb2 import Clip, Scene, TimedWord, Timeline

from .captions import Caption, Utterance, moved, pages_of, said_in, word_by_word
from .lettering import TextLine
from .narration import Recording, narrate, require_voice
from .segments import Canvas, Segment
from .workspace import Workspace

FADE_SECONDS = 1.0
HEADING_SECONDS, LOWER_THIRD_SECONDS = 2.5, 4.0
# A recorded line's caption stays up this long either side of its words, if there is room.
CAPTION_LEAD_SECONDS, CAPTION_TAIL_SECONDS = 0.25, 0.8


class Title(NamedTuple):
    """Text on the screen that is not a caption."""

    # "card", "super", "heading" or "lower third".
    kind: str
    text: str
    at: int
    frames: int


class Sound(NamedTuple):
    """A sound bite, or a run of the voice-over."""

    scene: int
    # When it starts in the film, in seconds.
    at: float
    clip: Clip
    is_bite: bool

    @property
    def end(self) -> float:
        return self.at + self.clip.end_seconds - self.clip.start_seconds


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
        self.sounds: list[Sound] = []
        self.titles: list[Title] = []
        # What is heard in each scene, by its number, and timed from its start.
        self.words: dict[int, list[TimedWord]] = {}
        self._utterances: list[Utterance] = []
        self.frames = 0
        texts = ["" if self.look.audio == "original" else spoken_text(scene) for scene in timeline.scenes]
        if any(texts):
            require_voice(self.look)
        recordings = narrate(texts, self.look.voice, timeline.pronunciations, workspace)
        self._cards(title_card(timeline))
        for number, (scene, recording) in enumerate(zip(timeline.scenes, recordings, strict=True), 1):
            with naming(number):
                self._scene(number, scene, recording)
        self._cards(credit_cards(timeline))
        if lettered:
            self._caption_all()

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
            self.titles.append(Title("card", "\n".join(block[0] for block in card.blocks), segment.at, segment.frames))
            blocks = card.blocks if self.lettered else []
            if card.name == "Credits":
                # These are not the user's words, so a character that no font has is left out and stops nothing.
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
        if scene.HasField("sound"):
            segments[0].is_speaker = shows_speaker(scene)
            self._lay_sound(Sound(number, self.seconds(first) + scene.sound_offset_seconds, scene.sound, scene.quote))
        titles = self._titles_of(number, scene, first)
        self.titles += titles
        if self.lettered:
            heard = [said for said in self._heard_in(scene, segments, recording) if said.words]
            self._utterances += heard
            self.words[number] = moved((word for said in heard for word in said.words), -self.seconds(first))
            for title in titles:
                self._letter(title, segments)

    def _lay_sound(self, sound: Sound) -> None:
        """Pieces that follow on in the recording, and in the film to within a frame, are played as one."""
        clip = Clip(path=sound.clip.path, audio_track=sound.clip.audio_track, end_seconds=sound.clip.end_seconds)
        clip.microphones.extend(sound.clip.microphones)
        clip.start_seconds = sound.clip.start_seconds + max(0, -sound.at)
        last = self.sounds[-1] if self.sounds else None
        follows = last and last.clip.path == clip.path and abs(last.clip.end_seconds - clip.start_seconds) < 1e-3
        if last and follows and abs(last.end - sound.at) < 1.5 * self.seconds(1):
            last.clip.end_seconds = clip.end_seconds
        elif clip.start_seconds < clip.end_seconds:
            self.sounds.append(sound._replace(at=max(0, sound.at), clip=clip))

    def _heard_in(self, scene: Scene, segments: list[Segment], recording: Recording | None) -> list[Utterance]:
        start, end = self.seconds(segments[0].at), self.seconds(self.frames)
        if scene.HasField("sound"):
            words = moved(words_of_sound(scene), start + scene.sound_offset_seconds - scene.sound.start_seconds)
            if not words:
                return []
            start = max(min(start, words[0].start_seconds), words[0].start_seconds - CAPTION_LEAD_SECONDS, 0)
            return [Utterance(start, min(end, words[-1].end_seconds + CAPTION_TAIL_SECONDS), words)]
        spoken = [self._said_in(segment) for segment in segments if self.look.caption_text == "speech"]
        if any(said.words for said in spoken) or (spoken and self.look.audio == "original" and clips_of(scene)):
            return spoken
        if recording:
            return [Utterance(start, end, moved(recording.spoken.words, start + LEAD_SECONDS))]
        text = scene.text if clips_of(scene) and not scene.quote else spoken_text(scene)
        return [Utterance(start, end, paced(text, start, end))]

    def _said_in(self, segment: Segment) -> Utterance:
        start, end = self.seconds(segment.at), self.seconds(segment.at + segment.frames)
        return Utterance(
            start, end, moved(said_in(segment.clip), start - segment.clip.start_seconds) if segment.clip else []
        )

    def _titles_of(self, number: int, scene: Scene, first: int) -> list[Title]:
        before, frames = self.timeline.scenes[number - 2] if number > 1 else Scene(), self.frames - first
        heading = section_title(scene.section) if scene.section != before.section else ""
        if number == 1 and is_montage(self.timeline):
            heading = self.timeline.title[: 2 * LONGEST_TITLE]
        speaker = scene.speaker if scene.speaker != before.speaker and scene.HasField("sound") else ""
        heading_frames, speaker_frames = (to_frame(s, self.rate) for s in (HEADING_SECONDS, LOWER_THIRD_SECONDS))
        titles = [
            Title("card", "" if clips_of(scene) else scene.text, first, frames),
            Title("super", scene.super_text, first, frames),
            Title(
                "heading", heading if self.look.titles and clips_of(scene) else "", first, min(frames, heading_frames)
            ),
            Title("lower third", speaker, first, min(frames, speaker_frames)),
        ]
        return [title for title in titles if title.text.strip()]

    def _letter(self, title: Title, segments: list[Segment]) -> None:
        start, end = self.seconds(title.at), self.seconds(title.at + title.frames)
        match title.kind:
            case "card":
                segments[0].text_lines = self.lettering.card([(title.text, 1.25, False)], 0, end - start + 1)
            case "super":
                for segment in segments:
                    segment.text_lines += self.lettering.super(title.text, self.seconds(segment.frames) + 1)
            case "heading":
                self._burn(self.lettering.heading(title.text, start, end), segments, is_low=False)
            case "lower third":
                self._burn(self.lettering.lower_third(title.text, start, end), segments)

    def _caption_all(self) -> None:
        """After the scenes are laid, since a sound bite can start under the scene before its own."""
        starts = [*(said.start for said in self._utterances[1:]), math.inf]
        # A card shows its own text.
        pictured = [s for s in self.segments if s.scene and clips_of(self.timeline.scenes[s.scene - 1])]
        for utterance, next_start in zip(self._utterances, starts, strict=False):
            said = utterance._replace(end=max(utterance.start, min(utterance.end, next_start)))
            first = max(0, bisect_right(pictured, said.start, key=lambda segment: self.seconds(segment.at)) - 1)
            under = pictured[first : bisect_left(pictured, said.end, key=lambda segment: self.seconds(segment.at))]
            with naming(under[-1].scene if under else 0):
                pages = pages_of(said, self.lettering, drawn=self.look.captions == "burn")
                self.captions += pages
                if self.look.captions == "burn":
                    self._burn(
                        [line for start, end, lines in pages for line in self.lettering.caption(lines, start, end)],
                        under,
                    )
                elif self.look.captions == "words":
                    self._burn(list(word_by_word(said, self.lettering)), under)

    def _lift(self, segment: Segment) -> float:
        """The pixels that captions are raised by, to clear subtitles that are burnt into the source."""
        if not (segment.clip and segment.clip.framing.HasField("subtitles")):
            return 0
        subtitles = Rect.of(segment.clip.framing.subtitles)
        shown = [subtitles.within(self.window(segment, number)) for number in (0, segment.frames)]
        return self.lettering.lift_over(min(band.top for band in shown), max(band.bottom for band in shown))

    def _burn(self, text_lines: list[TextLine], segments: list[Segment], is_low: bool = True) -> None:
        """Their times become the segment's own, so that a scene that has only moved is not encoded again."""
        for segment in segments:
            at, seconds = self.seconds(segment.at), self.seconds(segment.frames)
            lift = self._lift(segment) if is_low else 0
            for line in text_lines:
                start, end = max(0.0, round(line.start - at, 4)), round(line.end - at, 4)
                if start < seconds - 1e-3 and end > 1e-3:
                    segment.text_lines.append(replace(line, start=start, end=end, baseline=line.baseline - lift))
