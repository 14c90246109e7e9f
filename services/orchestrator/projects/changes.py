"""Changing a project. A change is made to the latest revision, and made again if another is stored first."""

from contextlib import suppress

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from plotreel.errors import BadInput, Exhausted, Refused, within
from plotreel.rpc import access
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.files import cut_of
from plotreel.timeline.relink import relink
from plotreel.timeline.settings import completed
from plotreel.v1 import projects_pb2 as pb
from plotreel.v1.edits_pb2 import ApplyEditsRequest, Edit
from plotreel.v1.render_pb2 import CheckOutputRequest

from ..edits.operations import apply_edits
from ..edits.origin import link_to_origin
from ..script.reading import MAX_CHARACTERS
from . import history, revisions
from .work import Work

MOST_ATTEMPTS, REMEMBERED_REQUESTS, LONGEST_NAME = 20, 50, 500


def change_project(request: pb.ChangeProjectRequest, peers: Stubs) -> pb.Project:
    within("A request_id's length", max(len(request.request_id), len(request.undo_group)), 0, 200)
    for _ in range(MOST_ATTEMPTS):
        project = revisions.load(request.id)
        if request.request_id in project.request_ids:
            return project
        change = _Change(project, peers)
        change.make(request)
        if project == change.before or _is_stored(project, request.request_id):
            return project
        change.work.abandon()
    raise Exhausted("This project is being changed too often. Try again.", "OVERLOADED")


def _is_stored(project: pb.Project, request_id: str) -> bool:
    project.request_ids[:] = [*project.request_ids, *filter(None, [request_id])][-REMEMBERED_REQUESTS:]
    with suppress(Refused):
        revisions.save(project)
        return True
    return False


def _take(fields: FieldMask, source: Message, target: Message) -> None:
    if not set(fields.paths) <= set(source.DESCRIPTOR.fields_by_name):
        raise BadInput(f"{source.DESCRIPTOR.name} has no such fields as {', '.join(fields.paths)[:200]}.")
    fields.MergeMessage(source, target, replace_message_field=True, replace_repeated_field=True)


class _Change:
    def __init__(self, project: pb.Project, peers: Stubs) -> None:
        self.project, self.peers, self.work = project, peers, Work(project, peers)
        self.before = pb.Project.FromString(project.SerializeToString())

    def make(self, request: pb.ChangeProjectRequest) -> None:
        project, kind = self.project, request.WhichOneof("change")
        # Format 1 has neither of these.
        if project.genre and not project.written_script:
            project.written_script = project.script
        if project.render_job and not (project.rendered_cut or project.edited):
            project.rendered_cut = cut_of(project.timeline)
        if kind in ("script", "story", "library"):
            project.ClearField("planning_error")
        match kind:
            case None:
                self._catch_up()
            case "undo" | "redo":
                history.go_to(project, getattr(request, kind), is_redo=kind == "redo")
                self._make_exact(unframed=True)
            case "name":
                within("A name's length in characters", len(request.name), 0, LONGEST_NAME)
                project.name = request.name
            case "library":
                access.require_library(request.library)
                project.library = request.library
            case "script":
                self._set_script(request.script)
            case "story":
                _take(request.story.fields, request.story.story, project.story)
            case "plan":
                self.work.plan(request.plan.fresh)
            case "render":
                self._apply()
                self.work.render()
            case _:
                self._change_film(request)
        project.edited = bool(project.render_job) and project.rendered_cut != cut_of(project.timeline)

    def _change_film(self, request: pb.ChangeProjectRequest) -> None:
        project = self.project
        match request.WhichOneof("change"):
            case "edit":
                self._apply(request.edit, unframed=True)
            case "settings":
                self._set_settings(request.settings)
            case "title":
                within("A title's length in characters", len(request.title), 0, LONGEST_NAME)
                project.timeline.title = " ".join(request.title.split())
                # A title card comes or goes, and the scenes after it move.
                self._apply(unframed=True)
            case "replace_lost":
                self._apply(replace_lost=True, unframed=True)
            case "accept_changed":
                relink(project.timeline, self.peers, accept=True)
                self._apply(unframed=True)
        if (project.timeline, project.settings) != (self.before.timeline, self.before.settings):
            history.note_edit(project, request.undo_group)

    def _apply(self, *edits: Edit, refit: bool = False, replace_lost: bool = False, unframed: bool = False) -> None:
        project = self.project
        if not (project.timeline.scenes or edits):
            return
        request = ApplyEditsRequest(edits=edits, refit=refit, replace_lost=replace_lost, unframed=unframed)
        request.timeline.CopyFrom(project.timeline)
        if not project.timeline.scenes:
            request.timeline.library = project.library
            request.timeline.settings.CopyFrom(project.settings)
        link_to_origin(request.timeline)
        project.timeline.CopyFrom(apply_edits(request, self.peers))

    def _catch_up(self) -> None:
        self.work.take_results()
        if self.project.timeline.scenes:
            link_to_origin(self.project.timeline)
        self._make_exact(unframed=False)

    def _make_exact(self, unframed: bool) -> None:
        """A film with a source missing must still open. Playing it says what is wrong."""
        with suppress(BadInput, Refused):
            self._apply(unframed=unframed)

    def _set_script(self, change: pb.ScriptChange) -> None:
        within("A script's length in characters", len(change.after), 0, MAX_CHARACTERS)
        if self.project.script not in (change.before, change.after):
            raise Refused("The script has been changed elsewhere while you were typing.", "CONFLICT")
        self.project.script = change.after

    def _set_settings(self, change: pb.SettingsChange) -> None:
        project, look = self.project, self.project.timeline.settings
        _take(change.fields, change.settings, project.settings)
        completed(project.settings)
        if not project.timeline.scenes:
            return
        old = self.before.timeline.settings
        _take(change.fields, change.settings, look)
        if look.audio != old.audio:
            # They follow what is heard.
            look.caption_text = project.settings.caption_text
        if look.voice != old.voice:
            self.peers.render.CheckOutput(CheckOutputRequest(settings=look, narrated=True))
        is_recut = (look.audio == "original") != (old.audio == "original")
        self._apply(refit=is_recut or look.voice != old.voice, unframed=True)
        if is_recut:
            tasks.notify("The scenes that are not locked were cut again to fit the new sound.")
