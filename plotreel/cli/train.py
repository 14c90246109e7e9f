"""Commands that train. Each service owns its training."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from plotreel import registry
from plotreel.runtime.extras import needing

from . import options
from .cluster import run_on_cluster
from .console import print_json
from .options import COUNT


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
@click.option("--label-smoothing", type=click.FloatRange(0, 0.5), help="[default: 0.01]")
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
    from plotreel.storage.places import place

    from .progress import here

    if cluster:
        return run_on_cluster("train", "plot")
    with needing("train", "Training"):
        trainer = registry.plotgen_train
    training = trainer.Training(**{option: value for option, value in given.items() if value is not None})
    result = here(lambda: trainer.train(place(csv), name, training))
    if as_json:
        return print_json(result)
    click.echo(f"Held-out perplexity went from {result['perplexity_before']} to {result['perplexity']}.")
    click.echo(f"Write with it: plotreel plot --genre crime --preset thesis --writer {name}")


def _unpack(archive: str, folder: str) -> None:
    try:
        shutil.unpack_archive(archive, folder, filter="data")
    except shutil.ReadError, TypeError, EOFError:
        raise click.UsageError("FOLDER must be a folder, or a tar archive of one.") from None


_WEIGHT = click.FloatRange(0, 1000)


@train.command("synth")
@click.argument("folder", type=options.PLACE, required=False)
@click.option("--library", metavar="NAME", help="Learn from a library's spoken clips instead.")
@click.option("--name", default="synth", show_default=True, help="What --synth-model will call the result.")
@click.option("--steps", type=COUNT, help="Steps of the GAN.  [default: 1500]")
@click.option("--captioner-steps", type=COUNT, help="Steps of the captioner, which come first.  [default: 400]")
@click.option("--sentences", type=click.IntRange(1, 20), help="T, the sentences in a story.  [default: 5]")
@click.option("--frames", type=click.IntRange(1, 50), help="N, the frames for a sentence.  [default: 10]")
@click.option("--side", type=click.Choice([16, 32, 64, 128]), help="A frame's side in pixels.  [default: 32]")
@click.option("--width", type=click.IntRange(4, 256), help="The networks' width in channels.  [default: 16]")
@click.option("--batch", type=click.IntRange(2, 1024), help="Stories in each step.  [default: 4]")
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True), help="[default: 0.001]")
@click.option("--image-weight", type=_WEIGHT, help="Alpha.  [default: 1]")
@click.option("--story-weight", type=_WEIGHT, help="Beta.  [default: 1]")
@click.option("--caption-weight", type=_WEIGHT, help="Gamma. 0 leaves the caption loss out.  [default: 10]")
@click.option("--save-every", type=COUNT, metavar="STEPS", help="[default: 500]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1))
@options.cluster
@options.namespace
@options.as_json
def train_synth(
    folder: str | None, library: str | None, name: str, cluster: bool, namespace: str, as_json: bool, **given: Any
) -> None:
    """Teach the story GAN the look of a FOLDER of described scenes. Run it again to resume."""
    from plotreel.storage.places import place

    from .progress import here

    options.exactly_one(**{"FOLDER": folder, "--library": library})
    if cluster:
        return run_on_cluster("train", "synth")
    with needing("train", "Training"):
        episodes, trainer = registry.synth_episodes, registry.synth_train
    training = registry.synth_trainer.Training(
        **{option: value for option, value in given.items() if value is not None}
    )
    with TemporaryDirectory() as scratch:
        if folder and Path(folder).is_file():
            _unpack(folder, scratch)
            folder = scratch

        def work() -> dict[str, Any]:
            footage = episodes.from_folder(place(folder)) if folder else episodes.from_library(library or "")
            return trainer.train(footage, name, training)

        result = here(work)
    if as_json:
        return print_json(result)
    click.echo(f"Captions of held-out drawings match their sentences with a cosine of {result['caption_similarity']}.")
    click.echo(f"Look at the sample sheets in {result['folder']}. Draw with it: plotreel make --source synth")


COMMANDS: list[click.Command] = [train]
