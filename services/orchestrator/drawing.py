"""Having the story GAN draw the scenes that have no shot."""

from plotreel.rpc.stubs import Stubs
from plotreel.timeline.clips import clips_of
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.synth_pb2 import Beat, DrawRequest
from plotreel.v1.timeline_pb2 import Timeline

from .cut.conform import conform
from .edits.origin import record_pictures


def draw_weak_scenes(planned: Timeline, request: MakeRequest, peers: Stubs) -> Timeline:
    """Each takes the place of a text card, whose length is known by now."""
    timeline = Timeline.FromString(planned.SerializeToString())
    cards, beats = [], []
    for scene in timeline.scenes:
        is_drawn = scene.weak and not (clips_of(scene) or scene.locked)
        # The others are told too, since each drawing follows from the story so far.
        beats.append(Beat(text=scene.text, seconds=scene.card_seconds if is_drawn else 0))
        if is_drawn:
            cards.append(scene)
    drawn = peers.synth.Draw(DrawRequest(beats=beats, model=request.synth_model, seed=request.brief.seed))
    for scene, clip in zip(cards, drawn.clips, strict=True):
        scene.clip.CopyFrom(clip)
        scene.weak, scene.card_seconds = False, 0
    conform(timeline, peers, {})
    record_pictures(timeline.origin, cards)
    return timeline
