"""The record of what plotreel chose. Whatever differs from it is the user's edit."""

import hashlib
from collections.abc import Iterable
from itertools import count

from plotreel.timeline.clips import SAME_SECONDS, clips_of, overlap, span_of
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.timeline_pb2 import ChosenScene, Clip, Origin, Scene, Span, Timeline


def new_id(text: str, taken: set[str]) -> str:
    """From its line, so that the same script gives the same timeline. It is added to those taken."""
    candidates = (hashlib.sha256(f"{number} {text}".encode()).hexdigest()[:8] for number in count())
    found = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(found)
    return found


def ids_in(timeline: Timeline) -> set[str]:
    return {scene.id for scene in timeline.scenes} | {chosen.id for chosen in timeline.origin.scenes}


def method_of(request: MakeRequest) -> str:
    """A digest of the options that bear on which shots are chosen."""
    options = MakeRequest(
        matching=request.matching,
        preset=request.preset,
        rewrite=request.rewrite,
        drawn=request.drawn,
        synth_model=request.synth_model,
    )
    if request.HasField("montage"):
        # These decide how its time is shared out.
        options.montage.CopyFrom(request.montage)
        options.settings.music = request.settings.music
        options.settings.length_seconds = request.settings.length_seconds
    return hashlib.sha256(options.SerializeToString(deterministic=True)).hexdigest()[:12]


def _is_same(clip: Clip, span: Span) -> bool:
    moved = max(abs(clip.start_seconds - span.start_seconds), abs(clip.end_seconds - span.end_seconds))
    return clip.path == span.path and moved <= SAME_SECONDS


def has_edited_pictures(scene: Scene, chosen: ChosenScene) -> bool:
    clips = clips_of(scene)
    if any(clip.framing.placed or clip.framing.fit for clip in clips):
        return True
    return len(clips) != len(chosen.pictures) or not all(map(_is_same, clips, chosen.pictures, strict=True))


def mark_hand_edits(timeline: Timeline) -> None:
    """Makes a trim or a swap that was typed into the file last as one that was asked for does."""
    recorded = {chosen.id: chosen for chosen in timeline.origin.scenes}
    for scene in timeline.scenes:
        if scene.id not in recorded or scene.hold or not has_edited_pictures(scene, recorded[scene.id]):
            continue
        for span in recorded[scene.id].pictures:
            still_shown = [clip for clip in clips_of(scene) if overlap(clip, span)]
            for clip in still_shown:
                clip.trimmed = clip.trimmed or not _is_same(clip, span)
            if not still_shown:
                _reject(scene, span)


def _reject(scene: Scene, span: Span) -> None:
    listed = [clip for clip in scene.alternatives if overlap(clip, span)]
    for clip in listed:
        clip.rejected = True
    if not listed:
        scene.alternatives.add(
            path=span.path, start_seconds=span.start_seconds, end_seconds=span.end_seconds, rejected=True
        )


def record_pictures(origin: Origin, scenes: Iterable[Scene]) -> None:
    """Notes that plotreel chose what these scenes show."""
    by_id = {chosen.id: chosen for chosen in origin.scenes}
    for scene in scenes:
        if scene.id in by_id:
            by_id[scene.id].ClearField("pictures")
            by_id[scene.id].pictures.extend(map(span_of, clips_of(scene)))


def link_to_origin(timeline: Timeline) -> None:
    """Gives each scene an id of its own: that of its record, if it has one.

    A timeline with no record gets one with no pictures, so that all of its shots count as the user's.
    """
    origin, taken, seen = timeline.origin, ids_in(timeline), set()
    unrecorded = not origin.scenes
    present = {scene.id for scene in timeline.scenes}
    unclaimed = {chosen.script_text: chosen.id for chosen in origin.scenes if chosen.id not in present}
    for scene in timeline.scenes:
        if not scene.id or scene.id in seen:
            scene.id = unclaimed.pop(scene.script_text, "") or new_id(scene.text, taken)
        seen.add(scene.id)
        if unrecorded and scene.script_text:
            origin.scenes.add(id=scene.id, script_text=scene.script_text, text=scene.script_text)
