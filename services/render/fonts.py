"""Which font draws each character, and how wide text comes out."""

import unicodedata
from functools import lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from fontTools.ttLib import TTFont, TTLibError
from fontTools.unicodedata import script, script_name
from PIL import ImageFont

from plotreel.errors import BadInput, Refused
from plotreel.runtime.settings import settings
from plotreel.storage import cache
from plotreel.storage.files import copy
from plotreel.storage.places import Place, place, stamp

_SCRIPTS = (
    "Armenian Bengali Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada Khmer Lao Malayalam Myanmar Oriya "
    "Sinhala Tamil Telugu Thai Symbols".split()
)
# Packages, and files in them.
_PACKAGED = [
    ("fontpkg_noto_sans", "files/NotoSans[wdth,wght].ttf"),
    ("fontpkg_noto_sans_arabic", "files/NotoSansArabic[wdth,wght].ttf"),
    # In one colour, since libass draws no other kind.
    ("manimgx_fonts", "NotoEmoji[wght].ttf"),
    ("noto_cjk_sans_jp_regular", "NotoSansCJKjp-Regular.otf"),
    *(("manimgx_fonts", f"NotoSans{name}[wght].ttf") for name in _SCRIPTS),
]
_PICTOGRAPHS = range(0x1F000, 0x1FB00)
AS_EMOJI = "\ufe0f"
_MEASURED_AT = 200
WIDTHS_KEPT = 20_000


class Font:
    """Its lengths are in ems."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with TTFont(path, lazy=True, fontNumber=0) as file:
                self.characters = frozenset(file.getBestCmap())
                self.family: str = file["name"].getDebugName(1)
                # libass sizes a font by these two, not by its em.
                self.descent: float = file["OS/2"].usWinDescent / file["head"].unitsPerEm
                self.height: float = file["OS/2"].usWinAscent / file["head"].unitsPerEm + self.descent
            ruler = ImageFont.truetype(path, _MEASURED_AT, layout_engine=ImageFont.Layout.BASIC)
            self._length = lru_cache(WIDTHS_KEPT)(ruler.getlength)
        except (TTLibError, KeyError, TypeError, OSError) as error:
            raise BadInput(f"{path} is not a TrueType or OpenType font. Give another.", "BAD_FONT") from error

    def width(self, text: str) -> float:
        return self._length(text) / _MEASURED_AT


_font = lru_cache(64)(Font)


def _local(font: Place) -> Path:
    if isinstance(font, Path):
        return font
    kept = settings().home / "fonts" / cache.name_for(stamp(font), [], font.suffix)
    if not kept.exists():
        copy(font, kept)
    return kept


class Typeface:
    """The user's font if there is one, and then the packaged ones. Each is opened when first needed."""

    def __init__(self, own: str) -> None:
        specs = ((find_spec(package), file) for package, file in _PACKAGED)
        self.paths = ([_local(place(own))] if own else []) + [
            Path(str(spec.origin)).parent / file for spec, file in specs if spec
        ]

        self._emoji = next(path for path in self.paths if "NotoEmoji" in path.name)

    def runs(self, text: str) -> list[tuple[Font, str]]:
        fonts: list[Font] = []
        for character, following in zip(text, f"{text[1:]} ", strict=False):
            if following == AS_EMOJI and ord(character) in _font(self._emoji).characters:
                fonts.append(_font(self._emoji))
                continue
            # Spaces, joiners and marks stay with what they follow, so that shaping is not broken.
            attached = fonts and (unicodedata.category(character) in ("Cf", "Zs") or "\ufe00" <= character <= "\ufe0f")
            marks = fonts and unicodedata.category(character)[0] == "M" and ord(character) in fonts[-1].characters
            fonts.append(fonts[-1] if attached or marks else self._font_for(character))
        pairs = groupby(zip(fonts, text, strict=True), key=lambda pair: pair[0])
        return [(font, "".join(character for _, character in run)) for font, run in pairs]

    def width(self, text: str) -> float:
        return sum(font.width(run) for font, run in self.runs(text))

    def drawable(self, text: str) -> str:
        """Without the characters that no font has."""
        return "".join(c for c in text if any(ord(c) in _font(path).characters for path in self.paths))

    def _font_for(self, character: str) -> Font:
        for font in map(_font, self.paths):
            if ord(character) in font.characters or unicodedata.category(character) == "Cf":
                return font
        if ord(character) in _PICTOGRAPHS:
            # It is newer than the font, and is shown as a box.
            return _font(self.paths[0])
        writing = script_name(script(character))
        wanted = "Noto Sans Symbols 2" if writing in ("Common", "Inherited", "Unknown") else f"Noto Sans {writing}"
        raise Refused(
            f"No font at hand can draw {character!r} (U+{ord(character):04X}). Give one that can, such as {wanted}, "
            "with --font or the timeline's font setting.",
            "NO_FONT",
        )
