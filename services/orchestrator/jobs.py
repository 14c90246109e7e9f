"""Long work as jobs, held in memory."""

import threading
import uuid
from collections.abc import Callable, Iterator

from plotreel import tasks
from plotreel.errors import BadInput, Exhausted, NotFound, explain
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.common_pb2 import Progress

MAX_RUNNING = 32
MAX_REMEMBERED = 1000


class Job:
    def __init__(self, request: pb.SubmitJobRequest, work: Callable[[], pb.JobResult]) -> None:
        self.request = request
        self._state = pb.Job(
            id=uuid.uuid4().hex[:12], kind=request.WhichOneof("work") or "", state=pb.JOB_STATE_RUNNING
        )
        self.id = self._state.id
        self._changed = threading.Condition()
        self._task = tasks.Task(self._hear)
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._state.state == pb.JOB_STATE_RUNNING

    def snapshot(self) -> pb.Job:
        copy = pb.Job()
        with self._changed:
            copy.CopyFrom(self._state)
        return copy

    def watch(self) -> Iterator[pb.Job]:
        seen = pb.Job()
        while seen.state in (pb.JOB_STATE_UNSPECIFIED, pb.JOB_STATE_RUNNING):
            tasks.check()
            with self._changed:
                if self._state == seen:
                    self._changed.wait(0.2)
                    continue
            yield (seen := self.snapshot())

    def cancel(self) -> None:
        self._task.cancel()
        self._thread.join()

    def _update(self, change: pb.Job) -> None:
        with self._changed:
            if change.HasField("progress"):
                self._state.ClearField("progress")
            self._state.MergeFrom(change)
            self._changed.notify_all()

    def _hear(self, progress: Progress) -> None:
        if progress.notice not in self._state.notices:
            self._update(pb.Job(notices=[progress.notice]) if progress.notice else pb.Job(progress=progress))

    def _run(self, work: Callable[[], pb.JobResult]) -> None:
        try:
            self._update(pb.Job(result=self._task.run(work), state=pb.JOB_STATE_SUCCEEDED))
        except Exception as failure:
            error = explain(failure)
            state = pb.JOB_STATE_CANCELLED if self._task.cancelled else pb.JOB_STATE_FAILED
            self._update(
                pb.Job(state=state, error=pb.JobError(code=error.code, reason=error.reason, message=str(error)))
            )


class Jobs:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    def submit(self, request: pb.SubmitJobRequest, work: Callable[[], pb.JobResult]) -> Job:
        with self._lock:
            for job in self._jobs:
                if request.request_id and job.request.request_id == request.request_id:
                    if job.request != request:
                        raise BadInput("That request_id was used for other work. Choose a new one.", "REQUEST_ID")
                    return job
            if sum(job.running for job in self._jobs) >= MAX_RUNNING:
                raise Exhausted(f"{MAX_RUNNING} jobs are running already. Try again when one has ended.")
            if len(self._jobs) >= MAX_REMEMBERED:
                self._jobs.remove(next(job for job in self._jobs if not job.running))
            self._jobs.append(job := Job(request, work))
            return job

    def all(self) -> list[Job]:
        return list(self._jobs)

    def get(self, job_id: str) -> Job:
        for job in self.all():
            if job.id == job_id:
                return job
        raise NotFound(f"There is no job {job_id!r}. `plotreel jobs list` shows them.", "NO_JOB")
