"""Titles and descriptions, from yt-dlp's info JSON and from a user's CSV."""

import csv
import io
import json
import unicodedata
from pathlib import Path

from plotreel.errors import BadInput
from plotreel.files import read_text

MAX_CHARACTERS = 5000
_COLUMNS = (
    ("file", "filename", "file name", "path", "video", "clip", "id", "name"),
    ("title",),
    ("description",),
)


def tidy(text: object) -> str:
    words = text.encode(errors="replace").decode().split() if isinstance(text, str) else []
    return " ".join(words)[:MAX_CHARACTERS]


def read_info(path: Path) -> list[str]:
    try:
        info = json.loads(read_text(path))
        return [tidy(info.get("title")), tidy(info.get("description"))]
    except (ValueError, AttributeError, RecursionError) as error:
        raise BadInput("it is not a JSON object.") from error


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().replace("\\", "/").removeprefix("./")).casefold()


class Metadata:
    """A CSV whose rows name a file by path, by name or by name without extension."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[str, list[str]] = {}
        self.used: set[str] = set()
        text = read_text(path)
        try:
            for delimiter in ",;\t|":
                if self._read(list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))):
                    return
        except csv.Error as error:
            raise BadInput(f"{path} cannot be read as CSV: {error}. Check its quotes.", "BAD_METADATA") from error
        raise BadInput(f"{path} needs a header row with the column file, and title or description.", "BAD_METADATA")

    def _read(self, rows: list[list[str]]) -> bool:
        for at, row in enumerate(rows[:50]):
            header = [" ".join(cell.casefold().replace("_", " ").split()) for cell in row]
            file, *texts = (next((header.index(n) for n in names if n in header), None) for names in _COLUMNS)
            if file is None or texts == [None, None]:
                continue
            for number, cells in enumerate(rows[at + 1 :], at + 2):
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise BadInput(
                        f"Row {number} of {self.path} has more cells than the header. Quote its text.",
                        "BAD_METADATA",
                    )
                cells += [""] * len(header)
                values = ["" if column is None else tidy(cells[column]) for column in texts]
                if (
                    cells[file].strip()
                    and cells[: len(row)] != row
                    and self.rows.setdefault(_key(cells[file]), values) != values
                ):
                    raise BadInput(
                        f"Row {number} of {self.path} describes {cells[file]} again. Keep one.",
                        "BAD_METADATA",
                    )
            return True
        return False

    def describe(self, path: Path) -> list[str]:
        tails = ["/".join(path.parts[start:]) for start in range(1, len(path.parts))]
        for name in map(_key, [str(path), *tails, path.stem, path.name.partition(".")[0]]):
            if name in self.rows:
                self.used.add(name)
                return self.rows[name]
        return []
