"""Commands that change a saved timeline: edit, swap."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .console import print_film, print_scene, session

if TYPE_CHECKING:
    from plotreel.client import Client
    from plotreel.v1.timeline_pb2 import Timeline

SHARE = click.FloatRange(0, 1)
timeline_argument = click.argument("timeline", type=options.FILE)
scene_argument = click.argument("scene", type=options.COUNT)
shot_option = click.option("--shot", type=options.COUNT, help="Which of the scene's shots, if it has several.")
output_option = click.option("-o", "--output", type=click.Path(), help="Also render the film here.")
swap_options = options.together(
    scene_argument,
    click.option("--alternative", type=options.COUNT, help="Which one.  [default: the first that is not in the film]"),
    click.option("--search", metavar="TEXT", help="Choose among the clips that this finds instead."),
    click.option("--library", metavar="NAME", help="The library to search.  [default: the film's]"),
    shot_option,
    output_option,
)


def _change(file: Path, output: str | None, shown: int | None, change: Callable[[Client], Timeline]) -> None:
    """Saves the changed timeline, and prints the scene with the number `shown`."""
    from plotreel.runtime.locks import film_lock
    from plotreel.timeline.files import save_timeline

    with session() as client:
        with film_lock(file.absolute()):
            changed = change(client)
            save_timeline(changed, file)
        film = client.render(changed, output) if output else None
    if shown:
        print_scene(shown, changed.scenes[shown - 1])
        if changed.scenes[shown - 1].weak:
            click.echo("That shot fits the sentence poorly. Swap it for the next.")
    if film:
        print_film(film)
    else:
        click.echo(f"To see it: plotreel render {file} -o {file.with_suffix('.mp4')}")


def _swap(file: Path, scene: int, alternative: int | None, output: str | None, **given: Any) -> None:
    if given["search"] == "":
        raise click.UsageError("--search is empty. Say what to search for.")
    _change(file, output, scene, lambda client: client.swap(file, scene, alternative or 0, **given))


@click.command()
@timeline_argument
@swap_options
def swap(timeline: Path, **given: Any) -> None:
    """Give a SCENE of a TIMELINE one of its alternatives, or a shot that you search for. Scenes count from 1."""
    _swap(timeline, **given)


@click.group()
@timeline_argument
@click.pass_context
def edit(context: click.Context, timeline: Path) -> None:
    """Change a TIMELINE, such as film.json. Scenes count from 1. Edits last when the film is made again."""
    context.obj = timeline


def operation(name: str, *parameters: options.Decorator) -> options.Decorator:
    # Unknown options are let through so that a time may be negative.
    command = edit.command(name, context_settings={"ignore_unknown_options": name == "slip"})
    return options.together(command, *parameters, click.pass_obj)


@operation("swap", swap_options)
def swap_shot(file: Path, **given: Any) -> None:
    """Give a SCENE one of its alternatives, or a shot that you search for."""
    _swap(file, **given)


@operation("lock", scene_argument, output_option)
def lock(file: Path, scene: int, output: str | None) -> None:
    """Keep a SCENE's shots as they are when the film is made again."""
    _change(file, output, scene, lambda client: client.lock(file, scene))


@operation("unlock", scene_argument, output_option)
def unlock(file: Path, scene: int, output: str | None) -> None:
    """Undo a lock."""
    _change(file, output, scene, lambda client: client.lock(file, scene, False))


@operation(
    "trim",
    scene_argument,
    click.option("--start", type=options.TIME, help="Where the shot starts in its source."),
    click.option("--end", type=options.TIME, help="Where it ends."),
    shot_option,
    output_option,
)
def trim(file: Path, scene: int, start: float | None, end: float | None, shot: int | None, output: str | None) -> None:
    """Set the ends of a SCENE's shot. If its line needs more time, another shot follows."""
    if start is None and end is None:
        raise click.UsageError("Give --start, --end or both.")
    _change(file, output, scene, lambda client: client.trim(file, scene, start, end, shot=shot or 0))


@operation("slip", scene_argument, click.argument("seconds", type=options.TIME), shot_option, output_option)
def slip(file: Path, scene: int, seconds: float, shot: int | None, output: str | None) -> None:
    """Show a part of the source that is SECONDS later, or with a minus earlier."""
    _change(file, output, scene, lambda client: client.slip(file, scene, seconds, shot=shot or 0))


@operation(
    "crop",
    scene_argument,
    click.option("--x", type=SHARE, help="Where the subject is, from 0 at the left to 1 at the right."),
    click.option("--y", type=SHARE, help="The same, from the top."),
    click.option("--end-x", type=SHARE, help="Where it is at the end of the shot, for a pan."),
    click.option("--end-y", type=SHARE, help="The same, from the top."),
    click.option("--fit", type=click.Choice(["auto", "crop", "bars", "blur"]), help="For this shot alone."),
    shot_option,
    output_option,
)
def crop(file: Path, scene: int, fit: str | None, shot: int | None, output: str | None, **place: float | None) -> None:
    """Frame a SCENE's shot. With no options, plotreel frames it again."""
    _change(file, output, scene, lambda client: client.crop(file, scene, **place, fit=fit or "", shot=shot or 0))


@operation("hold", scene_argument, click.option("--off", is_flag=True, help="End the hold."), output_option)
def hold(file: Path, scene: int, off: bool, output: str | None) -> None:
    """Let the shot before a SCENE run on through it."""
    _change(file, output, scene, lambda client: client.hold(file, scene, not off))


@operation("reword", scene_argument, click.argument("text"), output_option)
def reword(file: Path, scene: int, text: str, output: str | None) -> None:
    """Change a SCENE's line. Its shot stays."""
    _change(file, output, scene, lambda client: client.reword(file, scene, text))


@operation("add", scene_argument, click.argument("text"), output_option)
def add(file: Path, scene: int, text: str, output: str | None) -> None:
    """Add a scene that will have the number SCENE, and find a shot for its TEXT."""
    _change(file, output, scene, lambda client: client.add_scene(file, scene, text))


@operation("move", scene_argument, click.argument("to", type=options.COUNT), output_option)
def move(file: Path, scene: int, to: int, output: str | None) -> None:
    """Move a SCENE, so that it has the number TO."""
    _change(file, output, to, lambda client: client.move_scene(file, scene, to))


@operation("delete", scene_argument, output_option)
def delete(file: Path, scene: int, output: str | None) -> None:
    """Delete a SCENE."""
    _change(file, output, None, lambda client: client.delete_scene(file, scene))


COMMANDS: list[click.Command] = [edit, swap]
