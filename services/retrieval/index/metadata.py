"""Titles and descriptions, from yt-dlp's info JSON and from a user's CSV."""

import json
import re
import unicodedata

from plotreel.errors import BadInput
from plotreel.media.probing import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from plotreel.storage.places import Place
from plotreel.text.reading import read_text
from plotreel.text.tables import read_table, unclosed_quote

from .scan import without_tags

MAX_CHARACTERS = 5000
_COLUMNS = {"file": ["filename", "file name", "path", "video", "clip", "id", "name"], "title": [], "description": []}
_SUFFIXES = "|".join(map(re.escape, sorted(VIDEO_SUFFIXES | PHOTO_SUFFIXES)))
_ANOTHER_ROW = re.compile(rf"(?i)\n[^\n,;\t|]{{1,200}}(?:{_SUFFIXES})(?:,\S|[;\t|])")


def tidy(text: object) -> str:
    words = text.encode(errors="replace").decode().split() if isinstance(text, str) else []
    return " ".join(words)[:MAX_CHARACTERS]


def read_info(path: Place) -> list[str]:
    try:
        info = json.loads(read_text(path))
        return [tidy(info.get("title")), tidy(info.get("description"))]
    except (ValueError, AttributeError, RecursionError) as error:
        raise BadInput("it is not a JSON object.") from error


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().replace("\\", "/").removeprefix("./")).casefold()


class Metadata:
    """A CSV whose rows name a file by path, by name or by name without extension."""

    def __init__(self, path: Place) -> None:
        self.path = path
        self.rows: dict[str, list[str]] = {}
        self.used: set[str] = set()
        for number, row in read_table(path, _COLUMNS, required=["file"]):
            if row.keys() == {"file"}:
                raise BadInput(f"The header of {path} needs the column title or description.", "BAD_TABLE")
            # A later row's inch mark can close a stray quote, which leaves the CSV valid.
            if any(_ANOTHER_ROW.search(cell) for cell in row.values()):
                raise unclosed_quote(number, path)
            values = [tidy(row.get("title")), tidy(row.get("description"))]
            if row["file"] and self.rows.setdefault(_key(row["file"]), values) != values:
                raise BadInput(f"Row {number} of {path} describes {row['file']} again. Keep one.", "BAD_TABLE")

    def describe(self, path: Place) -> list[str]:
        tails = ["/".join(path.parts[start:]) for start in range(1, len(path.parts))]
        for name in map(_key, [str(path), *tails, path.stem, without_tags(path)]):
            if name in self.rows:
                self.used.add(name)
                return self.rows[name]
        return []
