"""Speaking with a Piper voice."""

import json
import re
import threading
import wave
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from piper_tts import PiperVoice, SynthesisConfig
from piper_tts.config import PiperConfig
from piper_tts.patch_voice_with_alignment import add_alignment_output

from plotreel.runtime.loading import load_once

from .device import onnx_session
from .encoder import Floats
from .voices import voice_file

# espeak, which spells out the sounds, keeps global state.
_espeak = threading.Lock()
# Double brackets would switch Piper to reading phonemes, and it reads out the names of emoji.
_UNSPOKEN = re.compile(
    "[\\[\\]\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\u20e3\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f]"
)


@load_once
def load_voice(name: str) -> PiperVoice:
    model = voice_file(name)
    # With this output the model says how long each sound lasts.
    graph = onnx.load(model)
    add_alignment_output(graph)
    config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
    return PiperVoice(onnx_session(graph.SerializeToString()), config)


class Speech(NamedTuple):
    # Mono.
    samples: Floats
    rate: int
    # When each word starts and ends, in seconds.
    word_times: list[tuple[float, float]]


def _phonemes(piper: PiperVoice, text: str) -> list[list[str]]:
    """Those of each sentence."""
    with _espeak:
        sentences = piper.phonemize(_UNSPOKEN.sub(" ", text))
    known = piper.config.phoneme_id_map
    return [[phoneme for phoneme in sentence if phoneme in known] for sentence in sentences if sentence]


def speak(words: Sequence[str], voice: str) -> Speech:
    """One of `words` may be several, as a number is."""
    piper = load_voice(voice)
    rate = piper.config.sample_rate
    # With no noise in the timing, a line always takes as long, so a timeline stays exact.
    steady = SynthesisConfig(noise_w_scale=0.0)
    parts, sounds, elapsed = [np.zeros(0, np.float32)], [], 0
    for phonemes in _phonemes(piper, " ".join(words)):
        samples, lengths = piper.phoneme_ids_to_audio(piper.phonemes_to_ids(phonemes), steady, include_alignments=True)
        assert lengths is not None
        # Each phoneme is followed by a pad, and so is the mark that starts the sentence.
        ends = (elapsed + np.cumsum(lengths)[1::2]) / rate
        sounds += [_Sound(*timed) for timed in zip(phonemes, ends, ends[1:], strict=False)]
        parts.append(np.ravel(samples))
        elapsed += len(parts[-1])
    alone = [list(chain.from_iterable(_phonemes(piper, word))) for word in words]
    return Speech(np.concatenate(parts), rate, _word_times(alone, sounds))


class _Sound(NamedTuple):
    phoneme: str
    start: float
    end: float


def _word_times(words: list[list[str]], sounds: list[_Sound]) -> list[tuple[float, float]]:
    """In a sentence espeak runs words together and changes their vowels, so each word's own sounds are looked for."""
    alone = [(number, phoneme) for number, word in enumerate(words) for phoneme in word if phoneme.isalpha()]
    sounds = [sound for sound in sounds if sound.phoneme.isalpha()]
    matcher = SequenceMatcher(None, [phoneme for _, phoneme in alone], [s.phoneme for s in sounds], autojunk=False)
    heard: dict[int, list[_Sound]] = defaultdict(list)
    for _, first, last, first_sound, last_sound in matcher.get_opcodes():
        for at in range(first_sound, last_sound):
            own = first + (at - first_sound) * (last - first) // (last_sound - first_sound)
            if alone:
                heard[alone[min(own, len(alone) - 1)][0]].append(sounds[at])
    times, end = [], 0.0
    for number in range(len(words)):
        start, end = (heard[number][0].start, heard[number][-1].end) if heard[number] else (end, end)
        times.append((float(start), float(end)))
    return times


def write_wav(path: Path, samples: Floats, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
