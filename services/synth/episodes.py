"""Training data: episodes of described clips, from a folder or from a library."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plotreel.client import Client
from plotreel.errors import BadInput, within
from plotreel.media import decoding
from plotreel.media.probing import PHOTO_SUFFIXES, VIDEO_SUFFIXES, probe
from plotreel.media.stills import open_photo
from plotreel.runtime import tasks
from plotreel.storage.places import Place, files_under, place
from plotreel.text.reading import read_text
from plotreel.text.tables import read_table
from plotreel.v1.retrieval_pb2 import ListClipsRequest

MAX_BYTES = 16 * 2**30


@dataclass
class Scene:
    file: Place
    sentences: list[str]
    start: float = 0.0
    # 0 is the end of the file.
    end: float = 0.0


Episodes = dict[str, list[Scene]]


class Footage(NamedTuple):
    # (scenes, frames, side, side, 3)
    pixels: NDArray[np.uint8]
    sentences: list[list[str]]
    # The scenes of each episode, by their place in those two.
    episodes: list[list[int]]
    aspect: float


def _key(name: str) -> str:
    """The same for "007", "7" and a spreadsheet's "7.0", and in the order that people count."""
    return re.sub(r"\d{1,12}", lambda number: f"{int(number[0]):012}", name.casefold().removesuffix(".0"))


def _described(folder: Place, table: Place, files: Iterable[Place]) -> Episodes:
    media = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES | PHOTO_SUFFIXES]
    scenes = {(_key(file.parent.name), _key(file.stem)): Scene(file, []) for file in media}
    columns, lacking = {"episode": [], "scene": [], "text": ["description", "sentence"]}, []
    for number, row in read_table(table, columns, required=list(columns), header_optional=True):
        if scene := scenes.get((_key(row["episode"]), _key(row["scene"]))):
            scene.sentences += filter(None, [row["text"]])
        else:
            lacking.append(number)
    if lacking:
        tasks.notify(f"{len(lacking)} rows of {table.name} name no video in {folder}, such as row {lacking[0]}.")
    episodes: Episodes = defaultdict(list)
    for (episode, _), scene in sorted(scenes.items()):
        episodes[episode].append(scene)
    return episodes


def _storyboards(listing: Place) -> Episodes:
    episodes = {}
    for number, line in enumerate(read_text(listing).split("\n"), 1):
        try:
            if line.strip():
                story = json.loads(line)
                pairs = zip(story["frames"], story["sentences"], strict=True)
                episodes[f"{number:09}"] = [Scene(listing.parent / file, [text.strip()]) for file, text in pairs]
        except ValueError, KeyError, TypeError, AttributeError:
            raise BadInput(f'Line {number} of {listing} needs as many "frames" as "sentences".', "BAD_TABLE") from None
    return episodes


def from_folder(folder: Place) -> Episodes:
    files = files_under(folder)
    for file in sorted(files, key=lambda file: len(file.parts)):
        if file.name.lower() == "descriptions.csv":
            return _described(folder, file, files)
        if file.name.lower() == "stories.jsonl":
            return _storyboards(file)
    raise BadInput(f"{folder} has no descriptions.csv of episode, scene and text. Add one, or give --library.")


def from_library(name: str) -> Episodes:
    """Each video is an episode, and what is said in a clip describes it."""
    episodes = {}
    with Client() as client:
        for source in client.library(name).sources:
            if source.kind == "video":
                clips = client.stubs.retrieval.ListClips(ListClipsRequest(library=name, path=source.path)).clips
                episodes[source.path] = [Scene(place(c.path), [c.text], c.start_seconds, c.end_seconds) for c in clips]
    return episodes


def _frames(scene: Scene, count: int, side: int) -> tuple[NDArray[np.uint8], float]:
    """`count` equally spaced frames, and the source's shape."""
    media = probe(scene.file)
    if media.is_photo:
        pixels = np.asarray(open_photo(media, side).resize((side, side)))[None]
    else:
        step = max((scene.end or media.duration) - scene.start, 0.01) / count
        picture = decoding.picture(media, scene.start + step / 2).filter(
            "fps", f"{1 / step:.6f}", start_time=0, round="up"
        )
        output = decoding.standard(picture, media, 2 * side, 2 * side).filter("scale", side, side, flags="area")
        raw = decoding.run(output.output("pipe:", format="rawvideo", pix_fmt="rgb24", vframes=count), 600, media.path)
        pixels = np.frombuffer(raw, np.uint8).reshape(-1, side, side, 3)
        if not len(pixels):
            raise BadInput(f"{media.path} has no frames at {scene.start:g} s.")
    return pixels[np.minimum(np.arange(count), len(pixels) - 1)], media.width / media.height


def read_footage(episodes: Episodes, frames: int, side: int) -> Footage:
    """A scene with no sentence is left out, and one that cannot be read is named too."""
    scenes = [(name, scene) for name in sorted(episodes) for scene in episodes[name] if any(scene.sentences)]
    within("The frames' size in bytes", len(scenes) * frames * side * side * 3, 0, MAX_BYTES)
    pixels = np.zeros((len(scenes), frames, side, side, 3), np.uint8)
    aspects: dict[int, float] = {}

    def read(at: int) -> None:
        tasks.report("Reading the clips", len(aspects), len(scenes))
        try:
            pixels[at], aspects[at] = _frames(scenes[at][1], frames, side)
        except BadInput as error:
            tasks.notify(f"Skipped: {error}")

    tasks.parallel(read, range(len(scenes)))
    places = defaultdict(list)
    for at in sorted(aspects):
        places[scenes[at][0]].append(at)
    aspect = float(np.median([*aspects.values()] or [1]))
    return Footage(pixels, [scene.sentences for _, scene in scenes], list(places.values()), aspect)
