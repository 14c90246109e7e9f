"""The story GAN on the cartoon: with and without the caption loss on two seeds, and as keyframes.

Two models train at a time, each on one core. A folder given as the argument keeps them.
"""

import os
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from cartoon_checker import score
from harness import plotreel, scratch, show
from plotreel.services.synth import cartoon
from plotreel.services.synth.model import Model

from plotreel.models import trained

RUNS = {
    "caption-0": ["--seed", 0],
    "plain-0": ["--seed", 0, "--caption-weight", 0],
    "caption-1": ["--seed", 1],
    "plain-1": ["--seed", 1, "--caption-weight", 0],
    "keyframes": ["--frames", 1],
}

with scratch() as work:
    cartoon.build_cartoon(work / "cartoon")
    # Stories that are in no episode of the series.
    rng = random.Random(1000)
    beats = [beat for _ in range(100) for beat in cartoon.episode(rng, 5)]
    sentences = [beat.sentence for beat in beats]
    real = [np.array([frame.reduce(2) for frame in cartoon.animate(beat, rng)]) for beat in beats]
    show("real", **score(real, beats))
    os.environ["PLOTREEL_THREADS"] = "1"

    def one(name):
        run = plotreel("train", "synth", work / "cartoon", "--name", name, *RUNS[name], "--json")
        model = Model.load(trained.named("synth", name))
        figures = {"table_1": run.rows()[0]["caption_similarity"], "seconds": run.seconds, "peak_mb": run.peak_mb}
        show(name, **score(model.draw(sentences, 0), beats), **figures)
        return model

    with ThreadPoolExecutor(2) as pool:
        model, *_ = pool.map(one, RUNS)
    (untrained := Model(model.shape, model.embedder, 1)).fit_reading(model.embed(sentences))
    show("untrained", **score(untrained.draw(sentences, 0), beats))
    for folder in sys.argv[1:]:
        shutil.copytree(work / "home/synth", folder, dirs_exist_ok=True)
