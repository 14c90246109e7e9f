"""Telling files apart by their content, whatever their names and times."""

import hashlib
from collections.abc import Sequence

from .places import Place

SAMPLE_BYTES = 32_768


def digest_of(files: Sequence[Place], whole: bool = False) -> str:
    """Of each file's size, start, middle and end: a video may be hundreds of gigabytes."""
    digest = hashlib.sha256()
    for path in files:
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as file:
            for offset in [0] if whole else [0, size // 2, max(0, size - SAMPLE_BYTES)]:
                file.seek(offset)
                digest.update(file.read(2**26 if whole else SAMPLE_BYTES))
    return digest.hexdigest()[:24]
