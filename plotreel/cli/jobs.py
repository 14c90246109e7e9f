"""Commands for jobs."""

from typing import TYPE_CHECKING

import click

from . import options
from .console import print_json, session

if TYPE_CHECKING:
    from plotreel.v1.orchestrator_pb2 import Job


@click.group()
def jobs() -> None:
    """List, show, watch and cancel jobs."""


def _print_job(job: Job, as_json: bool = False) -> None:
    from plotreel.v1.orchestrator_pb2 import JOB_STATE_RUNNING, JobState

    state = JobState.Name(job.state).removeprefix("JOB_STATE_").lower()
    detail = job.progress.stage if job.state == JOB_STATE_RUNNING else job.error.message or job.result.film.uri
    print_json(job) if as_json else click.echo(f"{job.id}  {job.kind:6}  {state:9}  {detail}".rstrip())


@jobs.command("list")
@options.as_json
def list_jobs(as_json: bool) -> None:
    """List the jobs."""
    with session() as client:
        found = client.jobs()
    for job in found:
        _print_job(job, as_json)


@jobs.command()
@click.argument("job_id")
@options.as_json
def show(job_id: str, as_json: bool) -> None:
    """Show one job."""
    with session() as client:
        job = client.job(job_id)
    _print_job(job, as_json)


@jobs.command()
@click.argument("job_id")
@options.as_json
def watch(job_id: str, as_json: bool) -> None:
    """Follow a job to its end, and resume it if it was interrupted."""
    with session() as client:
        client.wait(job_id)
        job = client.job(job_id)
    _print_job(job, as_json)


@jobs.command()
@click.argument("job_id")
def cancel(job_id: str) -> None:
    """Stop a job for good."""
    with session() as client:
        job = client.cancel(job_id)
    _print_job(job)


COMMANDS: list[click.Command] = [jobs]
