"""Keeping each clip on the file that it was cut from."""

from collections.abc import Iterator
from functools import lru_cache

from plotreel.errors import Refused
from plotreel.rpc import access
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.storage.digests import digest_of
from plotreel.storage.places import place, stamp
from plotreel.v1.retrieval_pb2 import FindSourcesRequest
from plotreel.v1.timeline_pb2 import Clip, Microphone, SourceFile, Timeline

from .clips import every_clip, seen_and_heard
from .sources import beside, is_offline, located, naming, relative


@lru_cache(4096)
def _digest(stamped: tuple[str, int, int]) -> str:
    return digest_of([place(stamped[0])])


def knows_its_source(clip: Clip) -> bool:
    return bool(clip.source.digest) and clip.source.path == clip.path and not is_offline(clip)


def has_changed(clip: Clip) -> bool:
    if not (knows_its_source(clip) and access.may_read(clip.path)):
        return False
    file = located(clip)
    return file.is_file() and _digest(stamp(file)) != clip.source.digest


def relink(timeline: Timeline, peers: Stubs, accept: bool = False) -> None:
    """Follows files that moved. With `accept`, it also takes those that changed as they are now."""
    known = [clip for clip in every_clip(timeline) if knows_its_source(clip)]
    missing = {path for path in {clip.path for clip in known} if _is_missing(Clip(path=path))}
    moved = _follow_moves([clip for clip in known if clip.path in missing], peers)
    for chosen in timeline.origin.scenes:
        for span in chosen.pictures:
            span.path = moved.get(span.path, span.path)
    for clip in every_clip(timeline):
        _relink_recorders(clip, peers, accept)
    if accept:
        for clip in filter(has_changed, known):
            clip.source.digest = _digest(stamp(located(clip)))
            # These describe the old content.
            for name in ("text", "shot_start_seconds", "shot_end_seconds"):
                clip.ClearField(name)
            tasks.notify(f"Accepted {clip.path} as it is now.")


def _recorders(clip: Clip) -> Iterator[tuple[Microphone, Clip]]:
    """Each of its microphones that is on a recorder, and that file as a clip."""
    for microphone in clip.microphones:
        if microphone.path and microphone.digest:
            path = beside(clip.path, microphone.path)
            yield microphone, Clip(path=path, source=SourceFile(path=path, digest=microphone.digest))


def _relink_recorders(clip: Clip, peers: Stubs, accept: bool) -> None:
    for microphone, file in _recorders(clip):
        if _is_missing(file) and _follow_moves([file], peers):
            microphone.path = relative(file.path, clip.path)
        elif accept and has_changed(file):
            microphone.digest = _digest(stamp(located(file)))


def require_unchanged_sources(timeline: Timeline) -> None:
    for number, scene in enumerate(timeline.scenes, 1):
        with naming(number):
            for clip in seen_and_heard(scene):
                require_unchanged(clip)


def require_unchanged(clip: Clip) -> None:
    for _, file in _recorders(clip):
        require_unchanged(file)
    if has_changed(clip):
        raise Refused(
            f"{clip.path} has changed since its clip was chosen. Put the old file back, "
            "or accept this one with `plotreel relink TIMELINE --accept`.",
            "SOURCE_CHANGED",
        )


def _is_missing(clip: Clip) -> bool:
    return access.may_read(clip.path) and not located(clip).is_file()


def _follow_moves(missing: list[Clip], peers: Stubs) -> dict[str, str]:
    """Gives the new path for each old one."""
    if not missing:
        return {}
    found = peers.retrieval.FindSources(FindSourcesRequest(files=[clip.source for clip in missing])).found
    moved = {}
    for clip in missing:
        copies = [source for source in found if source.file.digest == clip.source.digest]
        if copies:
            source = max(copies, key=lambda copy: copy.library == clip.source.library)
            tasks.notify(f"{clip.path} has moved to {source.file.path}.")
            moved[clip.path] = source.file.path
            clip.path, clip.source.path, clip.source.library = source.file.path, source.file.path, source.library
    return moved
