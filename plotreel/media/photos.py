"""Reading a photo's file: its pixels as they are stored, what its colours mean, and its tags."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps
from PIL.ExifTags import Base

from plotreel.errors import unreadable
from plotreel.storage.places import Place

pillow_heif.register_heif_opener()

# The EXIF orientations that turn a photo on its side.
_SIDEWAYS = (5, 6, 7, 8)
# The codes of its primaries and its transfer, in HEIC and AVIF, and in PNG. Pillow gives them for neither AVIF nor PNG.
_COLOUR_CODES = re.compile(rb"(?s)colrnclx\0(.)\0(.)|\0\0\0\x04cICP(.)(.)")
_HEADER_BYTES = 2**16


@contextmanager
def _stored(path: Place) -> Iterator[Image.Image]:
    try:
        with path.open("rb") as file, Image.open(file) as stored:
            yield stored
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise unreadable(path, "it is not a picture, or it is damaged") from error


def photo_size(path: Place) -> tuple[int, int]:
    """Upright. It is decoded too, to find out whether it is damaged."""
    with _stored(path) as stored:
        width, height = stored.size
        is_sideways = stored.getexif().get(Base.Orientation) in _SIDEWAYS
        stored.draft(None, (256, 256))
        stored.load()
        # Pillow turns a TIFF itself.
        return (height, width) if is_sideways and stored.format != "TIFF" else (width, height)


def colour_codes(path: Place) -> tuple[int, int]:
    """Its primaries and its transfer, as video numbers them, or zeros."""
    if path.suffix.lower() not in (".avif", ".heic", ".heif", ".png"):
        return 0, 0
    with path.open("rb") as file:
        found = _COLOUR_CODES.search(file.read(_HEADER_BYTES))
    primaries, transfer = b"".join(filter(None, found.groups())) if found else b"\0\0"
    return primaries, transfer


def read_photo(path: Place, at_least: int, profiled: bool = True) -> tuple[Image.Image, bool]:
    """Upright and opaque, and whether a profile has made it sRGB. A large JPEG is cut to `at_least` pixels a side."""
    with _stored(path) as stored:
        stored.draft(None, (at_least, at_least))
        photo, profile = ImageOps.exif_transpose(stored), stored.info.get("icc_profile") if profiled else None
    if photo.mode.startswith("I"):
        photo = photo.point(lambda level: level / 256).convert("L")
    alpha = photo.convert("RGBA").getchannel("A") if photo.has_transparency_data else None
    colours = photo.convert({"CMYK": "CMYK", "L": "L", "LA": "L"}.get(photo.mode, "RGB"))
    converted = None
    # A profile that is damaged, or is for another kind of picture, is passed over.
    with suppress(ImageCms.PyCMSError):
        if profile:
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(colours, io.BytesIO(profile), srgb, outputMode="RGB")
    opaque = converted or colours.convert("RGB")
    return Image.composite(opaque, Image.new("RGB", opaque.size, "white"), alpha) if alpha else opaque, bool(converted)


def photo_tags(path: Place) -> dict[str, str]:
    """From EXIF, under the names that containers use."""
    with path.open("rb") as file, Image.open(file) as stored:
        exif = stored.getexif()
        found = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    names = {
        "title": Base.DocumentName,
        "date": Base.DateTimeOriginal,
        "artist": Base.Artist,
        "copyright": Base.Copyright,
    }
    texts = {name: found[tag] for name, tag in names.items() if isinstance(found.get(tag), str)}
    # In the place for a caption, cameras write their own name in capitals, or a word such as "default".
    caption = found.get(Base.ImageDescription)
    if isinstance(caption, str) and len(caption.split()) >= 3 and not caption.isupper():
        texts["description"] = caption
    # Pillow reads these as Latin-1, but most programs write UTF-8.
    return {
        name: text.encode("latin-1", "replace").decode(errors="replace").strip("\0 ") for name, text in texts.items()
    }
