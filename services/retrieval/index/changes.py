"""Working out what is new, changed, moved and gone since a folder was last indexed."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from plotreel.storage.digests import digest_of
from plotreel.storage.places import Place, place

from ..library import SOURCE_BITS, Source, usual_id
from .metadata import Metadata
from .scan import Found, Scan


@dataclass
class Change:
    # "added", "updated", "relinked" or "unchanged".
    verdict: str
    found: Found
    source: Source
    # Whether what the library holds of it describes other content.
    stale: bool = False
    modified: bool = True


@dataclass
class Changes:
    present: list[Change] = field(default_factory=list)
    gone: list[Source] = field(default_factory=list)


def _stamp(files: Sequence[Place]) -> str:
    return " ".join(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in (file.stat() for file in files))


def _size(file: Place) -> int:
    return file.stat().st_size if file.is_file() else 0


def _new_id(path: Place, taken: set[int]) -> int:
    number = usual_id(path.name)
    while not number or number in taken:
        number = (number + 1) % 2**SOURCE_BITS
    taken.add(number)
    return number


def compare(scan: Scan, known: list[Source], metadata: Metadata | None, language: str) -> Changes:
    by_path = {source.path: source for source in known}
    taken = {source.source for source in known}
    here = {str(found.path) for found in scan.found}
    elsewhere: dict[str, list[Source]] = defaultdict(list)
    for source in known:
        if source.path not in here:
            elsewhere[source.digest].append(source)

    recordings = {found.path.parent: found.recordings for found in scan.found if found.recordings}

    @cache
    def stamp_of_recordings(folder: Place) -> str:
        """It lasts through a move."""
        files = [(file.parent.name * (file.parent != folder), file.name, _size(file)) for file in recordings[folder]]
        return hashlib.sha256(ascii(files).encode()).hexdigest()[:16]

    def look(found: Found) -> Change:
        path, stamp = str(found.path), _stamp([found.path])
        old, verdict = by_path.get(path), "unchanged"
        if old is None or old.stamp != stamp:
            digest = digest_of([found.path])
            moved = next((s for s in elsewhere[digest] if not _is_there(place(s.path))), None)
            if old is None and moved:
                elsewhere[digest].remove(moved)
                old, verdict = moved, "relinked"
                source = replace(old, path=path, stamp=stamp, device=found.path.stat().st_dev)
            else:
                verdict, number = ("updated", old.source) if old else ("added", _new_id(found.path, taken))
                todo = ["words"] if found.kind == "offline" else ["words", "keyframes", "pictures"]
                source = Source(number, path, found.kind, stamp, digest, device=found.path.stat().st_dev, todo=todo)
                source.given = old.given if old else []
        else:
            source = replace(old)
        before = source.sidecar_digest, source.given
        sidecar_stamp = _stamp(found.sidecars)
        if source.sidecar_stamp != sidecar_stamp:
            source.sidecar_stamp, source.sidecar_digest = sidecar_stamp, digest_of(found.sidecars, whole=True)
        source.given = (metadata and metadata.describe(found.path)) or source.given
        stale = verdict == "updated"
        if before != (source.sidecar_digest, source.given) or source.track_language not in ("", language):
            source.todo = ["words", *(stage for stage in source.todo if stage != "words")]
        recordings_stamp = stamp_of_recordings(found.path.parent) if found.recordings else ""
        if source.recordings_stamp != recordings_stamp:
            source.recordings_stamp, source.todo = recordings_stamp, list(dict.fromkeys([*source.todo, "track"]))
        return Change(verdict, found, source, stale, modified=source != old)

    changes = Changes()
    for found in scan.found:
        try:
            str(found.path).encode()
            if not all(path.is_file() for path in (found.path, *found.sidecars)):
                raise OSError(0, "it or its sidecar is a broken link, or not a regular file")
            changes.present.append(look(found))
        except UnicodeEncodeError:
            scan.skipped.append((found.path, "its name is not valid UTF-8. Rename it."))
        except OSError as error:
            scan.skipped.append((found.path, f"{error.strerror}."))
    occupied = {found.path.parent for found in scan.found}
    changes.gone = [s for sources in elsewhere.values() for s in sources if _is_gone(s, scan.listed, occupied)]
    return changes


def _is_there(path: Place) -> bool:
    return os.path.lexists(path) if isinstance(path, Path) else path.exists()


def _is_gone(source: Source, listed: set[Place], occupied: set[Place]) -> bool:
    """Deleted, as opposed to outside the scan or on a drive that is unplugged."""
    path = place(source.path)
    if path.parent in occupied:
        return True
    if not isinstance(path, Path):
        return any(source.path.startswith(f"{folder}/") for folder in listed)
    nearest = next(folder for folder in path.parents if folder in listed or os.path.lexists(folder))
    return nearest in listed and nearest.stat().st_dev == source.device
