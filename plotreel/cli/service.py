"""Commands for operators: serve, models."""

import os
import signal
from contextlib import ExitStack, suppress

import click

from plotreel.registry import PORTS

from . import options
from .console import wait_for_signal


class _Terminated(BaseException):
    pass


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Terminated


@click.command()
@click.argument("service", required=False, type=click.Choice(list(PORTS)))
@click.option("--listen", metavar="HOST:PORT", help="Beyond loopback, this needs tokens and TLS.")
@click.option("--probes", metavar="HOST:PORT", help="Also answer health checks here, with no TLS or token.")
@click.option("--metrics", metavar="HOST:PORT", help="Give Prometheus metrics here.")
@click.option("--preload", is_flag=True, help="Load the models now, and be healthy only after that.")
def serve(service: str | None, listen: str | None, probes: str | None, metrics: str | None, preload: bool) -> None:
    """Keep the local server warm, or run one SERVICE in its own process.

    SIGTERM lets the calls in flight finish. Ctrl-C stops at once.
    """
    from prometheus_client import start_http_server

    from plotreel.rpc.addresses import host_and_port
    from plotreel.rpc.local import kept_warm
    from plotreel.rpc.serving import Server
    from plotreel.runtime.logs import log, start_logging

    start_logging(calls=True)
    with ExitStack() as serving, suppress(KeyboardInterrupt):
        if service:
            listen = listen or f"127.0.0.1:{PORTS[service]}"
            server = serving.enter_context(Server(service, [listen]))
        else:
            server = serving.enter_context(kept_warm([listen] if listen else []))
        if probes:
            server.serve_probes(probes)
        if metrics:
            start_http_server(*reversed(host_and_port(metrics)))  # type: ignore[arg-type]
        server.become_ready(stays=True, preload=preload)
        try:
            signal.signal(signal.SIGTERM, _terminate)
            log.info(f"Serving {service or 'all services'} on {listen or 'the local socket'}")
            wait_for_signal()
        except _Terminated:
            log.info("Draining")
            server.drain()
    # A thread that is inside a model or a download cannot be joined, and has nothing left to save.
    os._exit(0)


@click.group()
def models() -> None:
    """Manage the model cache."""


@models.command()
@options.preset
def pull(preset: str | None) -> None:
    """Download and convert every model that the settings name, so that servers start with no network."""
    from plotreel.models.catalogue import pull

    from .progress import here

    here(lambda: pull(thesis=bool(preset)))
    click.echo("The models are ready.")


COMMANDS: list[click.Command] = [serve, models]
