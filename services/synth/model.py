"""A trained model: the generator, and the way that it reads sentences."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from plotreel.models.device import torch_device
from plotreel.models.encoder import encoder

from .networks import TEXT, Generator, Shape

WEIGHTS = "weights.pt"


class Model(nn.Module):
    centre: Tensor
    basis: Tensor

    def __init__(self, shape: Shape, embedder: str, aspect: float) -> None:
        super().__init__()
        self.shape, self.embedder, self.aspect, self.generator = shape, embedder, aspect, Generator(shape)
        width = encoder(embedder, "sentences").facts["width"]
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("basis", torch.zeros(width, TEXT))

    def embed(self, sentences: Sequence[str]) -> Tensor:
        return torch.from_numpy(encoder(self.embedder, "sentences").embed(sentences)).to(self.centre.device)

    def fit_reading(self, embeddings: Tensor) -> None:
        """Whitens. One series' sentences are much alike to an encoder, and "left" and "right" nearly the same."""
        self.centre.copy_(embeddings.mean(0))
        variances, directions = torch.linalg.eigh(torch.cov(embeddings.T.double(), correction=0))
        scales = (variances[-TEXT:] + variances[-1] / 20 + 1e-9).rsqrt()
        self.basis.copy_(directions[:, -TEXT:] * scales)
        self.basis /= self.read(embeddings).square().mean().sqrt() + 1e-9

    def read(self, embeddings: Tensor) -> Tensor:
        return (embeddings - self.centre) @ self.basis

    @torch.no_grad()
    def draw(self, sentences: Sequence[str], seed: int) -> Tensor:
        """Bytes, as (sentences, frames, side, side, 3). A long story is drawn T sentences at a time."""
        length, rng = self.shape.sentences, torch.Generator().manual_seed(seed)
        stories = self.read(self.embed([*sentences, *[sentences[-1]] * (-len(sentences) % length)]))
        videos = torch.cat([self.generator.eval()(story[None], rng)[0][0] for story in stories.split(length)])
        return ((videos[: len(sentences)] + 1) * 127.5).round().byte().movedim(2, -1).cpu()

    def save(self, folder: Path) -> None:
        facts = {"shape": asdict(self.shape), "embedder": self.embedder, "aspect": self.aspect}
        torch.save(facts | {"weights": self.state_dict()}, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Model:
        saved = torch.load(folder / WEIGHTS, "cpu", weights_only=True)
        model = cls(Shape(**saved["shape"]), saved["embedder"], saved["aspect"])
        model.load_state_dict(saved["weights"])
        return model.to(torch_device())
