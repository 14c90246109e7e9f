"""A tiny animated series whose truth is known, for trying the GAN and for measuring it."""

import csv
import io
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from plotreel.storage.files import atomic, write_text

CHARACTERS = ("ball", "box", "cone")
COLOURS = {"red": (235, 50, 45), "yellow": (250, 215, 50), "blue": (70, 140, 255), "white": (245, 245, 245)}
# Each motion's direction, and the ways of saying it.
MOTIONS = {
    "left": ((-1, 0), ("goes left", "slides to the left")),
    "right": ((1, 0), ("goes right", "slides to the right")),
    "up": ((0, -1), ("rises", "floats up")),
    "down": ((0, 1), ("falls", "sinks down")),
}
PLACES = {"in the forest": (20, 75, 35), "in the desert": (120, 80, 40), "under the sea": (10, 30, 85)}
SIDE, FRAMES, SCENES = 64, 10, 10
# As shares of the side.
RADIUS, TRAVEL, WANDER = 0.21, 0.25, 0.04


class Beat(NamedTuple):
    character: str
    colour: str
    motion: str
    place: str
    sentence: str


def episode(rng: random.Random, scenes: int = SCENES) -> Iterator[Beat]:
    """A place is named only when the story comes to it, and must be remembered after that."""
    place = ""
    for _ in range(scenes):
        character, colour, motion = (rng.choice(list(options)) for options in (CHARACTERS, COLOURS, MOTIONS))
        sentence = f"The {colour} {character} {rng.choice(MOTIONS[motion][1])}"
        if not place or rng.random() < 0.5:
            place = rng.choice([other for other in PLACES if other != place])
            sentence += " " + place
        yield Beat(character, colour, motion, place, f"{sentence}.")


def picture(beat: Beat, x: float, y: float, side: int = SIDE) -> Image.Image:
    """With the character's middle at shares of the side."""
    large = 4 * side
    image, colour = Image.new("RGB", (large, large), PLACES[beat.place]), COLOURS[beat.colour]
    left, top, right, bottom = (large * (at + sign * RADIUS) for sign in (-1, 1) for at in (x, y))
    pen = ImageDraw.Draw(image)
    if beat.character == "cone":
        pen.polygon([(left, bottom), (right, bottom), (large * x, top)], colour)
    else:
        (pen.ellipse if beat.character == "ball" else pen.rectangle)((left, top, right, bottom), colour)
    return image.reduce(4)


def animate(beat: Beat, rng: random.Random) -> list[Image.Image]:
    (right, down), (x, y) = MOTIONS[beat.motion][0], (0.5 + rng.uniform(-WANDER, WANDER) for _ in "xy")
    ways = (TRAVEL * (2 * frame / (FRAMES - 1) - 1) for frame in range(FRAMES))
    return [picture(beat, x + right * way, y + down * way) for way in ways]


def build_cartoon(folder: Path, episodes: int = 60) -> None:
    """Laid out as Pororo is. Files that are already there are left alone."""
    table = io.StringIO()
    rng, rows = random.Random(0), csv.writer(table, lineterminator="\n")
    for name in (f"episode{number}" for number in range(1, episodes + 1)):
        for scene, beat in enumerate(episode(rng), 1):
            rows.writerow([name, scene, beat.sentence])
            first, *rest = animate(beat, rng)
            file = folder / name / f"{scene}.gif"
            if not file.exists():
                with atomic(file) as draft:
                    first.save(draft, save_all=True, append_images=rest, duration=100)
    if not (folder / "descriptions.csv").exists():
        write_text(folder / "descriptions.csv", table.getvalue())
