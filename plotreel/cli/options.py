"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


def _count(value: str) -> int:
    if not (str(value).isdecimal() and 0 < int(value) < 10**9):
        raise ValueError(f"give a whole number from 1 up, not {value}.")
    return int(value)


COUNT = click.types.FuncParamType(_count)
COUNT.name = "N"


def _seconds(value: str) -> float:
    """Seconds, or a time as plotreel prints it."""
    if not re.fullmatch(r"[-+]?(\d+:){0,2}(\d+\.?\d*|\.\d+)", str(value)):
        raise ValueError(f"write a time as 62.5 or 1:02.5, not {value}.")
    parts = str(value).lstrip("-+").split(":")
    seconds = sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))
    return -seconds if str(value).startswith("-") else seconds


TIME = click.types.FuncParamType(_seconds)
TIME.name = "time"


library = click.option("--library", default="default", show_default=True, metavar="NAME", help="The library to use.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
preset = click.option(
    "--preset",
    type=click.Choice(["thesis"]),
    callback=lambda context, parameter, name: name and f"PRESET_{name.upper()}",
    help="Use the thesis's values for the settings that are not given.",
)
output = click.option("-o", "--output", type=click.Path(), required=True, help="The file to write.")


def _model(value: str) -> str:
    """A model's name as it is. A path is made absolute, since the server has another working folder."""
    return str(Path(value).absolute()) if value and Path(value).exists() else value


def _located(value: str) -> str:
    if not value:
        # An unset shell variable would otherwise mean the current folder.
        raise ValueError("the path is empty.")
    return value if value.startswith("s3://") else str(Path(value).expanduser().absolute())


# On the server, which may be another machine.
PLACE = click.types.FuncParamType(_located)
PLACE.name = "path"
cluster = click.option("--cluster", is_flag=True, help="Run as a Kubernetes Job, on data in S3.")
namespace = click.option("--namespace", default="plotreel", help="With --cluster.  [default: plotreel]")
MODEL = click.types.FuncParamType(_model)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def exactly_one(**given: object) -> None:
    if sum(value is not None for value in given.values()) != 1:
        *others, final = given
        raise click.UsageError(f"Give one of {', '.join(others)} and {final}.")


def lines_of(path: Path) -> list[str]:
    from plotreel.errors import BadInput
    from plotreel.text.reading import read_text

    if lines := [line.strip() for line in read_text(path).splitlines() if line.strip()]:
        return lines
    raise BadInput(f"{path} is empty. Write one entry a line.")


def take(given: dict[str, Any], message: Any) -> Any:
    """Moves the options that are fields of `message` into one."""
    return message(**{name: given.pop(name) for name in message.DESCRIPTOR.fields_by_name if name in given})
