"""Commands for a server on another machine: upload, download."""

from pathlib import Path

import click

from . import options
from .console import session
from .library import print_report


@click.command()
@click.argument("path", type=click.Path(path_type=Path, exists=True))
@click.option("--library", metavar="NAME", help="Index it into this library. With none, just store it, as for music.")
def upload(path: Path, library: str | None) -> None:
    """Copy a file or folder to the server's storage."""
    with session() as client:
        stored = client.upload(path, library or "")
        report = client.index(stored.folder_uri, library) if library else None
    print_report(report) if report else click.echo(stored.uri)


@click.command()
@click.argument("uri")
@options.output
def download(uri: str, output: str) -> None:
    """Copy a film or other file from the server."""
    with session() as client:
        client.download(uri, output)
    click.echo(f"Downloaded: {output}")


COMMANDS: list[click.Command] = [upload, download]
