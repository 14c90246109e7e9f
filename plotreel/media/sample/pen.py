"""Drawing flat shapes with smooth edges, in a figure's own units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import ImageDraw

type Point = tuple[float, float]

ROUNDINGS = 3


@dataclass(frozen=True)
class Pen:
    """y runs upwards from the figure's feet."""

    canvas: ImageDraw.ImageDraw
    x: float
    y: float
    size: float
    facing: int = 1

    def at(self, x: float, y: float, size: float = 1, facing: int = 1) -> Pen:
        return Pen(self.canvas, *self._place((x, y)), self.size * size, self.facing * facing)

    def _place(self, point: Point) -> Point:
        return self.x + self.facing * self.size * point[0], self.y - self.size * point[1]

    def polygon(self, colour: str, *points: Point) -> None:
        self.canvas.polygon([self._place(point) for point in points], colour)

    def blob(self, colour: str, *points: Point) -> None:
        """A polygon with its corners rounded off, by Chaikin's rule."""
        corners = np.array(points, float)
        for _ in range(ROUNDINGS):
            following = np.roll(corners, -1, 0)
            corners = np.stack([3 * corners + following, corners + 3 * following], 1).reshape(-1, 2) / 4
        self.polygon(colour, *corners.tolist())

    def oval(self, colour: str, x: float, y: float, across: float, up: float = 0) -> None:
        """By its middle and its radii."""
        turn = np.linspace(0, 2 * np.pi, 90)
        self.polygon(colour, *zip(x + across * np.cos(turn), y + (up or across) * np.sin(turn), strict=True))

    def line(self, colour: str, width: float, points: Sequence[Point]) -> None:
        self.canvas.line([self._place(point) for point in points], colour, round(width * self.size), joint="curve")
        for end in (points[0], points[-1]):
            self.oval(colour, *end, width / 2)
