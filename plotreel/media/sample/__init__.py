"""A small library to try plotreel on."""

from pathlib import Path

from .picture_book import draw_picture_book
from .videos import build_videos


def build_sample(folder: Path) -> None:
    build_videos(folder)
    draw_picture_book(folder / "picture book")
