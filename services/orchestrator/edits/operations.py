"""The edits that a user can ask for. The command line, the client and the studio all come here."""

from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from plotreel.errors import BadInput, NotFound, Refused, within
from plotreel.rpc.stubs import Stubs
from plotreel.timeline.checks import MAX_CHARACTERS, check_outline, check_source, check_times
from plotreel.timeline.clips import WHOLE, clips_of, overlap, seconds_of, set_alternatives, set_clips
from plotreel.timeline.relink import relink, require_unchanged
from plotreel.timeline.scores import WEAK_BELOW
from plotreel.timeline.settings import completed
from plotreel.timeline.sources import is_offline, naming
from plotreel.v1 import edits_pb2 as pb
from plotreel.v1.retrieval_pb2 import Query
from plotreel.v1.timeline_pb2 import Clip, Scene, Timeline

from ..cut.conform import conform, replace_shots
from ..cut.fitting import Target
from ..cut.footage import Footage, subject_of
from ..cut.lengths import SHORTEST_CLIP_SECONDS
from ..cut.screening import Screening
from ..cut.takes import Usage, is_at_hand, spare_shots
from ..cut.weakness import set_weak
from .cropping import crop_shot
from .finding import find_bite, find_shots
from .origin import has_edited_pictures, ids_in, mark_hand_edits, new_id, record_pictures
from .rolling import Overhang, is_stray, overhangs, roll

MAX_EDITS = 1000


def apply_edits(request: pb.ApplyEditsRequest, peers: Stubs) -> Timeline:
    within("The number of edits", len(request.edits), 0, MAX_EDITS)
    timeline = request.timeline
    if timeline.scenes or not request.edits:
        check_outline(timeline)
    else:
        timeline.settings.CopyFrom(completed(timeline.settings))
    relink(timeline, peers)
    mark_hand_edits(timeline)
    editor = _Editor(timeline, peers)
    if request.replace_lost:
        editor.replace_lost()
    for edit in request.edits:
        editor.apply(edit)
    if request.refit:
        editor.refit()
    editor.finish(framed=not request.unframed)
    return timeline


def _cuts_in(scene: Scene) -> list[float]:
    """When each of its shots after the first starts."""
    return list(accumulate(clip.end_seconds - clip.start_seconds for clip in clips_of(scene)[:-1]))


class _Editor:
    def __init__(self, timeline: Timeline, peers: Stubs) -> None:
        self.timeline, self.scenes, self.peers = timeline, timeline.scenes, peers
        # What each scene is to be fitted to, in step with the scenes.
        self.targets: list[Target | None] = [None] * len(self.scenes)
        self.screening = Screening(timeline, peers)

    def apply(self, edit: pb.Edit) -> None:
        operation = edit.WhichOneof("operation")
        at = self._place_of(edit, is_new=operation == "add")
        beats, ends_of_shots = [scene.beat_seconds for scene in self.scenes], list(overhangs(self.scenes))
        with naming(at + 1):
            if edit.shot_path and operation != "add":
                self._require_shot(at, edit.shot or 1, edit.shot_path)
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
                case "direct":
                    self._direct(at, edit.direct)
                case "add_shot":
                    self._add_shot(at, edit.shot or 1, edit.add_shot)
                case "remove_shot" if edit.remove_shot:
                    self._remove_shot(at, edit.shot or 1)
                case "roll_seconds":
                    self._roll(at, edit.shot, edit.roll_seconds)
                case "keep" if edit.keep:
                    self._keep(at)
                case _:
                    raise BadInput("the edit names no operation.")
        if operation != "roll_seconds":
            self._drop_strays(ends_of_shots)
        if beats and all(beats):
            self._keep_to_beats(beats)

    def _place_of(self, edit: pb.Edit, is_new: bool) -> int:
        if not edit.scene_id:
            within("The scene's number", edit.scene, 1, len(self.scenes) + is_new)
            return edit.scene - 1
        ids = [scene.id for scene in self.scenes]
        if edit.scene_id not in ids:
            raise Refused("That scene is no longer in the film, so nothing was changed.", "CONFLICT")
        return ids.index(edit.scene_id) + is_new

    def _require_shot(self, at: int, shot: int, path: str) -> None:
        paths = {number: clip.path for number, clip in enumerate(clips_of(self.scenes[at]), 1)}
        if paths.get(shot) != path:
            raise Refused("its shot has just been changed, so this change was not made.", "CONFLICT")

    def _drop_strays(self, ends_of_shots: list[Overhang]) -> None:
        """When a shot whose cut was moved has gone, the end that it left in the next scene would only flash by."""
        for overhang in ends_of_shots:
            for at, scene in enumerate(self.scenes):
                if scene.id and scene.id == overhang.scene_id and is_stray(overhang, self.scenes, at):
                    self._take_out(at, 1 if overhang.is_first else len(clips_of(scene)))

    def replace_lost(self) -> None:
        def is_lost(clip: Clip) -> bool:
            return not (is_offline(clip) or is_at_hand(clip))

        for scene in self.scenes:
            if scene.HasField("sound") and is_lost(scene.sound):
                scene.ClearField("sound")
        for at, target in replace_shots(self.timeline, is_lost, "is missing or has changed").items():
            self.targets[at] = target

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

    def finish(self, framed: bool) -> None:
        """A scene that is only fitted anew, as after a change of voice, does not become the user's."""
        recorded = {chosen.id: chosen for chosen in self.timeline.origin.scenes}
        untouched = [s for s in self.scenes if s.id in recorded and not has_edited_pictures(s, recorded[s.id])]
        targets = {at: target for at, target in enumerate(self.targets) if target is not None}
        conform(self.timeline, self.peers, targets, self.screening, framed=framed)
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
        self.targets[at] = Target(seconds_of(scene), _cuts_in(scene) if shot else [])
        is_offered = any(overlap(clip, incoming) for clip in scene.alternatives) and scene.text == scene.script_text
        if swap.HasField("clip") and not is_offered:
            self._score(at, incoming)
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

    def _score(self, at: int, clip: Clip) -> None:
        """It was found for other words."""
        if clip.matched_by:
            with suppress(NotFound, Refused):
                Footage.of_film(self.peers, self.timeline).score_for(self.timeline, at, clip)

    def _add_shot(self, at: int, shot: int, swap: pb.Swap) -> None:
        scene, divided = self.scenes[at], self._shot(at, shot)
        clips, incoming, cuts = clips_of(scene), self._incoming(at, swap), _cuts_in(scene)
        half = (divided.end_seconds - divided.start_seconds) / 2
        if half < SHORTEST_CLIP_SECONDS:
            raise BadInput(f"that shot is too short to share: each needs {SHORTEST_CLIP_SECONDS:g} s. Swap it instead.")
        self._score(at, incoming)
        cuts.insert(shot - 1, [0, *cuts][shot - 1] + half)
        self.targets[at] = Target(seconds_of(scene), cuts)
        divided.end_seconds -= half
        incoming.rejected = incoming.trimmed = False
        set_alternatives(scene, [clip for clip in scene.alternatives if not overlap(clip, incoming)])
        set_clips(scene, [*clips[:shot], incoming, *clips[shot:]])

    def _remove_shot(self, at: int, shot: int) -> None:
        scene, outgoing = self.scenes[at], self._shot(at, shot)
        if not scene.extra_clips:
            raise BadInput("that is its only shot. Swap it, or delete the scene.")
        if not (scene.hold and shot == 1):
            scene.alternatives.append(outgoing)
            scene.alternatives[-1].rejected = True
        self._take_out(at, shot)

    def _take_out(self, at: int, shot: int) -> None:
        """The shot before it takes its time, or else the one after."""
        scene = self.scenes[at]
        clips, cuts = clips_of(scene), _cuts_in(scene)
        heir = max(0, shot - 2)
        del clips[shot - 1], cuts[heir]
        self.targets[at] = Target(seconds_of(scene), cuts)
        clips[heir].trimmed = False
        set_clips(scene, clips)
        scene.hold = scene.hold and shot > 1

    def _roll(self, at: int, shot: int, seconds: float) -> None:
        within("the seconds to move a cut by", seconds, -WHOLE, WHOLE)
        if any(self.targets) or not self.timeline.settings.fps:
            # It works in frames, so the edits before it are made exact first.
            self.finish(framed=False)
            self.targets = [None] * len(self.scenes)
        for place in roll(self.timeline, self._shot(at, shot), seconds):
            if any(map(self.screening.is_banned, clips_of(self.scenes[place]))):
                raise BadInput("that would take in a banned span. Move the cut less, or lift the ban.", "BANNED")

    def _keep(self, at: int) -> None:
        set_weak(self.scenes[at], "")
        self.scenes[at].ClearField("wanted")

    def _direct(self, at: int, direction: str) -> None:
        scene = self.scenes[at]
        within("its direction's length in characters", len(direction), 0, MAX_CHARACTERS)
        scene.direction, scene.card = " ".join(direction.split()), False
        if not subject_of(scene):
            return
        set_clips(scene, [])
        scene.hold = False
        self.targets[at] = find_shots(self.timeline, at, self.peers)
        self._hold_anew_after(at)
        # These shots are plotreel's choice.
        record_pictures(self.timeline.origin, [scene])
        for chosen in self.timeline.origin.scenes:
            if chosen.id == scene.id:
                chosen.direction = scene.direction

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
            scene = self.scenes[later]
            if not scene.hold or scene.locked or (scene.extra_clips and scene.clip.trimmed):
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
        if add.HasField("said_in"):
            find_bite(self.timeline, scene, add.said_in, self.peers)
        self.scenes.insert(at, scene)
        self.targets.insert(at, Target())
        if not add.HasField("clip"):
            self.targets[at] = find_shots(self.timeline, at, self.peers)

    def _move(self, at: int, number: int) -> None:
        within("its new number", number, 1, len(self.scenes))
        self.scenes.insert(number - 1, self.scenes.pop(at))
        self.targets.insert(number - 1, self.targets.pop(at))

    def _delete(self, at: int, wanted: bool) -> None:
        if wanted and len(self.scenes) == 1:
            raise BadInput("it is the only scene, and a film needs one.")
        if not wanted:
            return
        for after in self.scenes[at + 1 : at + 2]:
            # The shot that it shared was chosen for the line that is going.
            if after.alternatives and not (self.scenes[at].hold or after.locked or after.clip.trimmed):
                self._release(at + 1)
        del self.scenes[at], self.targets[at]
