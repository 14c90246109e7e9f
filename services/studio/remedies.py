"""The server's advice is for the command line. On the page, each such sentence gives way to what can be done there."""

import re

from plotreel.errors import PlotreelError

# By what the sentence mentions. The first that it does is taken.
REMEDIES = {
    "plotreel relink": "Under Storyboard, you can use it as it is now, or have the shot replaced.",
    "plotreel index --metadata": "Try other words, or add a table of descriptions under Library.",
    "plotreel index": "Add the footage under Library.",
    "plotreel library": "Under Library, delete the library and add its footage again, or make a new one.",
    "plotreel swap": "Search for a shot instead.",
    "plotreel train synth": "Untick the choice to draw weak scenes.",
    "plotreel train plot": "",
    "plotreel jobs": "",
    "plotreel serve": "Try again in a moment.",
    "Run the command again": "Try again in a moment.",
    "PLOTREEL_HOME": "",
    "PLOTREEL_ROOTS": "Choose the files or drop them here, and they are copied in.",
    "PLOTREEL_TOKEN ": "Sign in again.",
    "--language": "",
    "--voice": "Under Finish, choose another voice, or the original sound.",
    "--plan-only": "",
    "--fresh": "",
    "--font": "Reword it, or choose a font under Finish.",
    "--length": "",
    "--writer": "Try again, or with other words.",
    "--library": "Make a new library under Library.",
    "index the footage": "Plug in its drive, or add its new folder under Library.",
    "index its new place": "Plug in its drive, or add its new folder under Library.",
}
# A user's own words stand in quotes, and are left as they are.
_SENTENCE = re.compile(r"""(?:"[^"]*"|.)+?(?:\.(?: +|$)|$)""")
_QUOTED = re.compile(r'"[^"]*"')


def _on_the_page(sentence: str) -> str:
    unquoted = _QUOTED.sub("", sentence)
    return next((remedy for mention, remedy in REMEDIES.items() if mention in unquoted), sentence.strip())


def reworded(message: str) -> str:
    sentences = map(_on_the_page, _SENTENCE.findall(" ".join(message.split())))
    return " ".join(dict.fromkeys(filter(None, sentences)))


def described(error: PlotreelError) -> dict[str, str]:
    return error.facts() | {"message": reworded(str(error))}
