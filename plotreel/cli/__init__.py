"""The command line. Commands import what they need when they run, so that --help is instant."""

import os
import signal
import sys

import click

from plotreel import __version__
from plotreel.errors import PlotreelError, explain
from plotreel.runtime.environment import set_defaults

from . import edit, evaluate, film, jobs, library, plots, service, studio, tokens, train, transfer


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def plotreel() -> None:
    """Turn a genre or a script into a film cut from your own footage."""


for module in (library, plots, film, edit, studio, train, evaluate, jobs, transfer, service, tokens):
    for command in module.COMMANDS:
        plotreel.add_command(command)


def main() -> None:
    # These libraries would write over plotreel's own progress.
    set_defaults()
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(plotreel.main(prog_name="plotreel", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Cancelled.", err=True)
        sys.exit(130)
    except (PlotreelError, OSError) as error:
        click.echo(f"Error: {explain(error)}", err=True)
        sys.exit(1)
