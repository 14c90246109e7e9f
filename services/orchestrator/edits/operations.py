"""The edits that a user can ask for. The command line, the client and the studio all come here."""

from contextlib import suppress
from pathlib import Path

from plotreel.errors import BadInput, NotFound, within
from plotreel.rpc.stubs import Stubs
from plotreel.timeline.checks import MAX_CHARACTERS, check_outline, check_source, check_times
from plotreel.timeline.clips import clips_of, overlap, seconds_of, set_alternatives, set_clips
from plotreel.timeline.relink import relink, require_unchanged
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.timeline.sources import is_offline, naming
from plotreel.v1 import edits_pb2 as pb
from plotreel.v1.retrieval_pb2 import Query
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from ..cut.conform import conform
from ..cut.covering import Covering
from ..cut.fitting import Target
from ..cut.footage import Footage, query_in
from ..cut.screening import Screening
from ..cut.takes import Usage, spare_shots
from ..soundtrack.timing import lay_soundtrack
from .cropping import crop_shot
from .origin import has_edited_pictures, ids_in, mark_hand_edits, new_id, record_pictures

MAX_EDITS = 1000


def apply_edits(request: pb.ApplyEditsRequest, peers: Stubs) -> Timeline:
    within("The number of edits", len(request.edits), 0, MAX_EDITS)
    timeline = request.timeline
    check_outline(timeline)
    relink(timeline, peers)
    mark_hand_edits(timeline)
    editor = _Editor(timeline, peers)
    for edit in request.edits:
        editor.apply(edit)
    if request.refit:
        editor.refit()
    editor.finish()
    return timeline


class _Editor:
    def __init__(self, timeline: Timeline, peers: Stubs) -> None:
        self.timeline, self.scenes, self.peers = timeline, timeline.scenes, peers
        # What each scene is to be fitted to, in step with the scenes.
        self.targets: list[Target | None] = [None] * len(self.scenes)
        self.screening = Screening(timeline, peers)

    def apply(self, edit: pb.Edit) -> None:
        operation, at = edit.WhichOneof("operation"), edit.scene - 1
        within("The scene's number", edit.scene, 1, len(self.scenes) + (1 if operation == "add" else 0))
        beats = [scene.beat_seconds for scene in self.scenes]
        with naming(edit.scene):
            match operation:
                case "swap":
                    self._swap(at, edit.shot, edit.swap)
                case "lock":
                    self.scenes[at].locked = edit.lock
                case "trim":
                    self._trim(at, edit.shot, edit.trim)
                case "slip_seconds":
                    self._slip(at, edit.shot, edit.slip_seconds)
                case "crop":
                    crop_shot(self.timeline, self._shot(at, edit.shot), edit.crop)
                case "hold":
                    self._hold(at) if edit.hold else self._release(at)
                case "reword":
                    self._reword(at, edit.reword)
                case "add":
                    self._add(at, edit.add)
                case "move_to":
                    self._move(at, edit.move_to)
                case "delete":
                    self._delete(at, edit.delete)
                case _:
                    raise BadInput("the edit names no operation.")
        if all(beats):
            self._keep_to_beats(beats)

    def _keep_to_beats(self, beats: list[float]) -> None:
        """In a montage the music stays where it is, so each place keeps its length whichever shot is in it."""
        for at, (scene, seconds) in enumerate(zip(self.scenes, [*beats, beats[-1]], strict=False)):
            if scene.beat_seconds != seconds:
                scene.beat_seconds, self.targets[at] = seconds, Target()

    def refit(self) -> None:
        if not self.timeline.settings.HasField("titles"):
            self.timeline.settings.titles = True
        for at, scene in enumerate(self.scenes):
            if not scene.locked:
                self.targets[at] = self.targets[at] or Target()

    def finish(self) -> None:
        """A scene that is only fitted anew, as after a change of voice, does not become the user's."""
        recorded = {chosen.id: chosen for chosen in self.timeline.origin.scenes}
        untouched = [s for s in self.scenes if s.id in recorded and not has_edited_pictures(s, recorded[s.id])]
        targets = {at: target for at, target in enumerate(self.targets) if target is not None}
        conform(self.timeline, self.peers, targets, self.screening)
        record_pictures(self.timeline.origin, untouched)

    def _shot(self, at: int, number: int) -> Clip:
        clips = clips_of(self.scenes[at])
        if not clips:
            raise BadInput("it is a card, and has no shot. Give it one with a swap.")
        within("the shot's number", number or 1, 1, len(clips))
        return clips[(number or 1) - 1]

    def _swap(self, at: int, shot: int, swap: pb.Swap) -> None:
        """The scene keeps its length, so the rest of the film and its soundtrack stay as they are."""
        scene = self.scenes[at]
        clips, incoming = clips_of(scene), self._incoming(at, swap)
        outgoing = [self._shot(at, shot)] if shot else clips
        cuts, elapsed = [], 0.0
        for clip in clips[:-1] if shot else []:
            elapsed += clip.end_seconds - clip.start_seconds
            cuts.append(elapsed)
        self.targets[at] = Target(seconds_of(scene), cuts)
        incoming.rejected = incoming.trimmed = False
        spare = [clip for clip in scene.alternatives if not overlap(clip, incoming)]
        for clip in outgoing:
            clip.rejected = not overlap(clip, incoming)
        # A held shot belongs to the scene before.
        turned_down = [clip for clip in outgoing if clip.rejected and not (scene.hold and clip is clips[0])]
        set_alternatives(scene, spare + turned_down)
        set_clips(scene, [*clips[: shot - 1], incoming, *clips[shot:]] if shot else [incoming])
        scene.hold = scene.hold and shot > 1
        scene.weak, scene.card_seconds = incoming.score < WEAK_BELOW and bool(incoming.matched_by or incoming.score), 0
        scene.weak_reason = ""
        scene.ClearField("wanted")
        if shot in (0, len(clips)):
            self._hold_anew_after(at)

    def _incoming(self, at: int, swap: pb.Swap) -> Clip:
        scene = self.scenes[at]
        if swap.HasField("clip"):
            return self._usable(swap.clip)
        if swap.search:
            footage = Footage.of_film(self.peers, self.timeline, swap.library)
            within("the result's number", swap.alternative, 0, 100)
            [ranking] = footage.search([Query(text=swap.search)], limit=swap.alternative or 1)
            if len(ranking.results) < (swap.alternative or 1):
                raise BadInput(f"that search finds only {len(ranking.results)} clips. Try other words.")
            return self._usable(ranking.results[-1])
        if swap.alternative and scene.alternatives:
            within("the alternative's number", swap.alternative, 1, len(scene.alternatives))
            return self._usable(scene.alternatives[swap.alternative - 1])
        allowed = [clip for clip in scene.alternatives if not self.screening.objection(clip)]
        if not allowed:
            raise BadInput("it has no alternatives. Find a clip with `plotreel swap --search TEXT`.")
        usage = Usage(self.timeline)
        return self._usable(next((clip for clip in allowed if usage.is_free(clip)), allowed[0]))

    def _usable(self, given: Clip) -> Clip:
        """A copy."""
        clip = Clip.FromString(given.SerializeToString())
        check_times(clip)
        require_unchanged(clip)
        screening = Screening(Timeline(library=self.timeline.library, scenes=[Scene(clip=clip)]), self.peers)
        objection = screening.objection(clip)
        if objection:
            raise BadInput(f"that shot, from {Path(clip.path).name}, {objection}. Choose another.", "BANNED")
        self.screening.bans |= screening.bans
        return clip

    def _hold_anew_after(self, at: int) -> None:
        for later in range(at + 1, len(self.scenes)):
            if not self.scenes[later].hold:
                break
            self.targets[later] = Target(seconds_of(self.scenes[later]))
            set_clips(self.scenes[later], [])

    def _set_ends(self, at: int, shot: int, start: float, end: float) -> None:
        scene, clip = self.scenes[at], self._shot(at, shot)
        if start != clip.start_seconds and shot <= 1:
            scene.hold = False
        clip.start_seconds, clip.end_seconds, clip.trimmed = start, end, True
        check_times(clip)
        if not is_offline(clip):
            check_source(clip)
        if self.screening.is_banned(clip):
            raise BadInput("that would take in a banned span. Choose other times, or lift the ban.", "BANNED")
        scene.card_seconds, self.targets[at] = 0, None

    def _trim(self, at: int, shot: int, trim: pb.Trim) -> None:
        clip = self._shot(at, shot)
        start = trim.start_seconds if trim.HasField("start_seconds") else clip.start_seconds
        end = trim.end_seconds if trim.HasField("end_seconds") else clip.end_seconds
        self._set_ends(at, shot, start, end)

    def _slip(self, at: int, shot: int, seconds: float) -> None:
        clip = self._shot(at, shot)
        self._set_ends(at, shot, clip.start_seconds + seconds, clip.end_seconds + seconds)

    def _hold(self, at: int) -> None:
        scene = self.scenes[at]
        if not at or not (clips_of(self.scenes[at - 1]) or self.scenes[at - 1].hold):
            raise BadInput("there is no shot before it to hold.")
        if not scene.hold:
            self.targets[at] = Target(seconds_of(scene))
            set_alternatives(scene, [*clips_of(scene), *scene.alternatives])
            set_clips(scene, [])
            scene.hold, scene.weak, scene.card_seconds = True, False, 0
            self._hold_anew_after(at)

    def _release(self, at: int) -> None:
        scene = self.scenes[at]
        if scene.hold:
            self.targets[at] = Target(seconds_of(scene))
            own = spare_shots(scene, Usage(self.timeline), floor=0)[:1]
            set_alternatives(scene, [clip for clip in scene.alternatives if clip not in own])
            set_clips(scene, own)
            scene.hold, scene.weak = False, not own or own[0].score < WEAK_BELOW
            self._hold_anew_after(at)

    def _reword(self, at: int, text: str) -> None:
        scene = self.scenes[at]
        within("its text's length in characters", len(text), 0, MAX_CHARACTERS)
        scene.text = " ".join(text.split())
        if not scene.locked:
            self.targets[at] = Target()
        if any(clip.matched_by for clip in clips_of(scene)):
            # A film can be edited after its library has gone.
            with suppress(NotFound):
                Footage.of_film(self.peers, self.timeline).score_again(self.timeline, [at])

    def _add(self, at: int, add: pb.Add) -> None:
        scene = Scene(id=new_id(add.text, ids_in(self.timeline)), text=" ".join(add.text.split()))
        if add.HasField("clip"):
            scene.clip.CopyFrom(self._usable(add.clip))
            scene.clip.trimmed = not scene.text
        elif not scene.text:
            raise BadInput("it needs a line or a clip.")
        self.scenes.insert(at, scene)
        self.targets.insert(at, Target())
        if not add.HasField("clip"):
            footage = Footage.of_film(self.peers, self.timeline)
            [ranking] = footage.search([query_in(self.timeline, at, scene.text)])
            covering = Covering(self.timeline, lay_soundtrack(self.timeline, self.peers), footage)
            self.targets[at] = covering.cover({at: ranking})[at]

    def _move(self, at: int, number: int) -> None:
        within("its new number", number, 1, len(self.scenes))
        self.scenes.insert(number - 1, self.scenes.pop(at))
        self.targets.insert(number - 1, self.targets.pop(at))

    def _delete(self, at: int, wanted: bool) -> None:
        if wanted and len(self.scenes) == 1:
            raise BadInput("it is the only scene, and a film needs one.")
        if wanted:
            del self.scenes[at], self.targets[at]
