"""The command that opens the studio."""

import os
import threading
import webbrowser
from contextlib import ExitStack, suppress

import click

from plotreel import registry

from .console import wait_for_signal


@click.command()
@click.option(
    "--listen", default="127.0.0.1:8750", show_default=True, help="Beyond loopback, this needs tokens and TLS."
)
@click.option("--browser/--no-browser", default=True, help="Open the page.  [default: on]")
def studio(listen: str, browser: bool) -> None:
    """Make and correct films in the browser."""
    from plotreel.client import Client
    from plotreel.runtime.logs import start_logging

    start_logging(calls=False)
    with ExitStack() as running, suppress(KeyboardInterrupt):
        client = running.enter_context(Client())
        address = running.enter_context(registry.studio_server.studio(client, listen))
        click.echo(f"Serving the studio at {address}", err=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        wait_for_signal()
    # A thread that is following a job cannot be joined, and has nothing to save.
    os._exit(0)


COMMANDS: list[click.Command] = [studio]
