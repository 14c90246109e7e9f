"""Commands that measure plotreel on a user's own data. The work is in services/evaluate, loaded by name."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from . import options
from .options import print_json, session


@click.group()
def evaluate() -> None:
    """Measure plotreel on your own data."""


def print_table(rows: Sequence[dict[str, Any]]) -> None:
    cells = [[name.replace("_at_", "@").replace("_", " ") for name in rows[0]]]
    cells += [["-" if value is None else str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@evaluate.command()
@click.argument("queries", type=options.FILE)
@options.library
@click.option("--signals", is_flag=True, help="Show what each ranking signal adds.")
@options.as_json
def retrieval(queries: Path, as_json: bool, **request: Any) -> None:
    """Score search on labelled QUERIES: JSON lines of text, video, and perhaps start and end."""
    with session() as client:
        rows = import_module("plotreel.services.evaluate.retrieval").evaluate_retrieval(client, queries, **request)
    if not as_json:
        return print_table(rows)
    for row in rows:
        print_json(row)


COMMANDS: list[click.Command] = [evaluate]
