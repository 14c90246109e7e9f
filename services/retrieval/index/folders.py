"""What a library remembers of each folder: whether its last run finished, and which files cannot be used."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from plotreel.storage.places import Place, place, stamp
from plotreel.v1 import retrieval_pb2 as pb

from ..library import IndexedFolder, Library

MOST_SKIPPED = 200


def _stamp_of(path: str) -> str:
    with suppress(OSError):
        return str(stamp(place(path))[1:])
    return ""


def _is_under(path: str, folder: Place) -> bool:
    return f"{path}/".startswith(f"{str(folder).rstrip('/')}/")


def _still_skipped(folder: IndexedFolder) -> list[list[str]]:
    return [[path, reason, then] for path, reason, then in folder.skipped if then == _stamp_of(path)]


def note_run(
    library: Library, folder: Place, unfinished: bool, skipped: Sequence[pb.Skipped] = (), read: Collection[str] = ()
) -> None:
    """A file that was skipped before stays listed, unless it has changed or is one that this run has `read`."""
    covered = [known for known in library.folders if _is_under(known.path, folder)]
    listed = {file[0]: file for known in covered for file in _still_skipped(known) if file[0] not in read}
    listed |= {file.path: [file.path, file.reason, _stamp_of(file.path)] for file in skipped}
    others = [known for known in library.folders if known not in covered and not _has_gone(known, library)]
    library.set_folders([*others, IndexedFolder(str(folder), unfinished, sorted(listed.values())[:MOST_SKIPPED])])


def _has_gone(folder: IndexedFolder, library: Library) -> bool:
    """As opposed to being on a drive that is unplugged."""
    return not (place(folder.path).is_dir() or library.sources(under=place(folder.path)))


def forget_folders(library: Library, under: Place) -> None:
    # Removing footage must work on a full disk.
    with suppress(OSError):
        library.set_folders([known for known in library.folders if not _is_under(known.path, under)])


def listed_folders(library: Library, uploads: Place) -> list[pb.IndexedFolder]:
    return [
        pb.IndexedFolder(
            uri=folder.path,
            unfinished=folder.unfinished,
            skipped=[pb.Skipped(path=path, reason=reason) for path, reason, _ in _still_skipped(folder)],
            uploads=_is_under(folder.path, uploads),
        )
        for folder in library.folders
    ]
