"""The video captioner behind the caption loss (the paper's section 3.2)."""

import re
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .networks import IMAGE, TEXT, Shape, each_frame, image_encoder

# It also starts a caption, and pads one.
END, UNKNOWN = 0, 1
MAX_WORDS, MAX_VOCABULARY = 24, 2000


def _words(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.casefold())[:MAX_WORDS]


def vocabulary_of(sentences: Sequence[str]) -> list[str]:
    counts = Counter(word for sentence in sentences for word in _words(sentence))
    return ["", "?", *(word for word, _ in counts.most_common(MAX_VOCABULARY))]


def word_ids(sentences: Sequence[str], vocabulary: list[str]) -> Tensor:
    ids = {word: number for number, word in enumerate(vocabulary)}
    rows = [torch.tensor([*(ids.get(word, UNKNOWN) for word in _words(sentence)), END]) for sentence in sentences]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=END)


class Captioner(nn.Module):
    """Its videos are (clips, frames, 3, side, side)."""

    def __init__(self, shape: Shape, words: int) -> None:
        super().__init__()
        self.cnn = image_encoder(shape)
        self.video = nn.Sequential(nn.Linear(shape.frames * IMAGE, IMAGE), nn.LeakyReLU(0.2))
        self.embedding, self.decoder = nn.Embedding(words, 32), nn.GRU(32 + IMAGE, IMAGE, batch_first=True)
        self.next_word = nn.Linear(IMAGE, words)
        # What each word adds to a sentence vector. It stands in for the sentence encoder, which takes only whole words.
        self.meanings = nn.Parameter(torch.zeros(words, TEXT))

    def _see(self, videos: Tensor) -> Tensor:
        seen: Tensor = self.video(each_frame(self.cnn, videos).flatten(1))
        return seen

    def _logits(self, seen: Tensor, words: Tensor) -> Tensor:
        """For each word, given those before it."""
        before = self.embedding(nn.functional.pad(words[:, :-1], (1, 0), value=END))
        logits: Tensor = self.next_word(
            self.decoder(torch.cat([before, seen[:, None].expand(-1, words.shape[1], -1)], -1))[0]
        )
        return logits

    def own_loss(self, videos: Tensor, words: Tensor, vectors: Tensor) -> Tensor:
        # Smoothing keeps it from being so sure of a wrong word that no gradient passes.
        captioning = nn.functional.cross_entropy(self._logits(self._see(videos), words).mT, words, label_smoothing=0.1)
        meant = (self.meanings[words] * (words != END)[..., None]).sum(1)
        return captioning + nn.functional.mse_loss(meant, vectors)

    def caption_loss(self, videos: Tensor, words: Tensor, vectors: Tensor) -> Tensor:
        """Equation 5, on the expected caption: no word is picked, so the gradient reaches the pixels."""
        chances = self._logits(self._see(videos), words).softmax(-1) * (words != END)[..., None]
        return 1 - nn.functional.cosine_similarity(chances.sum(1) @ self.meanings, vectors).mean()

    @torch.no_grad()
    def caption(self, videos: Tensor, vocabulary: list[str]) -> list[str]:
        seen, words = self._see(videos), torch.zeros(len(videos), MAX_WORDS, dtype=torch.long, device=videos.device)
        for at in range(MAX_WORDS):
            words[:, at] = self._logits(seen, words[:, : at + 1])[:, at].argmax(-1)
            if (words[:, : at + 1] == END).any(1).all():
                break
        return [" ".join(vocabulary[word] for word in row[: [*row, END].index(END)]) for row in words.tolist()]
