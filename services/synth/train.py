"""Running a training from start to saved model, with checkpoints, sample sheets and loss curves."""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from plotreel.models import trained
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.files import atomic

from .episodes import Episodes, Footage, read_footage
from .model import Model
from .trainer import Trainer, Training

SHEET_STORIES, MEASURED_STORIES = 2, 100
CELL = 64


def _kept(trainer: Trainer) -> Model:
    assert isinstance(trainer.average.module, Model)
    return trainer.average.module


def _sample_sheet(trainer: Trainer, footage: Footage) -> Image.Image:
    """Held-out stories: a row of real frames on the left, and the drawn ones on the right."""
    runs, width = trainer.held_out[:SHEET_STORIES], CELL * trainer.training.frames
    sheet, top = Image.new("RGB", (2 * width + CELL // 2, sum(map(len, runs)) * (CELL + 20)), "white"), 0
    for run in runs:
        sentences = [footage.sentences[scene][0] for scene in run]
        for sentence, *videos in zip(
            sentences, footage.pixels[run], _kept(trainer).draw(sentences, 0).numpy(), strict=True
        ):
            ImageDraw.Draw(sheet).text((2, top + 4), sentence, "black", font_size=12)
            for left, video in zip((0, width + CELL // 2), videos, strict=True):
                sheet.paste(Image.fromarray(np.hstack(video)).resize((width, CELL)), (left, top + 20))
            top += CELL + 20
    return sheet


def _loss_curves(history: list[dict[str, float]]) -> Figure:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name in dict.fromkeys(name for losses in history for name in losses):
        steps, values = np.array([(step, losses[name]) for step, losses in enumerate(history) if name in losses]).T
        size = 1 + len(steps) // 50
        window = np.ones(size) / size
        axes.plot(np.convolve(steps, window, "valid"), np.convolve(values, window, "valid"), label=name)
    axes.set(xlabel="Step", ylabel="Loss", yscale="log")
    axes.legend()
    return figure


def _report(trainer: Trainer, footage: Footage, folder: Path) -> None:
    _sample_sheet(trainer, footage).save(folder / f"samples-{len(trainer.history):06}.png")
    _loss_curves(trainer.history).savefig(folder / "losses.png")


def caption_similarity(trainer: Trainer, footage: Footage) -> float:
    """The paper's Table 1: the cosine of each held-out sentence and the caption of its drawing."""
    model, cosines = _kept(trainer), []
    for run in trainer.held_out[:MEASURED_STORIES]:
        sentences = [footage.sentences[scene][0] for scene in run]
        videos = model.draw(sentences, 0).to(trainer.device).movedim(-1, -3) / 127.5 - 1
        captions = trainer.captioner.caption(videos, trainer.vocabulary)
        cosines += (model.embed(sentences) * model.embed(captions)).sum(1).tolist()
    return round(float(np.mean(cosines)), 3)


def train(episodes: Episodes, name: str, training: Training) -> dict[str, Any]:
    target = trained.vacant("synth", name)
    footage = read_footage(episodes, training.frames, training.side)
    trainer = Trainer(footage, training)
    digest = hashlib.sha256(repr((footage.sentences, footage.episodes, settings().embedder)).encode())
    digest.update(footage.pixels.data)
    record = {"format_version": trained.FORMAT_VERSION, "footage": digest.hexdigest(), **asdict(training)}
    folder = trained.checkpoints(name, record)
    state = folder / "state.pt"
    if state.exists():
        trainer.restore(torch.load(state, "cpu", weights_only=True))
        tasks.notify(f"Resuming from step {len(trainer.history)}.")
    tasks.notify(f"Sample sheets and loss curves go to {folder} as it trains.")
    while (done := len(trainer.history) - training.captioner_steps) < training.steps:
        if done < 0:
            tasks.report("Training the captioner", len(trainer.history), training.captioner_steps)
        else:
            tasks.report("Training the GAN", done, training.steps)
        trainer.step()
        if (done + 1) % training.save_every == 0 or done + 1 == training.steps:
            with atomic(state) as draft:
                torch.save(trainer.state(), draft)
            _report(trainer, footage, folder)
    results = {"stories": len(trainer.runs), "caption_similarity": caption_similarity(trainer, footage)}
    with atomic(target) as draft:
        shutil.copytree(folder, draft, ignore=shutil.ignore_patterns(state.name))
        _kept(trainer).save(draft)
        (draft / trained.RECORD).write_text(json.dumps(record | results, indent=2))
    shutil.rmtree(folder)
    return {"name": name, "folder": str(target), **results}
