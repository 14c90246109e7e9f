"""Finding the footage in a folder, and the sidecars that belong to each piece."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pycountry

from plotreel import tasks
from plotreel.media import CAPTION_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES, is_film_subtitles

RAW_SUFFIXES = frozenset(".ari .arw .braw .cr2 .cr3 .crm .dng .nef .nev .orf .r3d .raf .rw2".split())
SYSTEM_FOLDERS = frozenset(
    {
        "$recycle.bin",
        "recycler",
        "trash",
        "#recycle",
        "@eadir",
        "__macosx",
        "system volume information",
        "lost+found",
        "thmbnl",
        "avchdtn",
    }
)
# Words that stand between a video's name and a caption file's extension, as a language does.
_TAGS = frozenset({"auto", "captions", "cc", "default", "dfxp", "forced", "sdh", "subs", "subtitles", "ttml"})
_NOT_SPEECH = re.compile(r"(?:^|[-._ ])(?:chapters|live_chat|thumbnails)$")
_CAPTION_XML = re.compile(rb"<(?:\w+:)?(?:tt|transcript|timedtext)[\s>]")


@dataclass
class Found:
    path: Path
    kind: str
    # Best first.
    captions: list[Path] = field(default_factory=list)
    info: Path | None = None

    @property
    def sidecars(self) -> list[Path]:
        return self.captions + ([self.info] if self.info else [])


@dataclass
class Scan:
    found: list[Found] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    # The folders that could be read.
    listed: set[Path] = field(default_factory=set)


@cache
def language_of(tag: str) -> str:
    """The two-letter code for "en", "en-US", "eng" or "English", and nothing for any other word."""
    word = re.split("[-_]", tag)[0]
    for key in ("alpha_2", "alpha_3", "bibliographic", "name"):
        if code := getattr(pycountry.languages.get(**{key: word}), "alpha_2", ""):
            return str(code)
    return ""


def scan(folder: Path, language: str) -> Scan:
    result, seen = Scan(), set()
    raw: list[Path] = []

    def unlisted(error: OSError) -> None:
        result.skipped.append((Path(error.filename), f"{error.strerror}."))

    for here, folders, names in os.walk(folder, onerror=unlisted, followlinks=True):
        tasks.check()
        if (real := os.path.realpath(here)) in seen:
            folders.clear()
            continue
        seen.add(real)
        result.listed.add(Path(here))
        folders[:] = sorted(name for name in folders if name[0] != "." and name.lower() not in SYSTEM_FOLDERS)
        files = [Path(here, name) for name in sorted(names) if name[0] != "."]
        raw += [file for file in files if file.suffix.lower() in RAW_SUFFIXES]
        result.found += _in_folder(files, language_of(language) or language)
    if raw:
        more = f" and {len(raw) - 1} more" if len(raw) > 1 else ""
        result.skipped.append((raw[0], f"camera RAW is not supported (this file{more}). Export it as ProRes or JPEG."))
    return result


def _in_folder(files: list[Path], language: str) -> list[Found]:
    videos = [Found(file, "video") for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    names = {name.casefold() for video in videos for name in (video.path.stem, video.path.name)}
    infos = {
        file.name.casefold()[: -len(".info.json")]: file for file in files if file.name.lower().endswith(".info.json")
    }
    ranked: dict[str, list[tuple[tuple[int, bool, int], Path]]] = defaultdict(list)
    for file in filter(_is_captions, files):
        name, tags = file.stem.casefold(), []
        while name not in names and "." in name and ((tag := name.rpartition(".")[2]) in _TAGS or language_of(tag)):
            name = name.rpartition(".")[0]
            tags.append(tag)
        if name in names or not (_NOT_SPEECH.search(name) or is_film_subtitles(file)):
            spoken = set(map(language_of, tags)) - {""}
            distance = 0 if language in spoken else 2 if spoken else 1
            ranked[name].append(((distance, "forced" in tags, CAPTION_SUFFIXES.index(file.suffix.lower())), file))

    def captions(*keys: str) -> list[Path]:
        return [file for _, file in sorted(pair for key in keys for pair in ranked.get(key, []))]

    for video in videos:
        stem = video.path.stem.casefold()
        video.captions, video.info = captions(stem, video.path.name.casefold()), infos.get(stem)
    offline = [
        Found(captions(name)[0], "offline", captions(name)[:1], infos.get(name)) for name in ranked if name not in names
    ]
    # A picture named after a video is its thumbnail.
    taken = names | ranked.keys() | infos.keys()
    photos = [
        Found(file, "photo")
        for file in files
        if file.suffix.lower() in PHOTO_SUFFIXES and file.stem.casefold() not in taken
    ]
    return videos + photos + offline


def _is_captions(file: Path) -> bool:
    if file.suffix.lower() != ".xml":
        return file.suffix.lower() in CAPTION_SUFFIXES
    # Camera cards and editors leave other XML beside footage.
    if not (file.is_file() and os.access(file, os.R_OK)):
        return False
    with file.open("rb") as head:
        return bool(_CAPTION_XML.search(head.read(4096).replace(b"\0", b"")))
