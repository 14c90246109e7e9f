"""Speaking with a Piper voice."""

import json
import re
import threading
import wave
from pathlib import Path

import numpy as np
from piper import PiperVoice, SynthesisConfig
from piper.config import PiperConfig

from ..errors import BadInput
from ..loading import load_once
from .device import onnx_session
from .encoder import Floats
from .hub import VOICE_NAME, fetch, is_voice

VOICES = "rhasspy/piper-voices"

# espeak, which spells out the sounds, keeps global state.
_espeak = threading.Lock()


@load_once
def load_voice(name: str) -> PiperVoice:
    """By name, such as en_US-ljspeech-medium, or by the path of its .onnx file."""
    if name.endswith(".onnx"):
        model = Path(name)
    elif parts := VOICE_NAME.fullmatch(name):
        file = "/".join([parts[2], parts[1], parts[3], parts[4], f"{name}.onnx"])
        model = fetch(VOICES, (file, f"{file}.json")) / file
    if not is_voice(name) or not model.is_file():
        raise BadInput(f"There is no voice {name!r}. Name one from {VOICES}, such as en_US-john-medium.", "NO_VOICE")
    return PiperVoice(onnx_session(model), PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes())))


def speak(text: str, voice: str) -> tuple[Floats, int]:
    """Mono samples, and their rate."""
    piper = load_voice(voice)
    with _espeak:
        # Double brackets would switch Piper to reading phonemes.
        sentences = piper.phonemize(re.sub(r"[\[\]]", " ", text))
    # With no noise in the timing, a line always takes as long, so a timeline stays exact.
    steady = SynthesisConfig(noise_w_scale=0.0)
    parts = [piper.phoneme_ids_to_audio(piper.phonemes_to_ids(phonemes), steady) for phonemes in sentences if phonemes]
    return np.concatenate(
        [np.zeros(0, np.float32), *(np.ravel(np.asarray(part)) for part in parts)]
    ), piper.config.sample_rate


def write_wav(path: Path, samples: Floats, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
