"""Finding which tracks and channels of a source, and of the recorders beside it, hold its speech."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plotreel.errors import BadInput
from plotreel.media.probing import Media
from plotreel.media.signals import Signal, blocks, track_of
from plotreel.models.encoder import Floats

RATE, FRAME_SAMPLES, BLOCK_FRAMES = 16_000, 512, 4096
FRAMES_A_SECOND = RATE // FRAME_SAMPLES
# A track's channels are compared in this many excerpts.
EXCERPTS, EXCERPT_SECONDS = 3, 30
# In ordinary stereo the sides are at least this alike, and within this many decibels.
STEREO_LIKENESS, STEREO_BALANCE = 0.5, 6.0
OUT_OF_PHASE, SAME_SIGNAL = -0.5, 0.98
# In decibels: what is silence, and how much weaker than the other a dead side is.
SILENCE, INAUDIBLE, DEAD_SIDE = -90.0, -70.0, 20.0
# Timecode and test tones peak at no more than this many times their usual level.
TONE_CREST = 1.8
VOICED, LEAST_SPEECH_SECONDS = 0.35, 0.5
# A later microphone is preferred if it hears this much more speech, or is this many decibels cleaner.
MORE_SPEECH, CLEANER = 1.5, 6.0
# Each against its own loudest, in decibels: a voice that is this near is the microphone's own speaker.
NEAR = 9.0
# A microphone is added if the others miss this share of what its own speaker says.
MISSED = 0.3
MOST_GAIN = 24.0
# In decibels: how much quieter a microphone is between its turns, and the least that a turn is.
BETWEEN_TURNS, FAINTEST, MOST_OVERLAP = 20.0, -45.0, 0.1


class _Voice(NamedTuple):
    """What one signal hears, by the frame."""

    signal: Signal
    decibels: Floats
    voiced: NDArray[np.bool_]

    @property
    def seconds(self) -> float:
        return float(self.voiced.sum() / FRAMES_A_SECOND)

    @property
    def peak(self) -> float:
        return float(np.percentile(self.decibels[self.voiced], 95))

    @property
    def over_noise(self) -> float:
        return self.peak - float(np.percentile(self.decibels, 10))

    def near(self) -> NDArray[np.bool_]:
        """Within half a second of its own speaker's voice."""
        loud = self.voiced & (self.decibels > self.peak - NEAR)
        near: NDArray[np.bool_] = np.convolve(loud, np.ones(FRAMES_A_SECOND))[FRAMES_A_SECOND // 2 :][: len(loud)] > 0
        return near


def _decibels(power: Floats) -> Floats:
    levels: Floats = np.maximum(10 * np.log10(power + 1e-12), SILENCE)
    return levels


def _excerpts(whole: Signal, seconds: float) -> Floats:
    """End to end, with a column for each channel."""
    channels = whole.media.tracks[whole.track].channels
    count = min(EXCERPTS, 1 + int(seconds // (2 * EXCERPT_SECONDS)))
    length = EXCERPT_SECONDS if count > 1 else seconds
    excerpts = [np.zeros((1, channels), np.float32)]
    for number in range(count):
        sound = track_of(whole, RATE, (number + 0.5) * seconds / count - length / 2).filter("atrim", duration=length)
        excerpts += blocks(sound, whole.media, channels, BLOCK_FRAMES * FRAME_SAMPLES)
    return np.concatenate(excerpts)


def _parts_of(whole: Signal, seconds: float) -> tuple[list[Signal], Signal]:
    """What in a track may be a microphone, and how the track is played if nobody speaks."""
    track = whole.media.tracks[whole.track]
    if track.channels == 1 or not track.is_discrete:
        return [whole], whole
    heard = _excerpts(whole, seconds)
    products = heard.T @ heard / len(heard)
    power = products.diagonal() + 1e-12
    levels, likeness = _decibels(power), products / np.sqrt(np.outer(power, power))
    is_stereo = track.channels == 2
    if is_stereo and likeness[0, 1] > STEREO_LIKENESS and np.ptp(levels) < STEREO_BALANCE:
        return [whole], whole
    loudest_first = np.argsort(-levels.round(), kind="stable").tolist()
    distinct: list[int] = []
    for channel in loudest_first:
        if all(abs(likeness[channel, other]) < SAME_SIGNAL for other in distinct):
            distinct.append(channel)
    is_tone = np.percentile(np.abs(heard), 99.9, axis=0) < TONE_CREST * np.sqrt(power)
    real = [channel for channel in loudest_first if levels[channel] > INAUDIBLE and not is_tone[channel]]
    is_lopsided = np.ptp(levels) > DEAD_SIDE or likeness[0, 1] < OUT_OF_PHASE or len(real) == 1
    unspoken = whole._replace(channel=(real or loudest_first)[0] + 1) if is_stereo and is_lopsided else whole
    return [whole._replace(channel=channel + 1) for channel in distinct], unspoken


def _voices(parts: Sequence[Signal], seconds: float) -> list[_Voice]:
    """Of the parts of one track."""
    from faster_whisper.vad import get_vad_model

    media, frames = parts[0].media, int(seconds * RATE) // FRAME_SAMPLES + 1
    voices = [_Voice(part, np.full(frames, SILENCE, np.float32), np.zeros(frames, bool)) for part in parts]
    channels = media.tracks[parts[0].track].channels if parts[0].channel else 1
    sound = track_of(parts[0], RATE).filter("atrim", end_sample=frames * FRAME_SAMPLES)
    for number, block in enumerate(blocks(sound, media, channels, BLOCK_FRAMES * FRAME_SAMPLES)):
        block = np.pad(block, ((0, -len(block) % FRAME_SAMPLES), (0, 0)))
        for signal, decibels, voiced in voices:
            own = np.ascontiguousarray(block[:, max(0, signal.channel - 1)])
            levels = _decibels(np.square(own).reshape(-1, FRAME_SAMPLES).mean(1))
            during = slice(number * BLOCK_FRAMES, number * BLOCK_FRAMES + len(levels))
            decibels[during] = levels
            if levels.max() > SILENCE:
                # A microphone may have been recorded very low.
                voiced[during] = get_vad_model()(own / np.abs(own).max()).ravel() > VOICED
    return voices


def _taking_turns(voice: _Voice, spoken: NDArray[np.bool_]) -> _Voice | None:
    """The detector misses a voice on a radio or under music. This one sounds only while the others do not speak."""
    sounding = voice.decibels > max(voice.decibels.max() - BETWEEN_TURNS, FAINTEST)
    is_heard = sounding.sum() >= LEAST_SPEECH_SECONDS * FRAMES_A_SECOND
    overlap = (sounding & spoken).sum() / max(1, int(np.minimum(sounding.sum(), spoken.sum())))
    return voice._replace(voiced=sounding) if is_heard and overlap < MOST_OVERLAP else None


def _mix_of(voices: Sequence[_Voice], others: Sequence[_Voice], camera: Media) -> list[Signal]:
    """The best microphone, and any that hears someone whom it does not."""
    best = voices[0]
    for voice in voices[1:]:
        is_cleaner = voice.over_noise > best.over_noise + CLEANER and voice.seconds > best.seconds / MORE_SPEECH
        if is_cleaner or voice.seconds > MORE_SPEECH * best.seconds:
            best = voice
    signals, heard = [best.signal], best.near()
    times, (first, last) = np.arange(len(heard)) * FRAME_SAMPLES / RATE, best.signal.span
    for voice in [*voices, *others]:
        near = voice.near()
        if voice.signal.media == camera:
            # It stands in anyway where the best is not running.
            near &= (first <= times) & (times < last)
        if (near & ~heard).sum() > MISSED * near.sum():
            gain = float(np.clip(best.peak - voice.peak, -MOST_GAIN, MOST_GAIN))
            signals.append(voice.signal._replace(decibels=round(gain, 1)))
            heard |= near
    return signals


def _tracks_of(media: Media, offset: float = 0) -> list[Signal]:
    usable = [number for number, track in enumerate(media.tracks) if track.channels]
    main = [number for number in usable if not media.tracks[number].is_aside]
    return [Signal(media, number, offset=offset) for number in main or usable]


def _survey(tracks: Sequence[Signal], media: Media, listen: bool) -> tuple[list[Signal], list[Signal]]:
    """The signals that hold speech, and what to play if none does. A track that fails to decode is passed over."""
    voices, unspoken, seconds = list[_Voice](), list[Signal](), media.duration
    for whole in tracks:
        with suppress(BadInput):
            parts, plain = _parts_of(whole, seconds)
            if listen or len(tracks) > 1 or len(parts) > 1:
                voices += _voices(parts, seconds)
            unspoken.append(plain)
    sounding = {(voice.signal.media.path, voice.signal.track) for voice in voices if voice.decibels.max() > INAUDIBLE}
    unspoken.sort(key=lambda signal: (signal.media.path, signal.track) not in sounding)
    speaking = [voice for voice in voices if voice.seconds >= LEAST_SPEECH_SECONDS]
    if not speaking:
        return [], unspoken[:1]
    spoken = np.any([voice.voiced for voice in speaking], 0)
    others = (_taking_turns(voice, spoken) for voice in voices if voice.seconds < LEAST_SPEECH_SECONDS)
    return _mix_of(speaking, [voice for voice in others if voice], media), unspoken[:1]


def speech_signals(media: Media, in_sync: Sequence[Signal] = (), likely: Sequence[Signal] = ()) -> list[Signal]:
    """Of the recorders' files, those that are only `likely` to be in sync are used if nothing else has speech."""

    def tracks_of(recordings: Sequence[Signal]) -> list[Signal]:
        return [track for recording in recordings for track in _tracks_of(recording.media, recording.offset)]

    speech, unspoken = _survey([*tracks_of(in_sync), *_tracks_of(media)], media, listen=bool(likely))
    if likely and not speech:
        speech = _survey(tracks_of(likely), media, listen=True)[0]
    return speech or unspoken or _tracks_of(media)[:1]
