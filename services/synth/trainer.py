"""The losses of equations 1 to 6, and the steps that descend them."""

import random
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from plotreel.errors import BadInput
from plotreel.models.device import torch_device
from plotreel.models.hub import pinned
from plotreel.runtime.settings import settings

from .captioner import Captioner, vocabulary_of, word_ids
from .episodes import Footage
from .model import Model
from .networks import Discriminators, Shape

HELD_OUT = 1 / 6
CAPTIONER_BATCH = 32


@dataclass
class Training:
    sentences: int = 5
    frames: int = 10
    side: int = 32
    width: int = 16
    steps: int = 1500
    captioner_steps: int = 400
    # Stories in each step.
    batch: int = 4
    learning_rate: float = 1e-3
    # The paper's alpha, beta and gamma, for which it gives no values.
    image_weight: float = 1.0
    story_weight: float = 1.0
    caption_weight: float = 10.0
    save_every: int = 500
    seed: int = 0


def split(episodes: list[list[int]], length: int) -> tuple[list[list[int]], list[list[int]]]:
    """Runs of consecutive scenes to learn from, and to hold out. No episode is in both, whatever the seed."""
    long = [episode for episode in episodes if len(episode) >= length]
    if len(long) < 2:
        raise BadInput(f"Training needs two episodes of {length} described scenes, and there are {len(long)}.")
    random.Random(0).shuffle(long)
    cut = max(1, round(HELD_OUT * len(long)))
    learnt = [episode[at : at + length] for episode in long[cut:] for at in range(len(episode) - length + 1)]
    return learnt, [
        episode[at : at + length] for episode in long[:cut] for at in range(0, len(episode) - length + 1, length)
    ]


class Trainer:
    """First the captioner is trained, and then frozen while the GAN is."""

    def __init__(self, footage: Footage, training: Training) -> None:
        self.training, self.device = training, torch_device()
        shape = Shape(
            min(training.sentences, max(map(len, footage.episodes), default=1)),
            training.frames,
            training.side,
            training.width,
        )
        learnt, self.held_out = split(footage.episodes, shape.sentences)
        self.runs, self.pixels = torch.tensor(learnt), torch.from_numpy(footage.pixels)
        # A scene's sentences are the rows from `first` on.
        self.counts = torch.tensor([len(sentences) for sentences in footage.sentences])
        self.first = torch.tensor([0, *accumulate(self.counts.tolist())])
        texts = [sentence for sentences in footage.sentences for sentence in sentences]
        known = [
            row for scene in self.runs.unique().tolist() for row in range(self.first[scene], self.first[scene + 1])
        ]
        self.vocabulary = vocabulary_of([texts[row] for row in known])

        torch.manual_seed(training.seed)
        self.rng = torch.Generator().manual_seed(training.seed)
        self.model = Model(shape, pinned(settings().embedder), footage.aspect).to(self.device)
        embeddings = self.model.embed(texts)
        self.model.fit_reading(embeddings[known])
        self.vectors, self.words = self.model.read(embeddings), word_ids(texts, self.vocabulary).to(self.device)
        self.generator = self.model.generator
        self.discriminators = Discriminators(shape).to(self.device)
        self.captioner = Captioner(shape, len(self.vocabulary)).to(self.device)
        # A GAN circles round a good answer, so its average is what is kept.
        self.average = AveragedModel(self.model, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
        self.optimizers = {
            name: torch.optim.Adam(getattr(self, name).parameters(), rate * training.learning_rate, betas, fused=True)
            for name, rate, betas in [
                ("captioner", 2, (0.9, 0.99)),
                ("generator", 1, (0.5, 0.99)),
                ("discriminators", 1, (0.5, 0.99)),
            ]
        }
        # The losses of each step so far.
        self.history: list[dict[str, float]] = []

    def _mixed(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, self.device == "cuda" and torch.cuda.is_bf16_supported())

    def videos(self, scenes: Tensor) -> Tensor:
        return self.pixels[scenes].to(self.device).movedim(-1, -3) / 127.5 - 1

    def _batch(self, count: int) -> tuple[Tensor, Tensor]:
        """Real videos, and the rows of their sentences."""
        scenes = self.runs[torch.randint(len(self.runs), [count], generator=self.rng)]
        rows = self.first[scenes] + torch.randint(2**30, scenes.shape, generator=self.rng) % self.counts[scenes]
        return self.videos(scenes), rows.to(self.device)

    def _descend(self, name: str, loss: Tensor) -> None:
        self.optimizers[name].zero_grad()
        torch.autograd.backward(loss, inputs=list(getattr(self, name).parameters()))
        self.optimizers[name].step()

    def _captioner_step(self) -> dict[str, Tensor]:
        real, rows = (part.flatten(0, 1) for part in self._batch(1 + CAPTIONER_BATCH // self.model.shape.sentences))
        # It must make sense of rough drawings too.
        noise = torch.randn(real.shape, generator=self.rng) * torch.rand(len(real), 1, 1, 1, 1, generator=self.rng)
        with self._mixed():
            loss = self.captioner.own_loss(real + 0.3 * noise.to(self.device), self.words[rows], self.vectors[rows])
        self._descend("captioner", loss)
        return {"captioner": loss}

    def generator_losses(self, fake: Tensor, rows: Tensor, h0: Tensor, kl: Tensor) -> dict[str, Tensor]:
        """In the usual non-saturating form."""
        image, story = self.discriminators(self.discriminators.see(fake), self.vectors[rows], h0.detach())
        losses = {"image": softplus(-image).mean(), "story": softplus(-story).mean(), "kl": kl}
        if self.training.caption_weight:
            rows = rows.flatten()
            losses["caption"] = self.captioner.caption_loss(fake.flatten(0, 1), self.words[rows], self.vectors[rows])
        return losses

    def _discriminator_loss(self, real: Tensor, fake: Tensor, stories: Tensor, h0: Tensor) -> Tensor:
        seen, drawn = self.discriminators.see(real), self.discriminators.see(fake)
        # As in StoryGAN, real footage under another story's words counts as fake.
        cases = [(seen, -1.0, 1.0), (drawn, 1.0, 0.5), (seen.roll(1, 0), 1.0, 0.5)]
        losses = [
            weight * softplus(sign * logits).mean()
            for features, sign, weight in cases
            for logits in self.discriminators(features, stories, h0)
        ]
        return torch.stack(losses).sum()

    def _gan_step(self) -> dict[str, Tensor]:
        real, rows = self._batch(self.training.batch)
        with self._mixed():
            fake, h0, kl = self.generator.train()(self.vectors[rows], self.rng)
            judging = self._discriminator_loss(real, fake.detach(), self.vectors[rows], h0.detach())
        self._descend("discriminators", judging)
        with self._mixed():
            losses = self.generator_losses(fake, rows, h0, kl)
        weighted = [getattr(self.training, f"{name}_weight", 1) * loss for name, loss in losses.items()]
        self._descend("generator", torch.stack(weighted).sum())
        self.average.update_parameters(self.model)
        return losses | {"discriminators": judging}

    def step(self) -> None:
        losses = self._captioner_step() if len(self.history) < self.training.captioner_steps else self._gan_step()
        self.history.append({name: loss.item() for name, loss in losses.items()})

    def _parts(self) -> dict[str, Any]:
        networks = {name: getattr(self, name) for name in ("model", "average", "discriminators", "captioner")}
        return networks | {f"{name} optimizer": optimizer for name, optimizer in self.optimizers.items()}

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        # The keys are part of the stored format.
        return parts | {"dice": self.rng.get_state(), "history": self.history}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.rng.set_state(state["dice"])
        self.history = state["history"]
