"""Commands for plots."""

from typing import TYPE_CHECKING, Any

import click

from . import options
from .console import print_json, session
from .options import COUNT, take

if TYPE_CHECKING:
    from plotreel.v1.plotgen_pb2 import Brief, Plot

brief_options = options.together(
    click.option("--start", metavar="TEXT", help="The plot's opening words."),
    click.option("--sentences", type=COUNT, help="How long the plot is.  [default: 8]"),
    click.option(
        "--character", "characters", multiple=True, metavar="TEXT", help='Such as "Mara, a thief". May be repeated.'
    ),
    click.option("--event", "events", multiple=True, metavar="TEXT", help="Something that happens. May be repeated."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="The same seed gives the same plot."),
    click.option(
        "--writer",
        type=options.MODEL,
        metavar="MODEL",
        help="A model trained here, a hub name, a folder, a GGUF file, or the URL of an OpenAI-compatible server.",
    ),
    click.option("--steer", is_flag=True, help="Steer the writer with PPLM."),
    click.option("--bag", type=options.FILE, help="Steer towards these words, one entry a line."),
    click.option("--step-size", type=float, help="How hard to steer.  [default: 0.04]"),
    click.option("--tokens", type=COUNT, help="With steering, write this many tokens."),
    options.preset,
)


def brief_from(given: dict[str, Any]) -> Brief:
    from plotreel.v1.plotgen_pb2 import Brief, Steering

    steer, bag, step_size = given.pop("steer"), given.pop("bag"), given.pop("step_size")
    if steer or bag or step_size is not None:
        entries = [entry.strip() for line in (options.lines_of(bag) if bag else []) for entry in line.split(",")]
        given["steering"] = Steering(bag=filter(None, entries), step_size=step_size)
    brief: Brief = take(given, Brief)
    return brief


def _as_script(written: Plot) -> str:
    """Markdown, so that it can be edited and given back."""
    heading = [f"# {written.title}"] if written.title else []
    return "\n".join([*heading, *written.sentences])


@click.command()
@click.option(
    "--genre", required=True, help='Any genre, in your own words. With steering, also a mix: "crime:2,romance:1".'
)
@brief_options
@click.option("--count", type=COUNT, default=1, help="How many plots.")
@options.as_json
def plot(count: int, as_json: bool, **given: Any) -> None:
    """Write a plot."""
    brief = brief_from(given)
    with session() as client:
        plots = client.plot(brief, count)
    if as_json:
        for written in plots:
            print_json(written)
    else:
        click.echo("\n\n".join(map(_as_script, plots)))


COMMANDS: list[click.Command] = [plot]
