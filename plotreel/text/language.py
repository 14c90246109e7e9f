"""Telling which language a text is in."""

import re
from typing import Any

import pycountry

from plotreel.errors import BadInput
from plotreel.runtime.loading import load_once

# How much likelier than English another language must be, in log odds. A few words are taken for English.
LEAD_OVER_ENGLISH = 12.0
ENOUGH_CHARACTERS = 5000
# Rarer languages would only win by chance on a short text. They can still be asked for.
DETECTED = (
    "am ar bg bn ca cs da de el en es et fa fi fr gu he hi hr hu hy id is it ja ka km kn ko lt lv ml mr my ne nl no "
    "pa pl pt ro ru si sk sl sr sv sw ta te th tl tr uk ur vi zh zu"
).split()
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|his|they|she|that|this|from|you|it|are|of|at|by|into)\b")


@load_once
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(DETECTED)
    return identifier


def language_of(text: str) -> str:
    """Its two-letter code."""
    # Loading the model takes most of a second, which plain English is spared.
    words = len(text.split())
    if text.isascii() and (words <= 2 or 10 * len(_ENGLISH.findall(text)) >= words):
        return "en"
    odds: dict[str, float] = dict(_identifier().rank(text[:ENOUGH_CHARACTERS]))
    best = max(odds, key=odds.__getitem__)
    return best if odds[best] - odds["en"] > LEAD_OVER_ENGLISH else "en"


def language_code(given: str) -> str:
    """The two-letter code for "de", "de-AT", "deu" or "German"."""
    name = given.replace("_", "-").partition("-")[0]
    found = pycountry.languages.get(alpha_2=name) or pycountry.languages.get(alpha_3=name)
    code: str = getattr(found or pycountry.languages.get(name=name), "alpha_2", "")
    if not code:
        raise BadInput(f"There is no language {given!r}. Give a code such as en or de.", "SETTING")
    return code


def language_name(code: str) -> str:
    name: str = getattr(pycountry.languages.get(alpha_2=code), "name", code)
    return name
