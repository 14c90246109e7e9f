"""Having the story GAN draw the weak scenes."""

from plotreel.rpc.stubs import Stubs
from plotreel.timeline.clips import clips_of, seconds_of, set_alternatives, set_clips
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.synth_pb2 import Beat, DrawRequest
from plotreel.v1.timeline_pb2 import ChosenScene, Timeline

from .cut.conform import conform
from .cut.footage import subject_of
from .edits.origin import has_edited_pictures, record_pictures


def draw_weak_scenes(planned: Timeline, request: MakeRequest, peers: Stubs) -> Timeline:
    """Each takes the place of a stand-in or a card, whose length is known by now."""
    timeline = Timeline.FromString(planned.SerializeToString())
    recorded = {chosen.id: chosen for chosen in timeline.origin.scenes}
    weak, beats = [], []
    for scene in timeline.scenes:
        is_users = has_edited_pictures(scene, recorded.get(scene.id, ChosenScene())) or scene.locked
        is_drawn = scene.weak and not is_users
        # The others are told too, since each drawing follows from the story so far.
        beats.append(Beat(text=subject_of(scene), seconds=seconds_of(scene) if is_drawn else 0))
        if is_drawn:
            weak.append(scene)
    drawn = peers.synth.Draw(DrawRequest(beats=beats, model=request.synth_model, seed=request.brief.seed))
    for scene, clip in zip(weak, drawn.clips, strict=True):
        set_alternatives(scene, [*([] if scene.hold else clips_of(scene)), *scene.alternatives])
        set_clips(scene, [clip])
        scene.weak, scene.hold, scene.card_seconds = False, False, 0
    conform(timeline, peers, {})
    record_pictures(timeline.origin, weak)
    return timeline
