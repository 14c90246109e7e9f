"""Which voice speaks a language, and where its file is."""

from pathlib import Path

from plotreel.errors import BadInput, Refused
from plotreel.runtime.settings import settings
from plotreel.text.language import language_name

from .hub import VOICE_NAME, fetch, is_voice

VOICES = "rhasspy/piper-voices"
# One of Piper's for each language.
USUAL_VOICES = """
    ar_JO-kareem-medium ca_ES-upc_ona-medium cs_CZ-jirka-medium da_DK-talesyntese-medium de_DE-thorsten-medium
    el_GR-rapunzelina-low en_US-ljspeech-medium es_ES-davefx-medium fa_IR-amir-medium fi_FI-harri-medium
    fr_FR-siwis-medium hu_HU-anna-medium it_IT-paola-medium nl_BE-nathalie-medium no_NO-talesyntese-medium
    pl_PL-gosia-medium pt_BR-faber-medium ro_RO-mihai-medium ru_RU-denis-medium sk_SK-lili-medium sv_SE-nst-medium
    sw_CD-lanfrica-medium tr_TR-dfki-medium uk_UA-lada-x_low vi_VN-vais1000-medium zh_CN-huayan-medium
""".split()


def language_spoken_by(voice: str) -> str:
    """Empty if its name does not say."""
    named = VOICE_NAME.fullmatch(Path(voice).name.removesuffix(".onnx"))
    return named[2] if named else ""


def voice_for(language: str) -> str:
    """The server's own come first. Empty if there is none."""
    own = settings().voice
    if not language or (language == "en" and not language_spoken_by(own)):
        return own
    return next(
        (voice for voice in (own, *settings().models, *USUAL_VOICES) if language_spoken_by(voice) == language), ""
    )


def voice_file(name: str) -> Path:
    """By name, such as en_US-ljspeech-medium, or by the path of its .onnx file."""
    if name.endswith(".onnx"):
        model = Path(name)
    elif parts := VOICE_NAME.fullmatch(name):
        file = "/".join([parts[2], parts[1], parts[3], parts[4], f"{name}.onnx"])
        model = fetch(VOICES, (file, f"{file}.json")) / file
    if not is_voice(name) or not model.is_file():
        raise BadInput(f"There is no voice {name!r}. Name one from {VOICES}, such as en_US-john-medium.", "NO_VOICE")
    return model


def no_voice(language: str, cause: str = "") -> Refused:
    return Refused(
        f"No voice for {language_name(language)} is at hand{cause}. Give a Piper voice with --voice, or use "
        "--audio original or --plan-only. If the script is in another language, say so with --language.",
        "NO_VOICE",
    )
