"""Making sure that a film can be written without replacing anything of the user's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from plotreel.errors import BadInput, Refused
from plotreel.runtime import tasks
from plotreel.storage.files import atomic, back_up, remove_drafts, write_text
from plotreel.storage.places import Place

from .film_mark import Maker, are_as_rendered, is_film, is_film_subtitles, maker_of
from .probing import VIDEO_SUFFIXES


def _refuse(path: Place, why: str) -> Refused:
    return Refused(f"{path} {why}, and is left alone. Choose another name with -o.", "OUTPUT_TAKEN")


def check_output(film: Place, sources: Iterable[str] = ()) -> None:
    if film.suffix.lower() != ".mp4":
        raise BadInput(f"A film is an MP4, so its name must end in .mp4, unlike {film.name!r}.", "OUTPUT_NAME")
    if isinstance(film, Path):
        folder = next(parent for parent in film.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise Refused(f"Cannot write in {folder}. Choose another place with -o.", "OUTPUT_FOLDER")
        if film.exists() and any(Path(source).exists() and film.samefile(source) for source in set(sources)):
            raise _refuse(film, "is a source of this film")
    elif str(film) in sources:
        raise _refuse(film, "is a source of this film")
    subtitles = film.with_suffix(".srt")
    if film.exists() and not (film.is_file() and (not film.stat().st_size or is_film(film))):
        raise _refuse(film, "is not a film that plotreel made, or has been changed since")
    if subtitles.exists() and not is_film_subtitles(subtitles):
        raise _refuse(subtitles, "is not the subtitles of a film that plotreel made")
    for other in film.parent.iterdir() if film.parent.is_dir() else []:
        # The film's SRT would become the captions of this video.
        namesake = other.stem.casefold() == film.stem.casefold() and other.suffix.lower() in VIDEO_SUFFIXES
        if namesake and other != film and not is_film(other):
            raise _refuse(other, "would get this film's subtitles as its own")
    timeline = film.with_suffix(".json")
    if timeline.is_dir() or timeline.name.lower().endswith(".info.json"):
        raise _refuse(timeline, "is not the place for a timeline")


@contextmanager
def replacing(film: Place, subtitles: str) -> Iterator[Path]:
    """Where to write a film. It and its SRT then replace the old ones, after a backup of any that may be edited."""
    srt = film.with_suffix(".srt")
    with atomic(film) as draft:
        yield draft
        # Again, since a render can take hours.
        check_output(film)
        if maker_of(film) is Maker.PERHAPS_PLOTREEL:
            tasks.notify(f"The earlier film is kept as {back_up(film).name}.")
        if srt.exists() and srt.read_bytes() != subtitles.encode() and not are_as_rendered(srt, film):
            tasks.notify(f"The earlier subtitles may hold your corrections, and are kept as {back_up(srt).name}.")
    write_text(srt, subtitles)
    remove_drafts(film)
