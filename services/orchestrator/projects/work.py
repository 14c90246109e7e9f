"""A project's jobs: starting them, and taking what they made."""

from contextlib import suppress

from plotreel.errors import NotFound, Refused
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.files import cut_of
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.projects_pb2 import Planning, Project
from plotreel.v1.render_pb2 import RenderRequest

from .history import note_edit
from .planning import asked_settings, request_for, take_result

SCRIPT_CHANGED = "The script was changed while shots were being found. Find shots again to bring that in."


class Work:
    def __init__(self, project: Project, peers: Stubs) -> None:
        self.project, self.jobs = project, peers.orchestrator
        self._started: list[str] = []

    def _start(self, request: pb.SubmitJobRequest) -> str:
        self._started.append(self.jobs.SubmitJob(request).job.id)
        return self._started[-1]

    def abandon(self) -> None:
        """Stops the jobs of a change that was not stored."""
        for job_id in self._started:
            self.jobs.CancelJob(pb.CancelJobRequest(id=job_id))

    def plan(self, fresh: bool) -> None:
        if self.project.planning_job:
            raise Refused("Shots are being found for this project already. Wait for that, or cancel it.", "BUSY")
        request = request_for(self.project)
        request.fresh = fresh
        self.project.ClearField("planning_error")
        self._plan(Planning(request=request, script=self.project.script))

    def _plan(self, planning: Planning) -> None:
        asked = pb.SubmitJobRequest(make=planning.request)
        if self.project.timeline.scenes:
            asked.make.earlier.CopyFrom(self.project.timeline)
        self.project.planning_job = self._start(asked)
        self.project.planning.CopyFrom(planning)

    def render(self) -> None:
        project = self.project
        if project.rendering_job:
            raise Refused("This project is being rendered already. Wait for that, or cancel it.", "BUSY")
        project.rendering_job = self._start(pb.SubmitJobRequest(render=RenderRequest(timeline=project.timeline)))
        project.rendering_cut = cut_of(project.timeline)
        project.ClearField("render_error")

    def _ended(self, job_id: str) -> pb.Job | None:
        """One that has expired counts as cancelled."""
        job = pb.Job(state=pb.JOB_STATE_CANCELLED)
        with suppress(NotFound):
            job = self.jobs.GetJob(pb.GetJobRequest(id=job_id)).job
        return None if job.state == pb.JOB_STATE_RUNNING else job

    def take_results(self) -> None:
        project = self.project
        if project.planning_job and (job := self._ended(project.planning_job)):
            self._take_plan(job)
        if project.rendering_job and (job := self._ended(project.rendering_job)):
            if job.state == pb.JOB_STATE_SUCCEEDED:
                project.render_job, project.rendered_cut = project.rendering_job, project.rendering_cut
            if job.state == pb.JOB_STATE_FAILED:
                project.render_error.CopyFrom(job.error)
            project.rendering_job = ""

    def _take_plan(self, job: pb.Job) -> None:
        project, planning = self.project, self.project.planning
        has_film = bool(job.result.timeline.scenes)
        # A new story has no place for edits to the old one. They are one undo away.
        is_new_story = planning.request.fresh or (job.result.HasField("plot") and not _shares_scenes(job, project))
        if has_film and planning.outdated and not is_new_story:
            # Planning carries edits over, so it is run again with the latest.
            request = pb.MakeRequest.FromString(planning.request.SerializeToString())
            request.settings.CopyFrom(asked_settings(project))
            request.settings.length_seconds = planning.request.settings.length_seconds
            self._plan(Planning(request=request, script=planning.script))
            return
        project.planning_job = ""
        if has_film:
            project.notices[:] = job.notices
            if project.script != planning.script:
                project.notices.append(SCRIPT_CHANGED)
                tasks.notify(SCRIPT_CHANGED)
            take_result(project, job.result)
            note_edit(project)
        elif job.state == pb.JOB_STATE_FAILED:
            project.planning_error.CopyFrom(job.error)
        project.ClearField("planning")


def _shares_scenes(job: pb.Job, project: Project) -> bool:
    return not {scene.id for scene in job.result.timeline.scenes}.isdisjoint(s.id for s in project.timeline.scenes)
