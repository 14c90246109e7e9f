"""From a script's lines, and what the user made of them before, to an exact timeline."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from plotreel.errors import Refused
from plotreel.models.voices import language_spoken_by
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.text.language import language_name
from plotreel.timeline.clips import clips_of, seconds_of, set_clips
from plotreel.timeline.files import FORMAT_VERSION
from plotreel.timeline.relink import has_changed, require_unchanged_sources
from plotreel.timeline.settings import completed
from plotreel.timeline.sources import is_offline, located
from plotreel.timeline.timing import spoken_text
from plotreel.v1.orchestrator_pb2 import DRAWN_ALL, MakeRequest
from plotreel.v1.plotgen_pb2 import Plot
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

from .cut.conform import conform
from .cut.covering import Covering, take_best_clips
from .cut.fitting import Target
from .cut.footage import Footage, subject_of
from .cut.screening import Screening
from .cut.takes import without
from .cut.voices import is_missing_bite
from .edits.carry import Carried, Merged, afresh, edited_settings, keep_scenes, merge
from .edits.earlier import folder_of, is_of_same_footage
from .edits.origin import method_of, record_pictures
from .edits.summary import report_edits
from .script.lines import Line
from .script.reading import Script
from .soundtrack.music import by_mood, tracks_in
from .soundtrack.timing import Passage, lay_soundtrack
from .story.convergence import Convergence
from .story.matching import match, runs_thesis_loop
from .story.writing import brief_of

# The settings that decide how long a scene lasts.
TIMING = ("audio", "voice", "fps", "crossfade_seconds", "length_seconds", "music")


class Assembly:
    def __init__(
        self,
        request: MakeRequest,
        peers: Stubs,
        earlier: Timeline,
        script: Script,
        plot: Plot,
        highlights: Sequence[Ranking] = (),
    ) -> None:
        """`plot` is what the script came from, if it was written. A montage has `highlights` for each of its lines."""
        self.highlights = dict(zip((line.script_text for line in script.lines), highlights, strict=False))
        self.request, self.peers, self.earlier, self.script = request, peers, earlier, script
        self.footage = Footage.for_request(peers, request, script.language)
        # A plot that is given back as a script is still for the footage that it was written for.
        shots = plot.shots or (earlier.origin.shots if request.plot_genre else [])
        self.footage.scope.favoured_shots.extend(shots)
        self.plot = plot
        self.genre = request.brief.genre or request.plot_genre
        self.timeline = Timeline(format_version=FORMAT_VERSION, genre=self.genre, library=self.footage.scope.library)
        self.timeline.origin.shots.extend(shots)
        self.timeline.pronunciations.update(script.pronunciations)
        if request.HasField("montage"):
            self.timeline.origin.montage.CopyFrom(request.montage)
        # Both are set when shots are chosen.
        self.soundtrack: list[Passage] = []
        self.targets: dict[int, Target] = {}

    def cut(self) -> Timeline:
        timeline, merged = self.timeline, self._merged(self.script.lines)
        keep_scenes(merged, self.request.keep)
        timeline.scenes.extend(carried.scene for carried in merged.scenes)
        for carried, scene in zip(merged.scenes, timeline.scenes, strict=True):
            carried.scene = scene
        self._cite_sources()
        edited = self._set_title_and_settings()
        if not self.script.pronunciations:
            timeline.pronunciations.update(self.earlier.pronunciations)
        self._take_out_forbidden(merged.scenes)
        self.footage.score_again(timeline, [at for at, carried in enumerate(merged.scenes) if carried.line_changed])
        recut = self._clear_for_cutting(merged.scenes)
        rankings = self._match(merged.scenes, recut)
        self._choose_shots(rankings, recut)
        self._converge(merged.scenes, rankings, recut)
        is_rewritten = any(
            chosen.text not in ("", chosen.script_text) and not chosen.staging.quote for chosen in merged.chosen
        )
        timeline.fiction = bool(self.genre) or self.request.HasField("brief") or is_rewritten
        self._require_indexed_sources()
        conform(timeline, self.peers, self._with_refits(self.targets, merged.scenes), soundtrack=self.soundtrack)
        self._record(merged)
        if self.earlier.scenes:
            report_edits(merged, edited)
        return timeline

    def _merged(self, lines: Sequence[Line]) -> Merged:
        """From here on, there is an earlier timeline only if it is of this film."""
        if not self.earlier.scenes:
            return afresh(lines)
        same_footage = is_of_same_footage(self.earlier, self.request, self.peers)
        merged = merge(self.earlier, lines) if same_footage else None
        if merged and merged.scenes:
            return merged
        cause = "has another story" if same_footage else "is cut from other footage"
        tasks.notify(f"The earlier timeline {cause}, so this film starts afresh.")
        self.earlier = Timeline()
        return afresh(lines)

    def _cite_sources(self) -> None:
        supports = dict(zip(self.plot.sentences, self.plot.supports, strict=False))
        for scene in self.timeline.scenes:
            if scene.script_text in supports:
                scene.ClearField("sources")
                scene.sources.extend(supports[scene.script_text].sources)

    def _set_title_and_settings(self) -> list[str]:
        """Gives the names of those that are the user's edits."""
        timeline, earlier, origin = self.timeline, self.earlier, self.timeline.origin
        timeline.title = origin.title = self.request.title or self.script.title
        origin.asked.CopyFrom(self.request.settings)
        asked = RenderSettings(language=self.script.language)
        asked.MergeFrom(self.request.settings)
        origin.settings.CopyFrom(completed(asked))
        origin.settings.fps = origin.settings.fps or earlier.origin.settings.fps or earlier.settings.fps
        if not origin.settings.HasField("titles"):
            origin.settings.titles = True
        tracks = tracks_in(self.request.settings.music)
        if tracks:
            kept = earlier.origin.settings.music
            origin.settings.music = kept if kept in map(str, tracks) else str(by_mood(tracks, timeline, self.peers))
        timeline.settings.CopyFrom(origin.settings)
        edited = edited_settings(earlier, self.request.settings)
        for name in edited:
            setattr(timeline.settings, name, getattr(earlier.settings, name))
        look = timeline.settings
        is_narrated = look.audio != "original" and any(map(spoken_text, timeline.scenes))
        if is_narrated and language_spoken_by(look.voice) not in ("", look.language):
            tasks.notify(
                f"The script is in {language_name(look.language)}, which {Path(look.voice).name} does not speak."
            )
        if earlier.origin.scenes and earlier.title != earlier.origin.title and origin.title == earlier.origin.title:
            timeline.title = earlier.title
            edited.append("title")
        return edited

    def _take_out_forbidden(self, scenes: list[Carried]) -> None:
        """A ban or a removal beats a lock. A scene with nothing of the user's left gets a shot as a new one does."""
        screening = Screening(self.timeline, self.peers)
        for carried in scenes:
            scene, allowed = carried.scene, []
            for clip in clips_of(scene):
                objection = screening.objection(clip) or self._lapse_of(clip, carried)
                if objection:
                    carried.clashes.append(f"its shot from {Path(clip.path).name} {objection}, and was taken out")
                else:
                    allowed.append(clip)
            if len(allowed) == len(clips_of(scene)):
                continue
            if allowed and carried.has_users_pictures:
                set_clips(scene, allowed)
                continue
            # With no line, this is all that says how long it is.
            scene.card_seconds = seconds_of(scene)
            set_clips(scene, [])
            scene.hold, carried.has_users_pictures, carried.is_new = False, False, True

    def _lapse_of(self, clip: Clip, carried: Carried) -> str:
        """What plotreel chose is chosen again if it cannot be had. What the user chose stops the render."""
        if carried.has_users_pictures:
            return ""
        if has_changed(clip):
            return "has changed"
        is_missing = is_offline(clip) or not located(clip).is_file()
        return "is not at hand" if is_missing and not (is_offline(clip) and self.request.plan_only) else ""

    def _clear_for_cutting(self, scenes: list[Carried]) -> list[int]:
        """Gives the places of the scenes that are cut anew."""
        new_method = self.earlier.origin.method not in ("", method_of(self.request))
        recut = [at for at, c in enumerate(scenes) if not c.has_users_pictures and (c.is_new or new_method)]
        for at in recut:
            _clear(scenes[at].scene)
        return recut

    def _match(self, scenes: list[Carried], recut: list[int]) -> dict[int, Ranking]:
        """For those scenes, and for weak ones, in case there is now something better."""
        if self.request.drawn == DRAWN_ALL:
            return {}
        if self.highlights:
            return {
                at: self.highlights[text] for at in recut if (text := scenes[at].scene.script_text) in self.highlights
            }
        retried = [at for at, c in enumerate(scenes) if c.scene.weak and not (c.has_users_pictures or c.line_changed)]
        places = [at for at in sorted({*recut, *retried}) if _needs_picture(scenes[at].scene)]
        fixed = {at for at in places if not _may_rewrite(scenes[at])}
        rankings = match(self.timeline, places, fixed, self.request, self.footage)
        for carried in (scenes[at] for at in places if at not in fixed):
            if carried.chosen:
                carried.chosen.text = carried.scene.text
        return dict(zip(places, rankings, strict=True))

    def _choose_shots(self, rankings: dict[int, Ranking], recut: list[int]) -> None:
        self.soundtrack, self.targets = lay_soundtrack(self.timeline, self.peers), dict.fromkeys(recut, Target())
        if self.request.matching.best_clips:
            take_best_clips(self.timeline, rankings)
        else:
            covering = Covering(self.timeline, self.soundtrack, self.footage)
            self.targets |= covering.cover(rankings, retried=rankings.keys() - set(recut))

    def _converge(self, scenes: list[Carried], rankings: dict[int, Ranking], recut: list[int]) -> None:
        """On the lines of a plot that has just been written."""
        written = {at: chosen for at in rankings if _may_rewrite(scenes[at]) and (chosen := scenes[at].chosen)}
        if not self.request.HasField("brief") or runs_thesis_loop(self.request) or not written:
            return

        def cut_again(changed: list[int], turned_down: Mapping[int, list[Clip]]) -> None:
            found = match(self.timeline, changed, changed, self.request, self.footage)
            rankings.update(zip(changed, found, strict=True))
            for at in recut:
                _clear(self.timeline.scenes[at])
            self._choose_shots(
                {at: without(rankings[at], turned_down.get(at, [])) for at in recut if at in rankings}, recut
            )

        Convergence(self.timeline, written, self.request, self.footage).run(self.plot.material, cut_again)
        for at, chosen in written.items():
            chosen.text = self.timeline.scenes[at].text

    def _require_indexed_sources(self) -> None:
        try:
            require_unchanged_sources(self.timeline)
        except Refused as error:
            cause = str(error).partition(" since ")[0]
            remedy = "Run `plotreel index` on its folder, or `plotreel relink TIMELINE --accept` if you chose the shot."
            raise Refused(f"{cause} since it was indexed. {remedy}", error.reason) from error

    def _with_refits(self, targets: dict[int, Target], scenes: list[Carried]) -> dict[int, Target]:
        """Adds the scenes that keep their shots, and must be fitted to their lines again."""
        if self.request.matching.best_clips:
            return {}
        look = self.timeline.settings
        is_retimed = (
            _timing(look) != _timing(self.earlier.settings)
            or self.timeline.pronunciations != self.earlier.pronunciations
        )
        has_changes = bool(targets) or len(scenes) != len(self.earlier.scenes) or any(c.line_changed for c in scenes)
        refits_all = is_retimed or (bool(look.length_seconds) and has_changes)
        refits = [at for at, c in enumerate(scenes) if not c.has_users_pictures and (refits_all or c.line_changed)]
        # The recording or the music would not wait for a shot that the user chose.
        refits += [at for at, c in enumerate(scenes) if c.line_changed and (c.scene.sound.path or c.scene.beat_seconds)]
        return dict.fromkeys(refits, Target()) | targets

    def _record(self, merged: Merged) -> None:
        origin = self.timeline.origin
        origin.footage_uri, origin.method = folder_of(self.request), method_of(self.request)
        origin.settings.fps = origin.settings.fps or self.timeline.settings.fps
        if self.request.HasField("brief"):
            origin.brief.CopyFrom(brief_of(self.request))
        if self.request.HasField("about"):
            origin.about.CopyFrom(self.request.about)
        origin.scenes.extend(merged.chosen)
        record_pictures(origin, [carried.scene for carried in merged.scenes if not carried.has_users_pictures])


def _clear(scene: Scene) -> None:
    set_clips(scene, [])
    scene.hold, scene.weak, scene.weak_reason = False, not scene.card, ""


def _needs_picture(scene: Scene) -> bool:
    return bool(subject_of(scene)) and not (scene.card or is_missing_bite(scene))


def _may_rewrite(carried: Carried) -> bool:
    return carried.is_new and not (carried.has_users_words or carried.scene.HasField("sound"))


def _timing(look: RenderSettings) -> list[object]:
    return [getattr(look, name) for name in TIMING]
