"""Commands for plots: plot, train."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from . import options
from .options import COUNT, print_json, session, take

if TYPE_CHECKING:
    from ..v1.plotgen_pb2 import Brief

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
        help="The language model: trained here, on the hub or in a folder.",
    ),
    click.option("--steer", is_flag=True, help="Steer the writer with PPLM."),
    click.option("--bag", type=options.FILE, help="Steer towards these words, one entry a line."),
    click.option("--step-size", type=float, help="How hard to steer.  [default: 0.04]"),
    click.option("--tokens", type=COUNT, help="With steering, write this many tokens."),
    options.preset,
)


def brief_from(given: dict[str, Any]) -> "Brief":
    from ..v1.plotgen_pb2 import Brief, Steering

    steer, bag, step_size = given.pop("steer"), given.pop("bag"), given.pop("step_size")
    if steer or bag or step_size is not None:
        entries = [entry.strip() for line in (options.lines_of(bag) if bag else []) for entry in line.split(",")]
        given["steering"] = Steering(bag=filter(None, entries), step_size=step_size)
    brief: Brief = take(given, Brief)
    return brief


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
        # As Markdown, so that it can be edited and given back as a script.
        click.echo("\n\n".join("\n".join([f"# {p.title}"] * bool(p.title) + list(p.sentences)) for p in plots))


@click.group()
def train() -> None:
    """Train a model on your own data."""


@train.command("plot")
@click.argument("csv", type=options.PLACE)
@click.option("--name", default="plots", show_default=True, help="What --writer will call the result.")
@click.option("--model", type=options.MODEL, metavar="MODEL", help="The model to start from.  [default: GPT-2 medium]")
@click.option("--epochs", type=click.FloatRange(0, 1000, min_open=True), help="[default: 12]")
@click.option("--steps", type=COUNT, help="Stop after this many steps instead.")
@click.option(
    "--low-rank", type=click.IntRange(1, 512), metavar="RANK", help="Train only adapters of this rank, such as 16."
)
@click.option(
    "--learning-rate", type=click.FloatRange(0, 1, min_open=True), help="[default: 5e-5, or 5e-4 with --low-rank]"
)
@click.option("--batch", type=COUNT, help="Plots in each step.  [default: 4]")
@click.option("--max-tokens", type=click.IntRange(8), help="Longer plots are cut.  [default: 1024]")
@click.option("--validation-plots", type=COUNT, help="Held-out plots to measure on.  [default: 200]")
@click.option("--save-every", type=COUNT, metavar="STEPS", help="[default: 200]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1))
@options.cluster
@options.namespace
@options.as_json
def train_plot(csv: str, name: str, cluster: bool, namespace: str, as_json: bool, **given: Any) -> None:
    """Fine-tune a writer on a CSV with the columns Genre and Plot. Run it again to resume."""
    from ..storage import place
    from .progress import here

    if cluster:
        return options.run_on_cluster("train", "plot")
    trainer = import_module("plotreel.services.plotgen.train")
    training = trainer.Training(**{option: value for option, value in given.items() if value is not None})
    result = here(lambda: trainer.train(place(csv), name, training))
    if as_json:
        return print_json(result)
    click.echo(f"Held-out perplexity went from {result['perplexity_before']} to {result['perplexity']}.")
    click.echo(f"Write with it: plotreel plot --genre crime --preset thesis --writer {name}")


COMMANDS: list[click.Command] = [plot, train]
