"""What the database holds about jobs, and what can be read from that."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dbos import DBOS, WorkflowStatus
from google.protobuf.json_format import ParseDict

from plotreel.runtime.settings import settings
from plotreel.storage.places import place
from plotreel.v1 import orchestrator_pb2 as pb

UNFINISHED = ["PENDING", "ENQUEUED"]
SILENT_SECONDS = 8
# A job may have written its own output this long after its last beat.
LAST_WRITE_SECONDS = 2


def _sqlite_file() -> Path:
    return settings().home / "jobs.sqlite"


def database_url() -> str:
    if url := settings().database_url:
        return url.get_secret_value()
    settings().home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return f"sqlite:///{_sqlite_file()}"


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def id_prefix(caller: str) -> str:
    """What the ids of a caller's jobs start with."""
    return hashed(caller)[:10]


def facts_of(status: WorkflowStatus) -> dict[str, Any]:
    return status.attributes or {}


def is_stranded(status: WorkflowStatus) -> bool:
    last_heard = max(facts_of(status)["beat"], (status.dequeued_at or 0) / 1000)
    return bool(time.time() - last_heard > SILENT_SECONDS)


def job_of(status: WorkflowStatus) -> pb.Job:
    job = ParseDict(status.output or facts_of(status)["job"], pb.Job())
    if status.status in UNFINISHED:
        if is_stranded(status):
            job.progress.stage = f"Interrupted. `plotreel serve` or `plotreel jobs watch {job.id}` goes on with it"
    elif status.status == "CANCELLED":
        job.state, job.error.code, job.error.message = pb.JOB_STATE_CANCELLED, "CANCELLED", "Cancelled."
    elif status.status != "SUCCESS":
        job.state, job.error.code = pb.JOB_STATE_FAILED, "INTERNAL"
        job.error.message = "The job was interrupted too often. The orchestrator's log has the details."
    return job


def is_superseded(status: WorkflowStatus) -> bool:
    """Whether an interrupted job would replace something newer than itself."""
    output = facts_of(status)["output"]
    if not output:
        return False
    film = place(output)
    if isinstance(film, Path):
        files = [film.with_suffix(suffix) for suffix in (film.suffix, ".json", ".srt")]
        written = max((file.stat().st_mtime for file in files if file.exists()), default=0)
        if written > facts_of(status)["beat"] + LAST_WRITE_SECONDS:
            return True
    submitted = datetime.fromtimestamp((status.created_at or 0) / 1000, UTC).isoformat()
    return any(
        later.workflow_id != status.workflow_id
        and facts_of(later)["output"] == output
        and job_of(later).state in (pb.JOB_STATE_RUNNING, pb.JOB_STATE_SUCCEEDED)
        for later in DBOS.list_workflows(start_time=submitted, load_input=False)
    )


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)


def texts_of(job_id: str) -> Iterator[str]:
    """Every string in a job's request and in the results of its steps."""
    for status in DBOS.list_workflows(workflow_ids=[job_id], load_output=False):
        yield from _texts_in(status.input)
    yield from _texts_in([step["output"] for step in DBOS.list_workflow_steps(job_id)])


def wipe_deleted_rows() -> None:
    """SQLite leaves them in the file, and in its log."""
    with closing(sqlite3.connect(_sqlite_file(), timeout=60, autocommit=True)) as database:
        database.execute("VACUUM")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
