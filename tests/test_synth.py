import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import cli, colour, frames, srt
from plotreel.services.synth import cartoon
from plotreel.services.synth.episodes import from_folder, from_library, read_footage
from plotreel.services.synth.model import Model
from plotreel.services.synth.train import train
from plotreel.services.synth.trainer import Trainer, Training, split

from plotreel import load_timeline
from plotreel.errors import Cancelled
from plotreel.models import trained
from plotreel.runtime import tasks

QUICK = Training(sentences=3, frames=4, side=16, width=4, steps=6, captioner_steps=4, save_every=3)
QUICKLY = "--steps 2 --captioner-steps 2 --side 16 --width 4".split()


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    cartoon.build_cartoon(folder := tmp_path_factory.mktemp("cartoon"), episodes=2)
    return folder


def test_frames_are_equally_spaced_and_scenes_in_order(series):
    episodes = from_folder(series)
    assert [scene.file.stem for scene in next(iter(episodes.values()))] == [str(n) for n in range(1, 11)]
    first = cartoon.animate(next(cartoon.episode(rng := random.Random(0))), rng)
    for count, expected in ((10, range(10)), (5, range(1, 10, 2)), (1, [5])):
        read = read_footage({"one": next(iter(episodes.values()))[:1]}, count, 64).pixels[0].astype(int)
        assert [np.argmin([np.abs(frame - true).mean() for true in first]) for frame in read] == list(expected)


@pytest.mark.parametrize(
    "table",
    [
        'ep1,1,"A ball, red."\nep1,1,It rolls.\nep1,2,It stops.\n',
        "\ufeffStories\r\nEpisode;Scene;Text\r\n\r\nEP1;01;A ball, red.\r\nep1;1;It rolls.\r\nep1;2;It stops.\r\n",
        "ep1\t1\tA ball, red.\n\nep1\t1\tIt rolls.\nep1\t2\tIt stops.\nep1\t3\tNo such video.",
    ],
)
def test_descriptions_are_read_however_they_are_saved(tmp_path, table):
    (tmp_path / "ep1").mkdir()
    for name in ("1.gif", "2.MP4"):
        (tmp_path / "ep1" / name).touch()
    (tmp_path / "descriptions.csv").write_text(table, newline="")
    [scenes] = from_folder(tmp_path).values()
    assert [scene.sentences for scene in scenes] == [["A ball, red.", "It rolls."], ["It stops."]]


def test_a_library_gives_an_episode_for_each_video(client, library, tmp_path):
    srt(colour(tmp_path / "a.mp4", "blue", seconds=10).with_suffix(".srt"), "The sea is calm.", "A boat goes by.")
    client.index(tmp_path, library, pictures=False)
    footage = read_footage(from_library(library), 3, 16)
    assert footage.sentences == [["The sea is calm."], ["A boat goes by."]] and footage.pixels[..., 2].min() > 240


def test_stories_are_consecutive_and_split_by_episode():
    learnt, held_out = split([list(range(first, first + 7)) for first in range(0, 120, 10)], 5)
    assert len(learnt) == 30 and all(run == list(range(run[0], run[0] + 5)) for run in learnt + held_out)
    assert not {run[0] // 10 for run in learnt} & {run[0] // 10 for run in held_out}


def test_each_loss_gives_the_generator_a_gradient_and_the_captioner_stays_frozen(series):
    trainer = Trainer(read_footage(from_folder(series), QUICK.frames, QUICK.side), QUICK)
    for _ in range(QUICK.captioner_steps):
        trainer.step()
    frozen = [weights.clone() for weights in trainer.captioner.parameters()]
    trainer.step()
    assert all(map(torch.equal, frozen, trainer.captioner.parameters(), strict=False))

    generator, rows = trainer.generator, trainer.first[trainer.runs[:2]]
    fake, h0, kl = generator(trainer.vectors[rows], trainer.rng)
    losses = trainer.generator_losses(fake, rows, h0, kl)
    assert losses.keys() == {"image", "story", "caption", "kl"}
    for name, loss in losses.items():
        for part in [generator.story_encoder] if name == "kl" else generator.children():
            gradients = torch.autograd.grad(loss, list(part.parameters()), retain_graph=True)
            assert sum(gradient.abs().sum() for gradient in gradients) > 0, (name, part)


def test_an_interrupted_run_resumes_exactly(series):
    def stop(progress):
        if progress.stage == "Training the GAN" and progress.done == 4:
            raise Cancelled("Stopped.")

    episodes, heard = from_folder(series), []
    train(episodes, "whole", QUICK)
    with pytest.raises(Cancelled):
        tasks.Task(stop).run(train, episodes, "resumed", QUICK)
    tasks.Task(heard.append).run(train, episodes, "resumed", QUICK)
    assert "Resuming from step 7." in [progress.notice for progress in heard]
    whole, resumed = (Model.load(trained.named("synth", name)).state_dict() for name in ("whole", "resumed"))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    assert {"losses.png", "samples-000010.png"} < {path.name for path in trained.named("synth", "resumed").iterdir()}


def test_with_one_frame_it_draws_keyframes(series):
    train(from_folder(series), "keyframes", replace(QUICK, frames=1))
    assert Model.load(trained.named("synth", "keyframes")).draw(["One."] * 7, 0).shape == (7, 1, 16, 16, 3)


def test_it_trains_on_clevr(data):
    done = cli("train", "synth", data / "stories/clevr.tar.xz", "--name", "clevr", "--frames", 1, *QUICKLY)
    assert done.returncode == 0, done.stderr
    assert Model.load(trained.named("synth", "clevr")).shape.sentences == 4


def test_a_film_mixes_found_and_drawn_scenes(series, sample, tmp_path):
    (tmp_path / "script.txt").write_text("A cat is watching. Penguins slide across the ice.")
    make = "make", "--script", tmp_path / "script.txt", "--size", "320x180", "-o", tmp_path / "film.mp4"
    refused = cli(*make, "--source", "synth", PLOTREEL_HOME=str(tmp_path / "empty"))
    assert refused.returncode and "plotreel train synth" in refused.stderr
    train(from_folder(series), "newest", QUICK)
    assert "[generated]" in cli(*make, "--library", "sample", "--fill", "synth").stdout
    found, drawn = load_timeline(tmp_path / "film.json").scenes
    assert found.clip.path == str(sample / "cat.mp4") and not found.clip.generated
    assert drawn.clip.generated and drawn.clip.title == "Generated by the model newest" and not drawn.card_seconds
    assert len(frames(tmp_path / "film.mp4")) > 200
    assert cli(*make, "--library", "none", "--source", "synth").stdout.count("[generated]") == 2
