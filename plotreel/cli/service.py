"""Commands for servers: serve, jobs."""

import os
import signal
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import click

from . import options
from .options import print_json, session

if TYPE_CHECKING:
    from ..v1.orchestrator_pb2 import Job


@click.command()
@click.argument(
    "service",
    required=False,
    type=click.Choice(["orchestrator", "plotgen", "retrieval", "summarizer", "render"]),
)
@click.option("--listen", metavar="HOST:PORT", help="A loopback address to listen on.")
def serve(service: str | None, listen: str | None) -> None:
    """Keep the local server warm, or run one SERVICE in its own process."""
    from ..local import kept_warm
    from ..serving import Server
    from ..stubs import PORTS

    with ExitStack() as serving, suppress(KeyboardInterrupt):
        if service:
            listen = listen or f"127.0.0.1:{PORTS[service]}"
            serving.enter_context(Server(service, [listen]))
        else:
            socket = serving.enter_context(kept_warm([listen] if listen else []))
            listen = f"{listen} and {socket}" if listen else socket
        click.echo(f"Serving {service or 'all services'} on {listen}", err=True)
        while True:
            signal.pause()
    # A thread that is inside a model or a download cannot be joined, and has nothing left to save.
    os._exit(0)


@click.group()
def jobs() -> None:
    """List, show and cancel the jobs of a running server."""


def _print_job(job: "Job", as_json: bool = False) -> None:
    from ..v1.orchestrator_pb2 import JOB_STATE_RUNNING, JobState

    state = JobState.Name(job.state).removeprefix("JOB_STATE_").lower()
    detail = job.progress.stage if job.state == JOB_STATE_RUNNING else job.error.message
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
def cancel(job_id: str) -> None:
    """Stop a job."""
    with session() as client:
        job = client.cancel(job_id)
    _print_job(job)


COMMANDS: list[click.Command] = [serve, jobs]
