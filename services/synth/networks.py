"""The story video generator and its two discriminators (the paper's Figures 2 and 3).

Videos are (stories, sentences, frames, 3, side, side), from -1 to 1. Stories are (stories, sentences, TEXT).
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

# The sizes of a sentence vector, the noise, a recurrent state and an image vector.
TEXT, NOISE, STATE, IMAGE = 64, 8, 96, 128
FILTERS, TAPS = 2, 5


@dataclass(frozen=True)
class Shape:
    # The paper's T and N.
    sentences: int
    frames: int
    side: int
    # Channels next to the pixels. They double with each halving of the side.
    width: int

    @property
    def channels(self) -> list[int]:
        return [min(self.width << level, 512) for level in range(self.side.bit_length() - 3)]


def image_encoder(shape: Shape) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise([3, *shape.channels]):
        layers += [nn.Conv2d(before, after, 4, 2, 1), nn.LeakyReLU(0.2)]
    layers += [nn.Flatten(), nn.Linear(16 * shape.channels[-1], IMAGE), nn.LeakyReLU(0.2)]
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, 0.2)
    return nn.Sequential(*layers)


def each_frame(encoder: nn.Module, videos: Tensor) -> Tensor:
    vectors: Tensor = encoder(videos.flatten(0, -4).contiguous(memory_format=torch.channels_last))
    return vectors.reshape(*videos.shape[:-3], -1)


class StoryEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.moments = nn.Linear(shape.sentences * TEXT, 2 * STATE)

    def forward(self, stories: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A draw of h0, its mean, and the KL term of equation 4."""
        mean, log_variance = self.moments(stories.flatten(1)).chunk(2, -1)
        kl = 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).mean()
        return mean + noise * (log_variance / 2).exp(), mean, kl


class Text2Gist(nn.Module):
    """StoryGAN's cell: a GRU that holds the story, whose state is filtered by a kernel made from its input."""

    def __init__(self) -> None:
        super().__init__()
        self.gates, self.filter = nn.GRU(STATE, STATE, batch_first=True), nn.Linear(STATE, FILTERS * TAPS)

    def forward(self, inputs: Tensor, h0: Tensor) -> Tensor:
        states, _ = self.gates(inputs, h0[None].to(inputs.dtype))
        windows = nn.functional.pad(states, (TAPS // 2, TAPS // 2)).unfold(-1, TAPS, 1)
        gists: Tensor = windows @ self.filter(inputs).unflatten(-1, (TAPS, FILTERS))
        return gists.flatten(-2)


class Generator(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.story_encoder, self.text2gist = shape, StoryEncoder(shape), Text2Gist()
        self.gru = nn.GRU(TEXT + NOISE + 4, STATE, batch_first=True)
        deepest = shape.channels[-1]
        layers: list[nn.Module] = [nn.Linear((FILTERS + 1) * STATE, 256), nn.BatchNorm1d(256), nn.ReLU()]
        layers += [nn.Linear(256, 16 * deepest), nn.Unflatten(1, (deepest, 4, 4))]
        for before, after in pairwise([*reversed(shape.channels), 3]):
            layers += [nn.BatchNorm2d(before), nn.ReLU(), nn.ConvTranspose2d(before, after, 4, 2, 1)]
        self.image_generator = nn.Sequential(*layers, nn.Tanh())

    def forward(self, stories: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The videos, the mean of h0, and the KL term."""
        count, sentences, frames = len(stories), self.shape.sentences, self.shape.frames

        def noise(*size: int) -> Tensor:
            return torch.randn(count, *size, generator=rng).to(stories.device)

        h0, mean, kl = self.story_encoder(stories, noise(STATE))
        # Told how far into its sentence it is, the GRU need not first learn to count.
        phase = torch.linspace(0, torch.pi, frames, device=stories.device)[:, None]
        clock = 3 * torch.cat([phase.cos(), phase.sin(), (2 * phase).cos(), (2 * phase).sin()], -1)
        parts = stories[:, :, None], noise(sentences, frames, NOISE), clock
        steps = torch.cat([part.expand(count, sentences, frames, -1) for part in parts], -1).flatten(1, 2)
        inputs, _ = self.gru(steps)
        images = self.image_generator(torch.cat([self.text2gist(inputs, h0), inputs], -1).flatten(0, 1))
        return images.unflatten(0, (count, sentences, frames)), mean, kl


class Comparison(nn.Module):
    """The two-layer MLP that says whether what is seen is real, and fits the text."""

    def __init__(self, text: int) -> None:
        super().__init__()
        self.read = nn.Linear(text, IMAGE)
        self.mlp = nn.Sequential(nn.Linear(2 * IMAGE, IMAGE), nn.LeakyReLU(0.2), nn.Linear(IMAGE, 1))

    def forward(self, seen: Tensor, text: Tensor) -> Tensor:
        agreement = seen * self.read(text)
        logits: Tensor = self.mlp(torch.cat([seen, agreement], -1))[..., 0] + agreement.sum(-1) / IMAGE**0.5
        return logits


class Discriminators(nn.Module):
    """D_I and D_S. They share the CNN, which is most of the cost of a step."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.cnn, self.image, self.story = image_encoder(shape), Comparison(TEXT + STATE), Comparison(TEXT + STATE)
        self.video = nn.Sequential(nn.Linear(shape.frames * IMAGE, IMAGE), nn.LeakyReLU(0.2))
        self.context = nn.GRU(TEXT, STATE, batch_first=True)

    def see(self, videos: Tensor) -> Tensor:
        return each_frame(self.cnn, videos)

    def forward(self, seen: Tensor, stories: Tensor, h0: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each frame, and for each story."""
        sentences = torch.cat([stories, h0[:, None].expand(-1, stories.shape[1], -1)], -1)
        told = torch.cat([stories, self.context(stories)[0]], -1)
        return self.image(seen, sentences[:, :, None]), self.story(self.video(seen.flatten(2)), told).mean(1)
