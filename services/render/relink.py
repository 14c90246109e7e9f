"""Keeping each clip on the file that it was cut from."""

from functools import lru_cache

from plotreel import access, tasks
from plotreel.digests import digest_of
from plotreel.errors import Refused
from plotreel.storage import place, stamp
from plotreel.stubs import Stubs
from plotreel.timeline import clips_of, every_clip
from plotreel.v1.retrieval_pb2 import FindSourcesRequest
from plotreel.v1.timeline_pb2 import Clip, Timeline

from .sources import is_offline, located, naming


@lru_cache(4096)
def _digest(stamped: tuple[str, int, int]) -> str:
    return digest_of([place(stamped[0])])


def _knows_its_source(clip: Clip) -> bool:
    return bool(clip.source.digest) and clip.source.path == clip.path and not is_offline(clip)


def has_changed(clip: Clip) -> bool:
    if not (_knows_its_source(clip) and access.may_read(clip.path)):
        return False
    file = located(clip)
    return file.is_file() and _digest(stamp(file)) != clip.source.digest


def relink(timeline: Timeline, peers: Stubs, accept: bool = False) -> None:
    """Follows files that moved. One that changed stops the work, unless it is accepted."""
    known = [clip for clip in every_clip(timeline) if _knows_its_source(clip)]
    _follow_moves([clip for clip in known if _is_missing(clip)], peers)
    if accept:
        for clip in filter(has_changed, known):
            clip.source.digest = _digest(stamp(located(clip)))
            # These describe the old content.
            for name in ("text", "shot_start_seconds", "shot_end_seconds"):
                clip.ClearField(name)
            tasks.notify(f"Accepted {clip.path} as it is now.")
    for number, scene in enumerate(timeline.scenes, 1):
        with naming(number):
            for clip in clips_of(scene):
                require_unchanged(clip)


def require_unchanged(clip: Clip) -> None:
    if has_changed(clip):
        raise Refused(
            f"{clip.path} has changed since its clip was chosen. Put the old file back, "
            "or accept this one with `plotreel relink TIMELINE --accept`.",
            "SOURCE_CHANGED",
        )


def _is_missing(clip: Clip) -> bool:
    return access.may_read(clip.path) and not located(clip).is_file()


def _follow_moves(missing: list[Clip], peers: Stubs) -> None:
    if not missing:
        return
    found = peers.retrieval.FindSources(FindSourcesRequest(files=[clip.source for clip in missing])).found
    paths = {source.file.digest: source.file.path for source in reversed(found)}
    for clip in missing:
        if path := paths.get(clip.source.digest):
            tasks.notify(f"{clip.path} has moved to {path}.")
            clip.path = clip.source.path = path
