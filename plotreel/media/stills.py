"""Single pictures in sRGB: a photo, or a frame of a video."""

from PIL import Image

from . import decoding
from .decoding import Stream, even
from .photos import read_photo
from .probing import Media


def _image(picture: Stream, media: Media, width: int, height: int) -> Image.Image:
    frame = decoding.standard(picture, media, width, height)
    output = frame.output("pipe:", format="rawvideo", pix_fmt="rgb24", vframes=1)
    pixels = decoding.run(output, decoding.deadline_for(0), media.path)
    return Image.frombytes("RGB", (width, height), pixels.ljust(3 * width * height, b"\0"))


def open_photo(media: Media, at_least: int) -> Image.Image:
    """Upright and opaque. A large one may be made smaller, down to `at_least` pixels a side."""
    photo, is_srgb = read_photo(media.path, at_least, profiled=not media.hdr_transfer)
    if is_srgb or not (media.hdr_transfer or media.primaries):
        return photo
    scale = min(1, at_least / min(photo.size))
    with decoding.feed([photo.tobytes()], format="rawvideo", pix_fmt="rgb24", s="{}x{}".format(*photo.size)) as stored:
        return _image(stored, media, even(scale * photo.width), even(scale * photo.height))


def still(media: Media, seconds: float, width: int, height: int) -> Image.Image:
    """The frame on screen at a moment, stretched to a size."""
    if media.is_photo:
        return open_photo(media, max(width, height)).resize((width, height))
    picture = decoding.progressive(decoding.picture(media, seconds), media).filter("fps", 25, start_time=0)
    return _image(picture, media, width, height)
