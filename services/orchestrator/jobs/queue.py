"""Jobs as DBOS workflows, which outlive the process that started them.

Each process is a new executor, and stamps the time on its jobs as it runs them. When the stamps stop, any
orchestrator hands that executor's jobs on. So replicas need no fixed names, and scaling down strands nothing.
"""

import hashlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowAttributes, SetWorkflowID, WorkflowStatus
from google.protobuf.json_format import MessageToDict

from plotreel.errors import BadInput, Exhausted, NotFound
from plotreel.rpc import access
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.runtime.logs import log
from plotreel.runtime.settings import settings
from plotreel.storage.files import require_space
from plotreel.storage.places import remove_folder, stored
from plotreel.v1 import orchestrator_pb2 as pb

from .attempt import FORMAT_VERSION, Checkpoint, Document, Run, new_job
from .records import (
    SILENT_SECONDS,
    UNFINISHED,
    database_url,
    facts_of,
    hashed,
    id_prefix,
    is_stranded,
    is_superseded,
    job_of,
    texts_of,
    wipe_deleted_rows,
)

BEAT_SECONDS, EXPIRY_SECONDS = 0.5, 600
OUTAGE_SECONDS, LONGEST_RETURN_SECONDS = 4, 100
MAX_LISTED = 1000
# A job that kills its orchestrator this often is given up.
MAX_RECOVERIES = 20


def _repeat(chore: Callable[[], None], pause: float) -> None:
    def for_ever() -> None:
        while True:
            try:
                chore()
            except Exception:
                log.exception("Could not attend to the jobs")
            time.sleep(pause)

    threading.Thread(target=for_ever, daemon=True).start()


def _checkpoint_for(job_id: str) -> Checkpoint:
    """Finds finished steps by name. DBOS goes by their order, which may have changed since the job was submitted."""
    # In another thread, where DBOS does not take the listing for a step.
    with ThreadPoolExecutor(1) as outside:
        recorded = outside.submit(DBOS.list_workflow_steps, job_id).result()
    names = [step["function_name"] for step in recorded]
    finished: dict[str, Document] = {name: DBOS.run_step({"name": name}, dict) for name in names}
    return lambda name, work: finished.get(name) or DBOS.run_step({"name": name}, work)


class Jobs:
    """A server that `adopts` takes over every stranded job. Any other takes over only those that are watched."""

    def __init__(self, peers: Stubs) -> None:
        self.adopts = False
        self._runs: dict[str, Run] = {}
        self._lock, self._starting = threading.Lock(), 0
        # The jobs that other replicas were running at the last beat.
        self._elsewhere: set[str] = set()
        self._last_beat = self._trusted_from = time.monotonic()
        DBOS(
            config={
                "name": "plotreel",
                "system_database_url": database_url(),
                # DBOS resumes only its own version's workflows.
                "application_version": str(FORMAT_VERSION),
                "executor_id": uuid.uuid4().hex,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
                "use_listen_notify": False,
                "sys_db_pool_size": 8,
            }
        )

        @DBOS.workflow(name="job", max_recovery_attempts=MAX_RECOVERIES)
        def workflow(order: dict[str, Any]) -> dict[str, Any]:
            run = Run(order, peers)
            if earlier := self._runs.get(run.id):
                earlier.task.cancel()
            self._runs[run.id] = run
            return run.carry_out(_checkpoint_for(run.id))

        @DBOS.workflow(name="outcome")
        def record(job: dict[str, Any]) -> dict[str, Any]:
            return job

        self._workflow, self._record = workflow, record
        DBOS.launch()
        # Apart, since a slow expiry must not silence the beats.
        _repeat(self._beat, BEAT_SECONDS)
        _repeat(self._expire, min(EXPIRY_SECONDS, settings().job_days * 86400))

    def submit(self, request: pb.SubmitJobRequest) -> pb.Job:
        caller, kind = access.caller(), request.WhichOneof("work") or ""
        job_id = id_prefix(caller.account) + hashed(request.request_id or uuid.uuid4().hex)[:14]
        if job_id not in self._runs and job_id not in self._elsewhere:
            # Before the database is asked anything, so that a flood is refused quickly.
            self._require_room(len(self._elsewhere) + self._running_here())
        digest = hashlib.sha256(request.SerializeToString(deterministic=True)).hexdigest()
        job = new_job(job_id, request)
        output = getattr(getattr(request, kind), "output_uri", "")
        output = output and str(access.writable(output))
        if request.request_id and (known := DBOS.get_workflow_status(job_id)):
            if facts_of(known)["digest"] != digest:
                raise BadInput("That request_id was used for other work. Choose a new one.", "REQUEST_ID")
            return job_of(known)
        if not settings().database_url:
            require_space(settings().home)
        with self._room():
            order = {"format_version": FORMAT_VERSION, "id": job_id, "caller": caller.to_json()}
            facts = {"caller": caller.account, "digest": digest, "output": output, "beat": time.time()}
            with SetWorkflowID(job_id), SetWorkflowAttributes(facts | {"job": MessageToDict(job)}):
                DBOS.start_workflow(self._workflow, order | {"request": MessageToDict(request)})
        return job

    def _unfinished(self) -> list[WorkflowStatus]:
        return DBOS.list_workflows(status=UNFINISHED, load_input=False, load_output=False)

    def _running_here(self) -> int:
        return self._starting + sum(not run.ended.is_set() for run in [*self._runs.values()])

    def _require_room(self, running: int) -> None:
        if running >= settings().max_jobs:
            raise Exhausted(
                f"{settings().max_jobs} jobs are running already. Try again when one has ended.", "OVERLOADED"
            )

    @contextmanager
    def _room(self) -> Iterator[None]:
        with self._lock:
            self._require_room(self._running_here())
            self._starting += 1
        try:
            self._require_room(sum(not is_stranded(status) for status in self._unfinished()))
            yield
        finally:
            with self._lock:
                self._starting -= 1

    def _status(self, job_id: str) -> WorkflowStatus:
        for status in DBOS.list_workflows(workflow_ids=[job_id], load_input=False) if job_id.isalnum() else []:
            if access.caller().service or facts_of(status)["caller"] == access.caller().account:
                return status
        raise NotFound(f"There is no job {job_id!r}. `plotreel jobs list` shows them.", "NO_JOB")

    def get(self, job_id: str) -> pb.Job:
        return job_of(self._status(job_id))

    def all(self) -> list[pb.Job]:
        own = None if access.caller().service else id_prefix(access.caller().account)
        found = DBOS.list_workflows(workflow_id_prefix=own, limit=MAX_LISTED, sort_desc=True, load_input=False)
        jobs = [job_of(status) for status in reversed(found)]
        for job in jobs:
            if job.HasField("result"):
                job.result.ClearField("timeline")
        return jobs

    def watch(self, job_id: str) -> Iterator[pb.Job]:
        seen, pause = None, 0.005
        while (status := self._status(job_id)).status in UNFINISHED:
            run = self._runs.get(job_id)
            if run and not run.ended.is_set():
                # From memory, while it runs here.
                while not run.ended.wait(0.05):
                    tasks.check()
                    job = run.snapshot()
                    if job != seen:
                        seen = job
                        yield seen
                pause = 0.005
            elif is_stranded(status):
                self._hand_on(status)
            elif (job := job_of(status)) != seen:
                seen = job
                yield seen
            pause = min(2 * pause, BEAT_SECONDS)
            tasks.sleep(pause)
        yield job_of(status)

    def cancel(self, job_id: str) -> pb.Job:
        if self._status(job_id).status in UNFINISHED:
            self._stop(job_id)
        return self.get(job_id)

    def _stop(self, job_id: str) -> None:
        # Written down first, so that it is never resumed.
        DBOS.cancel_workflow(job_id)
        if run := self._runs.get(job_id):
            run.task.cancel()
            run.ended.wait()

    def _trusts_silence(self) -> bool:
        """While the database is away nobody can beat, and a job that was taken over then would repeat a step."""
        now = time.monotonic()
        return now >= self._trusted_from and now - self._last_beat < OUTAGE_SECONDS

    def _note_beat(self) -> None:
        now = time.monotonic()
        if settings().database_url and (outage := now - self._last_beat) >= OUTAGE_SECONDS:
            # The others wait longer between tries the longer that it has been away.
            self._trusted_from = now + min(2 * outage + SILENT_SECONDS, LONGEST_RETURN_SECONDS)
        self._last_beat = now

    def _hand_on(self, stranded: WorkflowStatus) -> None:
        if not stranded.executor_id or stranded.executor_id == DBOS.executor_id or not self._trusts_silence():
            return
        # DBOS resumes all of an executor's jobs together.
        for status in self._unfinished():
            if status.executor_id == stranded.executor_id and is_superseded(status):
                DBOS.cancel_workflow(status.workflow_id)
        log.warning("Resuming an interrupted job", extra={"facts": {"job": stranded.workflow_id}})
        DBOS.recover_workflows([stranded.executor_id])

    def forget(self, removed: pb.ForgetFootageRequest) -> None:
        """Stops the jobs that would bring the footage back, and wipes its words from those that have ended."""
        for status in self._unfinished():
            is_dead = status.executor_id != DBOS.executor_id and not settings().database_url
            if job_of(status).library == removed.library and (removed.whole or is_dead or is_stranded(status)):
                self._stop(status.workflow_id)
        paths = set(removed.paths)
        for status in DBOS.list_workflows(name="job", load_input=False, load_output=False):
            on_library = removed.whole and job_of(status).library == removed.library
            if status.status not in UNFINISHED and (on_library or not paths.isdisjoint(texts_of(status.workflow_id))):
                self._keep_only_outcome(status.workflow_id)
        if not settings().database_url:
            wipe_deleted_rows()

    def _keep_only_outcome(self, job_id: str) -> None:
        """The job still says how it ended and where its film is, and still expires with that film."""
        [status] = DBOS.list_workflows(workflow_ids=[job_id], load_input=False)
        job = job_of(status)
        outcome = pb.Job(id=job.id, kind=job.kind, state=job.state, library=job.library)
        if job.HasField("result"):
            outcome.result.film.CopyFrom(job.result.film)
            outcome.result.timeline_uri = job.result.timeline_uri
        if job.HasField("error"):
            outcome.error.code, outcome.error.reason = job.error.code, job.error.reason
            outcome.error.message = "Its footage was removed from the library, and the details with it."
        facts = facts_of(status) | {"job": MessageToDict(outcome), "output": ""}
        DBOS.delete_workflow(job_id)
        with SetWorkflowID(job_id), SetWorkflowAttributes(facts):
            self._record(MessageToDict(outcome))

    def _beat(self) -> None:
        runs = dict(self._runs)
        unfinished = {status.workflow_id: status for status in self._unfinished()} if runs or self.adopts else {}
        self._note_beat()
        for job_id, run in runs.items():
            status = unfinished.pop(job_id, None)
            if run.ended.is_set():
                if self._runs.get(job_id) is run:
                    del self._runs[job_id]
            elif status and status.executor_id == DBOS.executor_id:
                beat = {"beat": time.time(), "job": MessageToDict(run.snapshot())}
                DBOS.update_workflow_attributes(job_id, beat, merge=True)
            else:
                # It was cancelled, or taken over, through another replica.
                run.task.cancel()
        others = (status for status in unfinished.values() if status.executor_id != DBOS.executor_id)
        self._elsewhere = {status.workflow_id for status in others if not is_stranded(status)}
        for status in filter(is_stranded, unfinished.values() if self.adopts else []):
            self._hand_on(status)

    def _expire(self) -> None:
        before = (datetime.now(UTC) - timedelta(days=settings().job_days)).isoformat()
        expired = DBOS.list_workflows(completed_before=before, load_input=False, load_output=False)
        # An outcome is written later than its job ended, which was at its last beat.
        outcomes = DBOS.list_workflows(name="outcome", load_input=False, load_output=False)
        expired += [
            status for status in outcomes if time.time() - facts_of(status)["beat"] > settings().job_days * 86400
        ]
        for status in expired:
            # Only files that plotreel chose the place of. The record goes last, so that none is left behind.
            remove_folder(stored("films", facts_of(status)["caller"], status.workflow_id))
            DBOS.delete_workflow(status.workflow_id)
