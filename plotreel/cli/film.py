"""Commands for films: make, render, relink, export, sample."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plotreel import registry

from . import options
from .console import print_film, print_json, print_scene, session
from .library import print_report
from .options import take
from .plots import brief_from, brief_options

if TYPE_CHECKING:
    from plotreel.v1.orchestrator_pb2 import JobResult


def _size(context: click.Context, parameter: click.Parameter, value: str | None) -> dict[str, int]:
    if value is None:
        return {}
    match = re.fullmatch(r"([1-9]\d{0,5})[xX×]([1-9]\d{0,5})", value)
    if not match:
        raise click.BadParameter("write it as WIDTHxHEIGHT, such as 1280x720.")
    return {"width": int(match[1]), "height": int(match[2])}


render_options = options.together(
    click.option("--size", callback=_size, metavar="WxH", help="The frame size.  [default: 1280x720]"),
    click.option("--fps", metavar="RATE", help="Such as 25 or 30000/1001.  [default: the footage's]"),
    click.option("--fit", type=click.Choice(["auto", "crop", "bars", "blur"]), help="How other shapes fill the frame."),
    click.option("--crossfade", "crossfade_seconds", type=float, metavar="SECONDS", help="Fade between scenes."),
    click.option("--length", "length_seconds", type=float, metavar="SECONDS", help="The running time to aim for."),
    click.option("--audio", type=click.Choice(["narration", "original", "both"]), help="[default: narration]"),
    click.option("--voice", type=options.MODEL, metavar="VOICE", help="A Piper voice, by name or .onnx file."),
    click.option("--music", type=options.PLACE, help="A file, or a folder to pick from."),
    click.option("--narration-level", type=float, metavar="DB", help="Raise or lower the narration in the mix."),
    click.option("--original-level", type=float, metavar="DB", help="The same for the footage's own sound."),
    click.option("--music-level", type=float, metavar="DB", help="The same for the music."),
    click.option("--captions", type=click.Choice(["burn", "words", "track", "off"]), help="[default: burn]"),
    click.option("--font", type=options.PLACE, help="A font file for captions and titles."),
    click.option("--titles/--no-titles", default=None, help="A title card and credits.  [default: on]"),
    click.option("--draft", is_flag=True, help="Encode quickly, at lower quality."),
)


@click.command()
@click.option("--genre", help="Write a plot in this genre.")
@click.option("--about", metavar="SUBJECT", help="Write a factual narration from what the library holds on this.")
@click.option("--script", type=options.FILE, help="Use your own script: text, Markdown, .docx, CSV or Fountain.")
@click.option(
    "--voiceover", type=options.PLACE, help="Use your own recording as the narration, with or without --script."
)
@click.option("--montage", is_flag=True, help="Cut the best shots, in order of date, to the beat of --music.")
@click.option("--from", "from_date", metavar="DATE", help="A montage's first day, such as 2026-04-01.")
@click.option("--to", "to_date", metavar="DATE", help="Its last day.")
@click.option("--language", metavar="CODE", help="The script's language, such as de.  [default: detected]")
@click.option("--footage", type=options.PLACE, help="Index what is new in this folder, and use it alone.")
@options.library
@brief_options
@click.option("--title", help="The film's title.")
@click.option("--rewrite", is_flag=True, help="Let a script's sentences be rewritten to fit the footage.")
@click.option(
    "--drafts", type=click.IntRange(0, 64), help="Plots to draft for the footage. 0 writes blind.  [default: 1]"
)
@click.option("--iterations", type=options.COUNT, help="The most passes of the loop.  [default: 8]")
@click.option("--top-k", "videos", type=options.COUNT, help="Search in the thesis's two stages, in this many videos.")
@click.option("--fill", type=click.Choice(["synth"]), help="Draw the weak scenes with a trained story GAN.")
@click.option("--source", type=click.Choice(["library", "synth"]), help="With synth, draw every scene.")
@click.option("--synth-model", metavar="NAME", help="The trained model that draws.  [default: the latest]")
@render_options
@click.option("--plan-only", is_flag=True, help="Write the timeline, and render nothing.")
@click.option("--fresh", is_flag=True, help="Start over, and keep none of the edits in the timeline at the output.")
@options.output
@options.as_json
def make(
    script: Path | None, size: dict[str, int], fill: str | None, source: str | None, as_json: bool, **given: Any
) -> None:
    """Make a film, its subtitles and its timeline."""
    from plotreel.v1.orchestrator_pb2 import Matching
    from plotreel.v1.timeline_pb2 import RenderSettings

    preset = given["preset"]
    story = _story_from(script, given)
    given["top_k"] = given.pop("videos")
    given |= size
    if source == "synth":
        given["drawn"] = "DRAWN_ALL"
    elif fill:
        given["drawn"] = "DRAWN_WEAK"
    with session() as client:
        result = client.make(
            **story, preset=preset, matching=take(given, Matching), settings=take(given, RenderSettings), **given
        )
    (print_json if as_json else _print_result)(result)


def _story_from(script: Path | None, given: dict[str, Any]) -> dict[str, Any]:
    """Takes the options that say what the film is, and gives them as the client wants them."""
    from plotreel.v1.plotgen_pb2 import About
    from plotreel.v1.timeline_pb2 import Montage

    subject, is_montage, dates = given.pop("about"), given.pop("montage"), take(given, Montage)
    stories = {"--genre": given["genre"], "--script": script, "--about": subject, "--montage": is_montage or None}
    options.exactly_one(**stories, **{"--voiceover": None if script else given["voiceover"]})
    if dates.ByteSize() and not is_montage:
        raise click.UsageError("--from and --to go with --montage.")
    brief = brief_from(given)
    if stories["--genre"] is not None:
        return {"genre": brief}
    if subject is None:
        return {"montage": dates} if is_montage else {"script": script}
    if brief.characters or brief.events or brief.start or brief.sentences or brief.HasField("steering"):
        raise click.UsageError("A factual film takes no characters, events, opening, steering or --sentences.")
    return {"about": About(subject=subject, writer=brief.writer)}


def _print_result(result: JobResult) -> None:
    from plotreel.storage.places import place

    if result.HasField("index"):
        print_report(result.index)
    scenes = dict(enumerate(result.timeline.scenes, 1))
    for number, scene in scenes.items():
        print_scene(number, scene)
    click.echo("Time: " + ", ".join(f"{stage.stage} {stage.seconds:.1f} s" for stage in result.stages))
    click.echo(f"Timeline: {place(result.timeline_uri)}")
    if result.HasField("film"):
        print_film(result.film)
    weak = {number: scene for number, scene in scenes.items() if scene.weak}
    if weak:
        click.echo(f"Weak scenes: {', '.join(map(str, weak))}.")
        for number, scene in weak.items():
            click.echo(f"{number:3}. {scene.weak_reason}")
    wanted = dict.fromkeys(shot for scene in scenes.values() for shot in scene.wanted)
    if wanted:
        click.echo("Shots to go and get:" + "".join(f"\n  - {shot}" for shot in wanted))


@click.command()
@click.argument("timeline", type=options.FILE)
@options.output
@options.as_json
def render(timeline: Path, output: str, as_json: bool) -> None:
    """Render a saved TIMELINE, such as film.json."""
    with session() as client:
        film = client.render(timeline, output)
    (print_json if as_json else print_film)(film)


@click.command()
@click.argument("timeline", type=options.FILE)
@click.option("--accept", is_flag=True, help="Also take files whose content has changed, as they are now.")
def relink(timeline: Path, accept: bool) -> None:
    """Point a TIMELINE at where its footage has moved to. Index the new place first."""
    from plotreel.timeline.files import save_timeline

    with session() as client:
        save_timeline(client.relink(timeline, accept), timeline)
    click.echo(f"Timeline: {timeline}")


@click.command()
@click.argument("timeline", type=options.FILE)
@options.output
@click.option("--with-media", is_flag=True, help="Also write the footage that it uses, trimmed, beside it.")
def export(timeline: Path, output: str, with_media: bool) -> None:
    """Write a TIMELINE for an editor (.otio, .xml, .fcpxml, .edl), or as a storyboard (.html)."""
    with session() as client:
        client.export(timeline, output, with_media=with_media)
    click.echo(f"Exported: {output}")


@click.command()
@click.argument("folder", type=options.PLACE)
@click.option("--cartoon", is_flag=True, help="Build a tiny animated series instead, for `plotreel train synth`.")
def sample(folder: str, cartoon: bool) -> None:
    """Build a small library of footage in FOLDER, to try plotreel on."""
    from plotreel.media.sample import build_sample

    click.echo("Building the sample footage...", err=True)
    build = registry.synth_cartoon.build_cartoon if cartoon else build_sample
    build(Path(folder))
    click.echo(f"Sample footage: {folder}")


COMMANDS: list[click.Command] = [make, render, relink, export, sample]
