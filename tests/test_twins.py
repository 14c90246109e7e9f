"""The same footage twice, and files that only share a name."""

import shutil
from pathlib import Path

from helpers import PICTURES, ffmpeg, slideshow
from PIL import Image


def found(client, library, text):
    return {Path(clip.path).name for clip in client.search(text, library, limit=20).results}


def test_each_piece_of_footage_is_offered_once_in_its_best_form(client, library, tmp_path):
    for folder in ("Proxies", "selects", "card2"):
        (tmp_path / folder).mkdir()
    cat = slideshow(tmp_path / "B001.mp4", ("chelsea.png", 5))
    ffmpeg("-i", cat, "-s 240x180", tmp_path / "Proxies/B001_Proxy.mov")
    shutil.copy(cat, tmp_path / "selects/best cat.mp4")
    ffmpeg("-i", cat, "-frames:v 1", tmp_path / "B001.jpg")
    slideshow(tmp_path / "card2/B001.MP4", ("rocket.jpg", 5))
    # A Live Photo, and a photo from another camera.
    slideshow(tmp_path / "IMG_1.MOV", ("coffee.png", 2.5))
    Image.open(PICTURES / "coffee.png").save(tmp_path / "IMG_1.HEIC")
    slideshow(tmp_path / "IMG_2.MOV", ("brick.png", 5))
    Image.open(PICTURES / "astronaut.png").save(tmp_path / "IMG_2.JPG")
    client.index(tmp_path, library)
    offered = found(client, library, "a picture")
    assert offered == {"B001.mp4", "B001.MP4", "IMG_1.HEIC", "IMG_2.MOV", "IMG_2.JPG"}

    client.ban(cat, library)
    cat.unlink()
    client.index(tmp_path, library)
    assert not any("B001_" in name or "cat" in name for name in found(client, library, "a cat"))
    client.unban(tmp_path / "Proxies", library)
    (tmp_path / "selects/best cat.mp4").unlink()
    client.index(tmp_path, library)
    assert "B001_Proxy.mov" in found(client, library, "a cat")
