"""Deciding whether a merge may replace a sentence.

Unguarded, the loop turns a fictional line into news about a real person (thesis, Tables 8 and 9).
"""

import re
from collections.abc import Sequence

from plotreel.rpc.stubs import Stubs
from plotreel.text.sentences import is_ended, split_sentences
from plotreel.text.words import is_negative
from plotreel.v1.plotgen_pb2 import PerplexityRequest
from plotreel.v1.retrieval_pb2 import CompareRequest

from .loop import Line, letters

LEAST_SIMILARITY = 0.8
# Against the first sentence's. Words spliced in from speech raise it sharply.
MOST_PERPLEXITY = 1.25
_DANGLING = re.compile(r"(?i)\b(?:an?|the|and|or|but|of|to|with|his|their|is|was)\W*$")


def tidy(merged: str) -> str:
    """BART puts a space before its stops."""
    return re.sub(r"\s+([.,!?;:])(?=\s|$)", r"\1", " ".join(merged.split()))


def accept_all(lines: list[Line], merges: Sequence[str]) -> list[tuple[str, str]]:
    return [(tidy(merged), "" if letters(merged) else "it is empty") for merged in merges]


def _form(first: str, text: str) -> str:
    if not is_ended(text) or _DANGLING.search(text) or len(text.split()) < 3 or text.count('"') % 2:
        return "it is not a whole sentence"
    if set(re.findall(r"\b[A-Z]{2,}\b", text)) - set(re.findall(r"\w+", first)):
        return "it shouts"
    return "it changes the meaning" if is_negative(text) != is_negative(first) else ""


class Guard:
    def __init__(self, peers: Stubs, library: str) -> None:
        self.peers, self.library = peers, library

    def review(self, lines: list[Line], merges: Sequence[str]) -> list[tuple[str, str]]:
        """The cheap checks come first, and most merges, which just repeat their sentence, need none."""
        # A scene is one sentence, and BART writes on until it is cut off.
        texts = [next(iter(split_sentences(tidy(merged))), "") for merged in merges]
        texts = [text[:1].upper() + text[1:] for text in texts]
        firsts = [line.script_text for line in lines]
        changed = [at for at, line in enumerate(lines) if letters(texts[at]) != letters(line.text)]
        reasons = {at: _form(firsts[at], texts[at]) for at in changed}

        if passing := [at for at in changed if not reasons[at]]:
            request = CompareRequest(
                firsts=[firsts[at] for at in passing], seconds=[texts[at] for at in passing], library=self.library
            )
            for at, comparison in zip(passing, self.peers.retrieval.Compare(request).comparisons, strict=True):
                if comparison.new_names:
                    reasons[at] = "it may bring in a name"
                elif comparison.similarity < LEAST_SIMILARITY:
                    reasons[at] = "it changes the meaning"
        for at in changed:
            if not reasons[at]:
                before, after = self.peers.plotgen.Perplexity(
                    PerplexityRequest(texts=[firsts[at], texts[at]])
                ).perplexities
                reasons[at] = "it is not fluent" if after > MOST_PERPLEXITY * before else ""
        return [(text, reasons.get(at, "")) for at, text in enumerate(texts)]
