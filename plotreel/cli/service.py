"""Commands for operators: serve, models, tokens."""

import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from . import options

SERVICES = ["orchestrator", "plotgen", "retrieval", "summarizer", "render", "synth"]


class _Terminated(BaseException):
    pass


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Terminated


@click.command()
@click.argument("service", required=False, type=click.Choice(SERVICES))
@click.option("--listen", metavar="HOST:PORT", help="Beyond loopback, this needs tokens and TLS.")
@click.option("--probes", metavar="HOST:PORT", help="Also answer health checks here, with no TLS or token.")
@click.option("--metrics", metavar="HOST:PORT", help="Give Prometheus metrics here.")
@click.option("--preload", is_flag=True, help="Load the models now, and be healthy only after that.")
def serve(service: str | None, listen: str | None, probes: str | None, metrics: str | None, preload: bool) -> None:
    """Keep the local server warm, or run one SERVICE in its own process.

    SIGTERM lets the calls in flight finish. Ctrl-C stops at once.
    """
    from prometheus_client import start_http_server

    from ..addresses import PORTS, host_and_port
    from ..local import kept_warm
    from ..logs import log, start_logging
    from ..serving import Server

    start_logging(calls=True)
    with ExitStack() as serving, suppress(KeyboardInterrupt):
        if service:
            server = serving.enter_context(Server(service, [listen := listen or f"127.0.0.1:{PORTS[service]}"]))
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
            while True:
                signal.pause()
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
    from ..models.catalogue import pull
    from .progress import here

    here(lambda: pull(thesis=bool(preset)))
    click.echo("The models are ready.")


@click.group()
def tokens() -> None:
    """Make, rotate and revoke the tokens that a server accepts."""


_file = click.option(
    "--file", type=options.PATH, envvar="PLOTREEL_TOKENS", required=True, help="[env: PLOTREEL_TOKENS]"
)


@tokens.command()
@click.argument("name")
@click.option("--read", multiple=True, metavar="LIBRARY", help="May search it and make films from it. * is all.")
@click.option("--write", multiple=True, metavar="LIBRARY", help="May also add to it and remove from it.")
@click.option("--service", is_flag=True, help="For plotreel's own services, which act for any caller.")
@_file
def add(name: str, read: tuple[str], write: tuple[str], service: bool, file: Path) -> None:
    """Print a new secret for NAME. Its older ones work until `tokens retire`."""
    from ..tokens import Token, load, new_secret, save

    known = {token.name: token for token in (load(file) if file.exists() else [])}
    token = known.setdefault(name, Token(name, [], [], False, []))
    if read or write or service:
        token.read, token.write, token.service = list(read), ["*"] if service else list(write), service
    if not (token.read or token.write):
        raise click.UsageError("Give the libraries that it may --read or --write.")
    secret = new_secret(token)
    save(file, list(known.values()))
    click.echo(secret)


def _keep(file: Path, name: str, secrets: int) -> None:
    from ..tokens import load, save

    if name not in (known := {token.name: token for token in load(file)}):
        raise click.ClickException(f"There is no token named {name}. `plotreel tokens list` shows them.")
    known[name].hashes = known[name].hashes[::-1][:secrets]
    save(file, [token for token in known.values() if token.hashes])


@tokens.command()
@click.argument("name")
@_file
def retire(name: str, file: Path) -> None:
    """Keep only NAME's newest secret."""
    _keep(file, name, 1)


@tokens.command()
@click.argument("name")
@_file
def remove(name: str, file: Path) -> None:
    """Revoke NAME."""
    _keep(file, name, 0)


@tokens.command("list")
@_file
def list_tokens(file: Path) -> None:
    """List the tokens, without their secrets."""
    from ..tokens import load

    for token in load(file):
        rights = "service" if token.service else f"read {token.read}, write {token.write}"
        click.echo(f"{token.name}: {rights}, secrets: {len(token.hashes)}")


COMMANDS: list[click.Command] = [serve, models, tokens]
