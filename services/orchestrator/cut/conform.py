"""The last step of every Cut, and the only one that a timeline passes on its way to be rendered."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.checks import check
from plotreel.timeline.clips import clips_of, seconds_of, set_clips
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.v1.timeline_pb2 import Clip, Timeline

from ..soundtrack.music import beats_in
from ..soundtrack.timing import Passage, lay_soundtrack
from .fitting import Fitter, Target
from .framing import frame_shots
from .screening import Screening
from .takes import Usage, spare_shots
from .voices import settle_bites, time_speech
from .weakness import settle


def conform(
    timeline: Timeline,
    peers: Stubs,
    targets: Mapping[int, Target],
    screening: Screening | None = None,
    soundtrack: Sequence[Passage] = (),
    framed: bool = True,
) -> None:
    """Makes it exact, with offline media let through. `targets` are by the scenes' places, from 0."""
    screening = screening or Screening(timeline, peers)
    screening.drop_alternatives(timeline)
    settle_bites(timeline, screening)
    targets = replace_shots(timeline, screening.is_banned, "is banned") | dict(targets)
    check(timeline, offline_allowed=True)
    usage = Usage(timeline, [span for spans in screening.bans.values() for span in spans])
    music = timeline.settings.music
    beats = [beat.seconds for beat in beats_in(music, peers).beats] if music and targets else []
    Fitter(timeline, usage, targets, beats).fit(soundtrack or lay_soundtrack(timeline, peers))
    time_speech(timeline, peers)
    if framed:
        frame_shots(timeline, peers)
    for scene in timeline.scenes:
        settle(scene)


def replace_shots(timeline: Timeline, must_go: Callable[[Clip], bool], objection: str) -> dict[int, Target]:
    """Each scene keeps its length."""
    targets, usage = {}, Usage(timeline)
    for at, scene in enumerate(timeline.scenes):
        unwanted = list(filter(must_go, clips_of(scene)))
        if not unwanted:
            continue
        tasks.notify(f"Scene {at + 1}: its shot from {Path(unwanted[0].path).name} {objection}, and was taken out.")
        targets[at] = Target(seconds_of(scene))
        allowed = [clip for clip in clips_of(scene) if clip not in unwanted]
        if not allowed:
            allowed = spare_shots(scene, usage, floor=0)[:1]
            for clip in allowed:
                usage.add(clip)
                scene.alternatives.remove(clip)
        set_clips(scene, allowed)
        scene.weak = not allowed or scene.clip.score < WEAK_BELOW
        if not (allowed or scene.text.strip()):
            scene.card_seconds = targets[at].seconds
    return targets
