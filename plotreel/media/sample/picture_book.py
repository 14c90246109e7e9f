"""Pictures of a fox and a bear, for the first film. A story needs characters who are seen more than once."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw
from PIL.ExifTags import Base

from plotreel.storage.files import atomic

from .figures import (
    basket,
    bear,
    campfire,
    fox,
    old_map,
    rock,
    running_fox,
    sitting_bear,
    sitting_fox,
    sleeping_fox,
    treasure,
)
from .pen import Pen
from .scenery import DAY, HEIGHT, NIGHT, STORM, SUNSET, WIDTH, Light, forest, meadow, mountains, rain, river, sky

TITLE = "The fox and the bear (drawn by plotreel)"
# Pixels to a unit. A page is drawn at twice its size, which smooths its edges.
SCALE = 20
# Above the captions.
GROUND, FIGURE_SIZE = 18, 1.6
# Which way a figure faces.
RIGHT, LEFT = 1, -1


class Page(NamedTuple):
    description: str
    place: Callable[[Pen, Light, random.Random], None]
    light: Light
    # Each with how far across it stands.
    figures: Sequence[tuple[Callable[[Pen], None], float, int]]


PAGES = [
    Page("A fox sits alone in the forest.", forest, DAY, [(sitting_fox, 80, RIGHT)]),
    Page("A fox finds an old map in the forest.", forest, DAY, [(fox, 62, RIGHT), (old_map, 108, RIGHT)]),
    Page("A fox runs towards the mountains.", mountains, DAY, [(running_fox, 70, RIGHT)]),
    Page("A fox walks through a storm in the mountains.", mountains, STORM, [(fox, 80, RIGHT)]),
    Page("A fox stops at a wide river.", river, DAY, [(fox, 60, RIGHT)]),
    Page("A fox sits sadly in the rain.", meadow, STORM, [(sitting_fox, 80, LEFT)]),
    Page("A fox sleeps in the forest at night.", forest, NIGHT, [(sleeping_fox, 80, RIGHT)]),
    Page("A fox carries a basket through the forest.", forest, SUNSET, [(fox, 70, RIGHT), (basket, 97, RIGHT)]),
    Page("A bear walks to the mountains.", mountains, SUNSET, [(bear, 90, RIGHT)]),
    Page("A fox meets a bear in the mountains.", mountains, DAY, [(fox, 55, RIGHT), (bear, 108, LEFT)]),
    Page(
        "A fox finds a bear among rocks in the mountains.",
        mountains,
        STORM,
        [(rock, 135, RIGHT), (sitting_bear, 112, LEFT), (rock, 142, LEFT), (fox, 58, RIGHT)],
    ),
    Page(
        "A fox and a bear look at a map in the mountains.",
        mountains,
        SUNSET,
        [(sitting_fox, 48, RIGHT), (old_map, 82, RIGHT), (sitting_bear, 113, LEFT)],
    ),
    Page(
        "A fox and a bear sit by a campfire at night.",
        mountains,
        NIGHT,
        [(sitting_fox, 52, RIGHT), (campfire, 82, RIGHT), (sitting_bear, 110, LEFT)],
    ),
    Page("A fox and a bear race across a meadow.", meadow, DAY, [(running_fox, 52, RIGHT), (bear, 112, RIGHT)]),
    Page("A fox and a bear walk home together at sunset.", meadow, SUNSET, [(bear, 104, LEFT), (fox, 64, LEFT)]),
    Page(
        "A fox and a bear find a treasure chest in the forest.",
        forest,
        DAY,
        [(sitting_fox, 50, RIGHT), (treasure, 83, RIGHT), (bear, 113, LEFT)],
    ),
]


def _drawn(page: Page, rng: random.Random) -> Image.Image:
    picture = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE))
    pen = Pen(ImageDraw.Draw(picture), 0, picture.height, SCALE)
    sky(pen, page.light, rng)
    page.place(pen, page.light, rng)
    for figure, across, facing in page.figures:
        figure(pen.at(across, GROUND, FIGURE_SIZE, facing))
    if page.light is STORM:
        rain(pen, rng)
    return picture.reduce(2)


def draw_picture_book(folder: Path) -> None:
    """Files that are already there are left alone."""
    for number, page in enumerate(PAGES, 1):
        file = folder / f"page{number:02}.png"
        if not file.exists():
            exif = Image.Exif()
            exif.update({Base.DocumentName: TITLE, Base.ImageDescription: page.description})
            with atomic(file) as draft:
                _drawn(page, random.Random(number)).save(draft, "PNG", exif=exif)
