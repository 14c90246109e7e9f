"""What a film may not use: banned spans, sources that have left the library, and shots that were swapped out."""

from collections import defaultdict

from plotreel.errors import Unavailable
from plotreel.rpc.stubs import Stubs
from plotreel.timeline.clips import every_clip, overlap, set_alternatives
from plotreel.v1.retrieval_pb2 import CheckFootageRequest, CheckFootageResponse
from plotreel.v1.timeline_pb2 import Clip, SourceFile, Span, Timeline


def _is_from_library(clip: Clip) -> bool:
    """As opposed to one whose path the user typed."""
    return clip.source.path == clip.path if clip.HasField("source") else bool(clip.matched_by)


def _checked(timeline: Timeline, peers: Stubs) -> CheckFootageResponse:
    files = {}
    for clip in every_clip(timeline):
        known = clip.source.path == clip.path
        file = clip.source if known else SourceFile(path=clip.path)
        files[file.path, file.digest, file.library] = file
    if not files:
        return CheckFootageResponse()
    try:
        return peers.retrieval.CheckFootage(CheckFootageRequest(files=files.values()))
    except Unavailable:
        # A timeline that was written by hand can be rendered with no library at all.
        if timeline.library:
            raise
        return CheckFootageResponse()


class Screening:
    def __init__(self, timeline: Timeline, peers: Stubs) -> None:
        checked = _checked(timeline, peers)
        self._removed = set(checked.removed)
        self.bans: dict[str, list[Span]] = defaultdict(list)
        for span in checked.banned:
            self.bans[span.path].append(span)

    def is_banned(self, clip: Clip) -> bool:
        return any(overlap(clip, span) for span in self.bans.get(clip.path, []))

    def is_removed(self, clip: Clip) -> bool:
        return clip.path in self._removed and _is_from_library(clip)

    def objection(self, clip: Clip) -> str:
        """Why it may not be used, if it may not."""
        if self.is_banned(clip):
            return "is banned"
        return "was removed from the library" if self.is_removed(clip) else ""

    def drop_alternatives(self, timeline: Timeline) -> None:
        for scene in timeline.scenes:
            set_alternatives(scene, [clip for clip in scene.alternatives if not self.objection(clip)])
