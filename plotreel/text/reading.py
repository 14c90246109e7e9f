"""Reading a text file in whichever encoding it was saved."""

import io
import lzma
import re

import chardet

from plotreel.errors import BadInput
from plotreel.storage.places import Place

MAX_TEXT_BYTES = 64 * 2**20
# What editors and spreadsheets save. Rarer encodings would only win by chance on a short file.
ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be mac-roman cp874 cp1250 cp1251 cp1252 "
    "cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 iso8859-2 koi8-r koi8-u cp932 euc_jis_2004 iso2022_jp_2 gb18030 "
    "big5hkscs cp949"
).split()
USUAL = "Windows-1252"
# An accent or two is too little to tell one of these from the usual one.
_OTHER_LATIN = ("Windows-1250", "Windows-1254", "Windows-1257", "cp1258", "ISO-8859-2")
# chardet cannot tell a reading from one that puts a capital, a symbol or another alphabet inside a word.
_GARBLED = re.compile(r"[a-z][À-ÖØ-ÞŽŒŸ]|[A-Za-z][Ž‡•¿‹›†][a-z]|[A-Za-z][\u0370-\u06ff]|[\u0370-\u06ff][A-Za-z]")
# With more bytes than this outside ASCII, a tie is not a matter of chance.
FEW_ACCENTS = 3


def read_text(path: Place, limit: int = MAX_TEXT_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def read_bytes(path: Place, limit: int = MAX_TEXT_BYTES) -> bytes:
    with path.open("rb") as stored, lzma.open(stored) if path.suffix == ".xz" else stored as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise BadInput(f"{path} is over the limit of {limit >> 20} MB.", "LIMIT")
    return data


def decode(data: bytes, name: str) -> str:
    """With Unix line ends. `name` is for errors."""
    guesses = chardet.detect_all(data, ignore_threshold=True, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    likely = [guess["encoding"] for guess in guesses if guess["confidence"] >= 0.8 * guesses[0]["confidence"]]
    has_few_accents = len(data.translate(None, bytes(range(128)))) <= FEW_ACCENTS
    if has_few_accents and likely[0] in _OTHER_LATIN:
        likely.append(USUAL)
    readings = {code: io.TextIOWrapper(io.BytesIO(data), code, "replace").read() for code in likely if code}
    if not readings:
        raise BadInput(f"{name} is not a text file. Save it as plain text in UTF-8.", "NOT_TEXT")
    if len(readings) == 1:
        return readings.popitem()[1]
    flaws = {code: len(_GARBLED.findall(text)) for code, text in readings.items()}
    best = min(flaws, key=flaws.__getitem__)
    tied = flaws.get(USUAL) == flaws[best]
    if tied and readings[USUAL] != readings[best] and has_few_accents:
        raise BadInput(
            f"{name} could be in {best} or in {USUAL}, and its accents differ between them. Save it as UTF-8.",
            "AMBIGUOUS_TEXT",
        )
    return readings[best]
