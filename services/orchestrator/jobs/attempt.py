"""One attempt at a job. Each finished step is written down, so the next attempt starts after it."""

import threading
import time
from collections.abc import Callable
from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message

from plotreel.errors import PlotreelError, explain, from_code
from plotreel.rpc.retries import patiently
from plotreel.rpc.stubs import Stubs
from plotreel.rpc.tokens import Caller
from plotreel.runtime import tasks
from plotreel.runtime.logs import log
from plotreel.runtime.metrics import JOBS, RUNNING_JOBS
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.common_pb2 import Progress

from ..production import Production

# Of what is stored about a job.
FORMAT_VERSION = 1
Document = dict[str, Any]
Checkpoint = Callable[[str, Callable[[], Document]], Document]


class Left(BaseException):
    """The attempt stops, and records nothing: the job was cancelled, or is for another process to finish."""


def new_job(job_id: str, request: pb.SubmitJobRequest) -> pb.Job:
    kind = request.WhichOneof("work") or ""
    library = request.render.timeline.library if kind == "render" else getattr(request, kind).library or "default"
    return pb.Job(id=job_id, kind=kind, state=pb.JOB_STATE_RUNNING, library=library)


class Run:
    def __init__(self, order: Document, peers: Stubs) -> None:
        self.id: str = order["id"]
        self.task = tasks.Task(self._hear, Caller.from_json(order["caller"], owner=True), self.id)
        self.ended, self._lock, self._peers = threading.Event(), threading.Lock(), peers
        self._request = ParseDict(order["request"], pb.SubmitJobRequest())
        self._job = new_job(self.id, self._request)
        self._stages: list[pb.StageTime] = []

    def snapshot(self) -> pb.Job:
        with self._lock:
            return pb.Job.FromString(self._job.SerializeToString())

    def _hear(self, progress: Progress) -> None:
        with self._lock:
            if not progress.notice:
                self._job.progress.CopyFrom(progress)
            elif progress.notice not in self._job.notices:
                self._job.notices.append(progress.notice)

    def _attempt(self, work: Callable[[], Message]) -> Document:
        began, outcome = time.monotonic(), {}
        try:
            outcome["result"] = MessageToDict(patiently(work))
        except Exception as error:
            outcome["error"] = explain(error).facts()
        if self.task.cancelled:
            raise Left
        return outcome | {"seconds": round(time.monotonic() - began, 2), "notices": list(self.snapshot().notices)}

    def carry_out(self, checkpoint: Checkpoint) -> Document:
        def step[M: Message](name: str, kind: type[M], work: Callable[[], M], stage: str = "") -> M:
            outcome = checkpoint(name, lambda: self._attempt(work))
            for notice in outcome["notices"]:
                tasks.notify(notice)
            if "error" in outcome:
                raise from_code(**outcome["error"])
            if stage:
                self._stages.append(pb.StageTime(stage=stage, seconds=outcome["seconds"]))
            return ParseDict(outcome["result"], kind())

        production, kind = Production(self._peers, step), self._job.kind
        try:
            with RUNNING_JOBS.track_inprogress():
                self.task.run(getattr(production, kind), getattr(self._request, kind))
            production.result.stages.extend(self._stages)
            ending = pb.Job(state=pb.JOB_STATE_SUCCEEDED, result=production.result)
        except PlotreelError as error:
            if self.task.cancelled:
                raise Left from None
            ending = pb.Job(state=pb.JOB_STATE_FAILED, error=pb.JobError(**error.facts()))
        finally:
            self.ended.set()
        state = pb.JobState.Name(ending.state)
        JOBS.labels(kind, state).inc()
        log.info("Job ended", extra={"facts": {"job": self.id, "state": state, "reason": ending.error.reason}})
        job = self.snapshot()
        job.MergeFrom(ending)
        return MessageToDict(job)
