"""Commands for libraries: index, search, library."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .cluster import run_on_cluster
from .console import clock, print_json, session

if TYPE_CHECKING:
    from plotreel.v1.retrieval_pb2 import IndexReport, Library


def print_report(report: IndexReport) -> None:
    for skipped in report.skipped:
        click.echo(f"Skipped {skipped.path}: {skipped.reason}", err=True)
    kinds = ("added", "updated", "relinked", "removed", "unchanged")
    counts = [f"{getattr(report, kind)} {kind}" for kind in kinds if getattr(report, kind) or kind == "added"]
    click.echo(f"Library {report.library}: {', '.join(counts)}.")


@click.command()
@click.argument("folder", type=options.PLACE)
@options.library
@click.option("--embedder", type=options.MODEL, metavar="MODEL", help="The sentence embedder of a new library.")
@click.option(
    "--metadata",
    type=options.PLACE,
    help="A CSV with the column file, and any of title, description, date, credit and speaker.",
)
@click.option("--language", metavar="CODE", help="The caption language to prefer.  [default: en]")
@click.option(
    "--transcribe/--no-transcribe",
    default=None,
    help="Transcribe speech that has no captions.  [default: on]",
)
@click.option("--pictures/--no-pictures", default=None, help="Index what the shots show.  [default: on]")
@options.preset
@options.cluster
@options.namespace
@click.option("--shards", type=click.IntRange(1, 256), help="With --cluster, share the files among this many pods.")
@click.option("--shard", type=int, envvar="JOB_COMPLETION_INDEX", hidden=True)
@options.as_json
def index(folder: str, cluster: bool, namespace: str, shard: int | None, as_json: bool, **request: Any) -> None:
    """Index the videos, photos and captions under FOLDER."""
    if cluster:
        shards = click.get_current_context().params["shards"] = request["shards"] or 1
        return run_on_cluster("index", shards=shards)
    if request["shards"] and shard is None:
        raise click.UsageError("--shards needs --cluster.")
    with session() as client:
        report = client.index(folder, shard=shard if request["shards"] else 0, **request)
    (print_json if as_json else print_report)(report)


@click.command()
@click.argument("text", required=False)
@click.option("--queries", type=options.FILE, help="A file with one text a line.")
@options.library
@click.option("--limit", type=options.COUNT, default=5, show_default=True, help="Results for each text.")
@options.preset
@options.as_json
def search(text: str | None, queries: Path | None, as_json: bool, **request: Any) -> None:
    """Find the clips that show or say TEXT."""
    options.exactly_one(**{"TEXT": text, "--queries": queries})
    texts = options.lines_of(queries) if queries else [text or ""]
    with session() as client:
        rankings = client.search_many(texts, **request)
    for ranking in rankings:
        ranking.ClearField("fingerprints")
        if as_json:
            print_json(ranking)
            continue
        click.secho(ranking.query + ("  (nothing fits well)" if ranking.weak else ""), bold=True)
        for clip in ranking.results:
            click.echo(f"  {clip.score:.2f}  {clock(clip.start_seconds)}-{clock(clip.end_seconds)}  {clip.path}")
            if clip.text:
                click.echo(f"        {clip.text}")


@click.group()
def library() -> None:
    """List, show, upgrade and remove libraries, and ban footage."""


def _summary(found: Library) -> str:
    if found.problem:
        return f"{found.name}: {found.problem}"
    return f"{found.name}: {found.source_count} sources, {found.clip_count} spoken clips, {found.shot_count} pictures"


@library.command("list")
@options.as_json
def list_libraries(as_json: bool) -> None:
    """List the libraries."""
    with session() as client:
        libraries = client.libraries()
    if not libraries:
        click.echo("There are no libraries yet. Make one with `plotreel index FOLDER`.", err=True)
    for found in libraries:
        print_json(found) if as_json else click.echo(_summary(found))


@library.command()
@click.argument("name", default="default")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Show a library's models and sources."""
    with session() as client:
        found = client.library(name)
    if as_json:
        return print_json(found)
    click.echo(f"{_summary(found)}\nModels: {found.embedder}, {found.picture_model}")
    for source in found.sources:
        click.echo(f"  {source.kind:7} {clock(source.duration_seconds):>8}  {source.path}")
    for span in found.bans:
        until = clock(span.end_seconds) if span.end_seconds else "the end"
        click.echo(f"Banned: {span.path}, from {clock(span.start_seconds)} to {until}")


@library.command()
@click.argument("name", default="default")
def upgrade(name: str) -> None:
    """Move a library to the current picture model. Its metadata, speech and bans stay."""
    with session() as client:
        print_report(client.upgrade_library(name))


ban_options = options.together(
    click.argument("path", type=options.PLACE),
    options.library,
    click.option("--start", "start_seconds", type=options.TIME, default=0, help="[default: the source's start]"),
    click.option("--end", "end_seconds", type=options.TIME, default=0, help="[default: its end]"),
)


@library.command()
@ban_options
def ban(**span: Any) -> None:
    """Keep the source or folder at PATH, or a span of it, out of every search and film."""
    with session() as client:
        click.echo(f"Banned, in {client.ban(**span)} of the library's sources.")


@library.command()
@ban_options
def unban(**span: Any) -> None:
    """Let the source or folder at PATH, or a span of it, back."""
    with session() as client:
        click.echo(f"Allowed again, in {client.unban(**span)} of the library's sources.")


@library.command()
@click.argument("name")
@click.argument("path", type=options.PLACE, required=False)
def remove(name: str, path: str | None) -> None:
    """Forget a library, or only its sources at or under PATH. No footage is touched."""
    with session() as client:
        removed = client.remove_library(name, path)
    click.echo(f"Removed {removed} sources from {name}." if path else f"Removed the library {name}.")


COMMANDS: list[click.Command] = [index, search, library]
