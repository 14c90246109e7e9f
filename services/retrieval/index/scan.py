"""Finding the footage in a folder, and the sidecars that belong to each piece."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pycountry

from plotreel.errors import Denied
from plotreel.media.film_mark import is_exported, is_film_subtitles
from plotreel.media.probing import AUDIO_SUFFIXES, CAPTION_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES
from plotreel.rpc import access
from plotreel.runtime import tasks
from plotreel.storage.places import Place, files_under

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
# Other programs' own folders, which hold renders, previews and thumbnails of the same footage many times over.
BUNDLE_SUFFIXES = frozenset(
    ".aplibrary .app .band .fcpbundle .fcpcache .imovielibrary .logicx .lrdata .photolibrary .photoslibrary .prv "
    ".theater .tvlibrary".split()
)
_RENDERS = re.compile(r"(?i)adobe premiere pro (?:video|audio) previews|cacheclip|render files|media cache(?: files)?")
# Words that stand between a video's name and a caption file's extension, as a language does.
_TAGS = frozenset({"auto", "captions", "cc", "default", "dfxp", "forced", "sdh", "subs", "subtitles", "ttml"})
_NOT_SPEECH = re.compile(r"(?:^|[-._ ])(?:chapters|live_chat|thumbnails)$")
_BUNDLE = "it is another program's own folder. To use the originals in it, index the folder that holds them."
# A downloader puts the video's id in its files' names.
_DOWNLOADED = re.compile(r".*\[[\w-]{6,}\]")
_CAPTION_XML = re.compile(rb"<(?:\w+:)?(?:tt|transcript|timedtext)[\s>]")


@dataclass
class Found:
    path: Place
    kind: str
    # Best first.
    captions: list[Place] = field(default_factory=list)
    info: Place | None = None
    # For a video, the sound files in its folder and in those next to it.
    recordings: list[Place] = field(default_factory=list)

    @property
    def sidecars(self) -> list[Place]:
        return self.captions + ([self.info] if self.info else [])


@dataclass
class Scan:
    found: list[Found] = field(default_factory=list)
    skipped: list[tuple[Place, str]] = field(default_factory=list)
    # The folders that could be read.
    listed: set[Place] = field(default_factory=set)


@cache
def language_of(tag: str) -> str:
    """The two-letter code for "en", "en-US", "eng" or "English", and nothing for any other word."""
    word = re.split("[-_]", tag)[0]
    for key in ("alpha_2", "alpha_3", "bibliographic", "name"):
        if code := getattr(pycountry.languages.get(**{key: word}), "alpha_2", ""):
            return str(code)
    return ""


def folded(name: str) -> str:
    """The same in any case, and whether or not a Mac has split its accents from their letters."""
    return unicodedata.normalize("NFC", name).casefold()


def _is_tag(word: str) -> bool:
    return word.casefold() in _TAGS or bool(language_of(word))


def without_tags(file: Place) -> str:
    """The name of the video that a caption file is for: Talk, for Talk.en.vtt. Any other file's is its stem."""
    name = file.stem
    while file.suffix.lower() in CAPTION_SUFFIXES and "." in name and _is_tag(name.rpartition(".")[2]):
        name = name.rpartition(".")[0]
    return name


def in_shard(name: str, shard: tuple[int, int]) -> bool:
    """By the name alone, so that namesakes, whose ids could clash, fall to one worker."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()) % shard[1] == shard[0]


def _is_hidden(name: str) -> bool:
    return name[0] == "." or name.lower() in SYSTEM_FOLDERS


def _is_bundle(name: str) -> bool:
    return Path(name).suffix.lower() in BUNDLE_SUFFIXES or bool(_RENDERS.fullmatch(name))


def _permitted(paths: list[Place], result: Scan) -> list[Place]:
    """A link may lead out of the folders that the caller can read."""
    kept = []
    for path in paths:
        try:
            kept.append(access.checked(path) if isinstance(path, Path) and path.is_symlink() else path)
        except Denied:
            result.skipped.append((path, "it is a link to somewhere that you may not read."))
    return kept


def _walk(folder: Place, result: Scan) -> Iterator[list[Place]]:
    """The files of each folder."""
    if not isinstance(folder, Path):
        folders: dict[Place, list[Place]] = defaultdict(list)
        for file in sorted(files_under(folder), key=str):
            parts = file.parts[len(folder.parts) :]
            if not (any(map(_is_hidden, parts)) or any(map(_is_bundle, parts[:-1]))):
                folders[file.parent].append(file)
        result.listed.add(folder)
        yield from folders.values()
        return

    def unlisted(error: OSError) -> None:
        result.skipped.append((Path(error.filename), f"{error.strerror}."))

    seen = set()
    for here, below, names in os.walk(folder, onerror=unlisted, followlinks=True):
        real = os.path.realpath(here)
        if real in seen or not _permitted([Path(here)], result):
            below.clear()
            continue
        seen.add(real)
        result.listed.add(Path(here))
        result.skipped += [(Path(here, name), _BUNDLE) for name in below if _is_bundle(name) and not _is_hidden(name)]
        below[:] = sorted(name for name in below if not (_is_hidden(name) or _is_bundle(name)))
        yield _permitted([Path(here, name) for name in sorted(names) if not _is_hidden(name)], result)


def scan(folder: Place, language: str) -> Scan:
    result = Scan()
    raw: list[Place] = []
    for files in _walk(folder, result):
        tasks.check()
        raw += [file for file in files if file.suffix.lower() in RAW_SUFFIXES]
        result.found += _in_folder([file for file in files if not is_exported(file)], language_of(language) or language)
    _offer_recordings(result.found)
    if raw:
        more = f" and {len(raw) - 1} more" if len(raw) > 1 else ""
        result.skipped.append((raw[0], f"camera RAW is not supported (this file{more}). Export it as ProRes or JPEG."))
    return result


def _offer_recordings(found: list[Found]) -> None:
    sounds: dict[Place, list[Place]] = defaultdict(list)
    sounds_below: dict[Place, list[Place]] = defaultdict(list)
    for sound in (other.path for other in found if other.kind == "sound"):
        sounds[sound.parent].append(sound)
        sounds_below[sound.parent.parent].append(sound)

    @cache
    def near(folder: Place) -> list[Place]:
        return sorted({*sounds_below[folder], *sounds[folder.parent], *sounds_below[folder.parent]}, key=str)

    for video in found:
        if video.kind == "video":
            video.recordings = near(video.path.parent)


def _in_folder(files: list[Place], language: str) -> list[Found]:
    videos = [Found(file, "video") for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    sounds = [Found(file, "sound") for file in files if file.suffix.lower() in AUDIO_SUFFIXES]
    names = {folded(name) for found in videos + sounds for name in (found.path.stem, found.path.name)}
    infos = {
        folded(file.name)[: -len(".info.json")]: file for file in files if file.name.lower().endswith(".info.json")
    }
    ranked: dict[str, list[tuple[tuple[int, bool, int], Place]]] = defaultdict(list)
    for file in filter(_is_captions, files):
        name, tags = folded(file.stem), []
        while name not in names and "." in name and _is_tag(tag := name.rpartition(".")[2]):
            name = name.rpartition(".")[0]
            tags.append(tag)
        if name in names or not (_NOT_SPEECH.search(name) or is_film_subtitles(file)):
            spoken = set(map(language_of, tags)) - {""}
            # The wanted language comes first, then a file that names none.
            distance = [language in spoken, not spoken, True].index(True)
            ranked[name].append(((distance, "forced" in tags, CAPTION_SUFFIXES.index(file.suffix.lower())), file))

    def captions(*keys: str) -> list[Place]:
        return [file for _, file in sorted(pair for key in keys for pair in ranked.get(key, []))]

    for found in videos + sounds:
        stem = folded(found.path.stem)
        found.captions, found.info = captions(stem, folded(found.path.name)), infos.get(stem)
    offline = [
        Found(captions(name)[0], "offline", captions(name)[:1], infos.get(name)) for name in ranked if name not in names
    ]
    # A download's picture is its thumbnail. Others that share a video's name are told apart by what they show.
    taken = infos.keys() | (ranked.keys() - names) | {folded(video.path.name) for video in videos}
    taken |= {name for name in names if _DOWNLOADED.fullmatch(name)}
    photos = [
        Found(file, "photo")
        for file in files
        if file.suffix.lower() in PHOTO_SUFFIXES and folded(file.stem) not in taken
    ]
    return videos + photos + sounds + offline


def _is_captions(file: Place) -> bool:
    if file.suffix.lower() != ".xml":
        return file.suffix.lower() in CAPTION_SUFFIXES
    # Camera cards and editors leave other XML beside footage.
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as head:
                return bool(_CAPTION_XML.search(head.read(4096).replace(b"\0", b"")))
    return False
