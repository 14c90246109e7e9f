"""Commands that measure plotreel on a user's own data. The work is in services/evaluate."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plotreel import registry

from . import options
from .console import print_json, session
from .plots import brief_from, brief_options

if TYPE_CHECKING:
    from plotreel.client import Client


@click.group()
def evaluate() -> None:
    """Measure plotreel on your own data."""


def _print_table(rows: Sequence[dict[str, Any]]) -> None:
    cells = [[name.replace("_at_", "@").replace("_", " ") for name in rows[0]]]
    cells += [["-" if value is None else str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _run(measure: Callable[[Client], Mapping[str, Sequence[dict[str, Any]]]], as_json: bool) -> None:
    """`measure` returns its tables by title."""
    with session() as client:
        tables = measure(client)
    for title, rows in tables.items():
        if as_json:
            for row in rows:
                print_json({"table": title, **row})
        elif rows:
            click.secho(title, bold=True)
            _print_table(rows)
            click.echo()


def _genres(*default: str) -> options.Decorator:
    return click.option("--genre", "genres", multiple=True, help=f"May be repeated.  [default: {', '.join(default)}]")


@evaluate.command()
@click.argument("queries", type=options.FILE)
@options.library
@click.option("--signals", is_flag=True, help="Show what each ranking signal adds.")
@options.preset
@options.as_json
def retrieval(queries: Path, as_json: bool, **given: Any) -> None:
    """Score search on labelled QUERIES: JSON lines of text, video, and perhaps start and end."""
    _run(lambda client: registry.evaluate_retrieval.evaluate_retrieval(client, queries, **given), as_json)


@evaluate.command()
@click.argument("csv", type=options.FILE)
@options.as_json
def corpus(csv: Path, as_json: bool) -> None:
    """Table 1: the plots of a CSV, by genre."""
    _run(lambda client: registry.evaluate_datasets.corpus_table(client, csv), as_json)


@evaluate.command()
@options.library
@click.option(
    "--embedder", "embedders", multiple=True, type=options.MODEL, metavar="MODEL", help="Another embedder to compare."
)
@options.as_json
def library(as_json: bool, **given: Any) -> None:
    """Tables 2 and 5: a library's statistics, and how well embedders match its titles to its descriptions."""
    _run(lambda client: registry.evaluate_datasets.library_tables(client, **given), as_json)


@evaluate.command()
@_genres("the eight of Table 1", "or the thesis's three when steered")
@brief_options
@click.option("--count", type=options.COUNT, default=6, show_default=True, help="Plots for each genre.")
@click.option("--corpus", type=options.FILE, help="A CSV of plots, for the row of human ones.")
@options.as_json
def plots(as_json: bool, **given: Any) -> None:
    """Tables 3 and 4: fluency, variety and genre control. A steered writer is set against itself unsteered."""
    brief = brief_from(given)
    _run(lambda client: registry.evaluate_plots.evaluate_plots(client, brief, **given), as_json)


@evaluate.command()
@_genres("crime", "romance")
@click.option("--plots", type=options.FILE, help="Use these, from `plotreel plot --json`, and write none.")
@brief_options
@click.option("--count", type=options.COUNT, default=3, show_default=True, help="Plots for each genre.")
@options.library
@click.option("--chart", type=options.PATH, help="Draw the convergence in this PNG, SVG or PDF.")
@options.as_json
def loop(as_json: bool, **given: Any) -> None:
    """Table 6: how sentences and their clips change with each iteration."""
    brief = brief_from(given)
    _run(lambda client: registry.evaluate_loop.evaluate_loop(client, brief, **given), as_json)


COMMANDS: list[click.Command] = [evaluate]
