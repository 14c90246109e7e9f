from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields

import grpc

from plotreel.errors import within
from plotreel.media.output import check_output
from plotreel.media.probing import probe_sound
from plotreel.rpc import access
from plotreel.rpc.retries import patiently
from plotreel.rpc.service import Service, unless_alone
from plotreel.rpc.serving import streamed
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.places import stamp
from plotreel.timeline.checks import MAX_CHARACTERS, check
from plotreel.timeline.clips import every_clip
from plotreel.timeline.files import MAX_SCENES
from plotreel.timeline.settings import MAX_FILM_SECONDS, completed
from plotreel.timeline.sources import media_of
from plotreel.v1 import render_pb2 as pb
from plotreel.v1 import render_pb2_grpc as rpc
from plotreel.v1.edits_pb2 import ApplyEditsRequest, Edit, Swap
from plotreel.v1.retrieval_pb2 import CheckFootageRequest
from plotreel.v1.timeline_pb2 import SourceFile, Span, Timeline

from .export import Export
from .film import render
from .lettering import TextLine
from .narration import narrate, require_voice
from .picture import encode
from .playback import playback_of
from .previews import proxy, thumbnail
from .segments import Canvas, Segment
from .workspace import open_workspace


def _message(segment: Segment, with_before: bool = True) -> pb.Segment:
    return pb.Segment(
        clip=segment.clip,
        first=segment.first,
        frames=segment.frames,
        text_lines=[pb.TextLine(**asdict(text_line)) for text_line in segment.text_lines],
        fade=segment.fade,
        held_frames=segment.held_frames,
        shot_frames=segment.shot_frames,
        from_black=segment.from_black,
        to_black=segment.to_black,
        before=_message(segment.before, with_before=False) if segment.before and with_before else None,
    )


def _segment(message: pb.Segment, canvas: Canvas) -> Segment:
    within("A segment's length in seconds", canvas.seconds(message.frames), 0.001, MAX_FILM_SECONDS)
    segment = Segment(0, "", 0, message.frames, message.first, fade=message.fade)
    segment.held_frames, segment.shot_frames = message.held_frames, message.shot_frames or message.frames
    segment.from_black, segment.to_black = message.from_black, message.to_black
    if message.HasField("clip"):
        segment.clip, segment.media = message.clip, media_of(message.clip)
    segment.text_lines = [TextLine(*(getattr(x, part.name) for part in fields(TextLine))) for x in message.text_lines]
    segment.before = _segment(message.before, canvas) if message.HasField("before") else None
    return segment


class Render(Service, rpc.RenderServiceServicer):
    def keep_running(self) -> None:
        if settings().render_spread:
            # Otherwise all of a film's scenes go to whichever replica connects first.
            self.peers.channels["render"].channel.subscribe(lambda _: None, try_to_connect=True)

    def preload(self) -> None:
        from plotreel.models.voice import load_voice

        load_voice(settings().voice)

    def register(self, server: grpc.Server) -> None:
        rpc.add_RenderServiceServicer_to_server(self, server)

    def _edited(self, request: ApplyEditsRequest) -> Timeline:
        """Shots are chosen by the orchestrator alone."""
        edited = self.peers.edit.ApplyEdits(request)
        for notice in edited.notices:
            tasks.notify(notice)
        return edited.timeline

    def _exact(self, timeline: Timeline) -> Timeline:
        return unless_alone(lambda: self._edited(ApplyEditsRequest(timeline=timeline))) or timeline

    def Conform(self, request: pb.ConformRequest, context: object) -> pb.ConformResponse:
        notices = tasks.collect_notices()
        timeline = self._edited(ApplyEditsRequest(timeline=request.timeline, refit=request.trim))
        return pb.ConformResponse(timeline=timeline, notices=notices)

    def Narrate(self, request: pb.NarrateRequest, context: object) -> pb.NarrateResponse:
        within("The number of lines", len(request.texts), 0, MAX_SCENES)
        within("A line's length in characters", max(map(len, request.texts), default=0), 0, MAX_CHARACTERS)
        notices = tasks.collect_notices()
        with open_workspace() as workspace:
            voice = access.model(request.voice or settings().voice)
            recordings = narrate(list(request.texts), voice, request.pronunciations, workspace)
        lines = [recording.spoken if recording else pb.SpokenLine() for recording in recordings]
        return pb.NarrateResponse(lines=lines, notices=notices)

    def FindBeats(self, request: pb.FindBeatsRequest, context: object) -> pb.FindBeatsResponse:
        # It brings in the models' runtimes, which a render of recorded lines has no need of.
        from .beats import beats_of

        music = access.readable(request.music_uri)
        return pb.FindBeatsResponse(seconds=probe_sound(music).duration, beats=beats_of(stamp(music)))

    def CheckOutput(self, request: pb.CheckOutputRequest, context: object) -> pb.CheckOutputResponse:
        look = completed(request.settings)
        if request.narrated:
            require_voice(look)
        if request.output_uri:
            check_output(access.writable(request.output_uri))
        return pb.CheckOutputResponse()

    def Render(self, request: pb.RenderRequest, context: object) -> Iterator[pb.RenderResponse]:
        output, farm = access.writable(request.output_uri), self._farm if settings().render_spread else None

        def work() -> pb.RenderResponse:
            timeline = request.timeline if request.exact else self._exact(request.timeline)
            return pb.RenderResponse(film=render(timeline, output, farm))

        return streamed(pb.RenderResponse, work)

    def _farm(self, segment: Segment, canvas: Canvas) -> None:
        patiently(lambda: self.peers.render.Encode(pb.EncodeRequest(settings=canvas.look, segment=_message(segment))))

    def Encode(self, request: pb.EncodeRequest, context: object) -> pb.EncodeResponse:
        canvas = Canvas(completed(request.settings))
        with open_workspace(evict=False) as workspace:
            encode(_segment(request.segment, canvas), canvas, workspace, threads=1)
        return pb.EncodeResponse()

    def Swap(self, request: pb.SwapRequest, context: object) -> pb.SwapResponse:
        swap = Swap(alternative=request.alternative, clip=request.clip if request.HasField("clip") else None)
        edits = [Edit(scene=request.scene, swap=swap)]
        return pb.SwapResponse(timeline=self._edited(ApplyEditsRequest(timeline=request.timeline, edits=edits)))

    def Export(self, request: pb.ExportRequest, context: object) -> pb.ExportResponse:
        notices = tasks.collect_notices()
        export = Export(access.writable(request.output_uri), "." if request.zipped else request.links_uri)
        timeline = self._exact(request.timeline)
        export.write(timeline, request.with_media, lambda: self._bans(timeline))
        if request.zipped:
            return pb.ExportResponse(uri=export.pack().as_uri(), notices=notices)
        files = {name: file.as_uri() for file, name in export.files.items()}
        return pb.ExportResponse(uri=export.output.as_uri(), files=files, notices=notices)

    def _bans(self, timeline: Timeline) -> Sequence[Span]:
        files = [
            clip.source if clip.source.path == clip.path else SourceFile(path=clip.path)
            for clip in every_clip(timeline)
        ]
        checked = unless_alone(lambda: self.peers.retrieval.CheckFootage(CheckFootageRequest(files=files)))
        return checked.banned if checked else []

    def Preview(self, request: pb.PreviewRequest, context: object) -> pb.PreviewResponse:
        tasks.current().can_wait = not request.moving
        with open_workspace(evict=request.moving) as workspace:
            file = (proxy if request.moving else thumbnail)(request.clip, workspace)
            kind = "video/mp4" if file.suffix == ".mp4" else "image/jpeg"
            return pb.PreviewResponse(data=file.read_bytes(), media_type=kind)

    def PlanPlayback(self, request: pb.PlanPlaybackRequest, context: object) -> pb.PlanPlaybackResponse:
        # A source may have gone since this timeline was laid out.
        check(Timeline.FromString(request.timeline.SerializeToString()), offline_allowed=False)
        return playback_of(request.timeline).plan()

    def Play(self, request: pb.PlayRequest, context: object) -> pb.PlayResponse:
        playback = playback_of(request.timeline)
        return pb.PlayResponse(data=(playback.sound if request.sound else playback.picture)(request.place))
