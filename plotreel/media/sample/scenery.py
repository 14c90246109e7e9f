"""The picture book's places. A page is 160 units by 90."""

import random
from typing import NamedTuple

import numpy as np
from PIL import ImageColor

from .pen import Pen

WIDTH, HEIGHT = 160, 90


class Light(NamedTuple):
    sky: str
    horizon: str
    far: str
    near: str
    ground: str
    leaves: str
    sun: str = ""


DAY = Light("#6db9ee", "#e4f5fb", "#a5cfa0", "#7fba6c", "#5fa650", "#2f7d4b", "#ffe27a")
SUNSET = Light("#8460a8", "#ffbe76", "#b98588", "#7d7a62", "#586b45", "#33503f", "#fff0b8")
NIGHT = Light("#0e1738", "#35508a", "#2b4468", "#22405a", "#1d3c48", "#122b38", "#f6f2d8")
STORM = Light("#454e60", "#98a3b0", "#6d8580", "#537460", "#44664a", "#27493a")


def _mix(first: str, second: str, share: float) -> str:
    mixed = (1 - share) * np.array(ImageColor.getrgb(first)) + share * np.array(ImageColor.getrgb(second))
    return "#" + bytes(mixed.astype(np.uint8)).hex()


def _ridge(pen: Pen, colour: str, level: float, swell: float, rng: random.Random) -> None:
    across = np.linspace(0, WIDTH, 80)
    heights = level + swell * np.sin(across / rng.uniform(14, 24) + rng.uniform(0, 6))
    pen.polygon(colour, (0, 0), *zip(across, heights, strict=True), (WIDTH, 0))


def _pine(pen: Pen, colour: str) -> None:
    pen.polygon("#4a3526", (-1, 0), (1, 0), (1, 8), (-1, 8))
    for tier in range(4):
        pen.polygon(colour, (-9 + 1.8 * tier, 5 + 6 * tier), (9 - 1.8 * tier, 5 + 6 * tier), (0, 17 + 5.5 * tier))


def sky(pen: Pen, light: Light, rng: random.Random) -> None:
    for level in np.arange(0, HEIGHT, 0.5):
        colour = _mix(light.horizon, light.sky, max(0, level - 30) / 60)
        pen.polygon(colour, (0, level), (WIDTH, level), (WIDTH, level + 1), (0, level + 1))
    for _ in range(70 if light is NIGHT else 0):
        pen.oval("white", rng.uniform(0, WIDTH), rng.uniform(45, HEIGHT), rng.uniform(0.12, 0.35))
    if light.sun:
        pen.oval(light.sun, rng.uniform(30, 130), 48 if light is SUNSET else 75, 7)
    for _ in range(0 if light is NIGHT else 8 if light is STORM else 3):
        cloud = pen.at(rng.uniform(0, WIDTH), rng.uniform(66, 85), rng.uniform(0.8, 1.5))
        for puff in ((-6, 0, 7, 2.6), (0, 2, 6, 4), (6, 0, 7, 2.6)):
            cloud.oval("#39404e" if light is STORM else _mix(light.horizon, "white", 0.6), *puff)


def meadow(pen: Pen, light: Light, rng: random.Random) -> None:
    _ridge(pen, light.far, 42, 5, rng)
    _ridge(pen, light.near, 34, 3, rng)
    _ridge(pen, light.ground, 26, 1.5, rng)
    for _ in range(60):
        flower = rng.choice(["white", "#ffd95e", "#f59ab5"]) if light is DAY else light.near
        pen.oval(flower, rng.uniform(0, WIDTH), rng.uniform(1, 23), 0.5)


def forest(pen: Pen, light: Light, rng: random.Random) -> None:
    meadow(pen, light, rng)
    for across in range(0, WIDTH, 11):
        _pine(pen.at(across + rng.uniform(-3, 3), 28, rng.uniform(0.8, 1.3)), _mix(light.leaves, light.far, 0.35))
    for across in (4, 20, 143, 158):
        _pine(pen.at(across, rng.uniform(16, 23), rng.uniform(1.7, 2.2)), light.leaves)


def mountains(pen: Pen, light: Light, rng: random.Random) -> None:
    for across in (15, 140, 55, 100):
        peak = pen.at(across + rng.uniform(-8, 8), 30, rng.uniform(0.85, 1.25))
        peak.polygon(_mix("#74809f", light.sky, 0.25), (-40, 0), (0, 42), (40, 0))
        peak.polygon(_mix("#525c7c", light.sky, 0.25), (8, 0), (0, 42), (40, 0))
        peak.polygon(_mix("white", light.horizon, 0.3), (-11.4, 30), (0, 42), (11.4, 30), (5, 32), (0, 28), (-5, 32))
    _ridge(pen, light.near, 33, 2, rng)
    _ridge(pen, light.ground, 26, 1.5, rng)


def river(pen: Pen, light: Light, rng: random.Random) -> None:
    meadow(pen, light, rng)
    water = _mix("#3f93d6", light.sky, 0.3)
    pen.blob(water, (96, 33), (112, 33), (120, 20), (190, -12), (60, -12), (104, 20))
    for _ in range(14):
        level = rng.uniform(2, 20)
        across = rng.uniform(102, 135 - level)
        pen.line(_mix(water, "white", 0.6), 0.4, [(across, level), (across + 4, level)])


def rain(pen: Pen, rng: random.Random) -> None:
    for _ in range(220):
        across, level = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT)
        pen.line("#cfdcec", 0.18, [(across, level), (across - 1.2, level - 4)])
