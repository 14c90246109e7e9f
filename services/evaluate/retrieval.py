"""How often search finds the right clip, on a user's own labelled queries."""

import json
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from plotreel.client import Client
from plotreel.errors import BadInput
from plotreel.text.reading import read_text
from plotreel.timeline.scores import SIGNALS
from plotreel.v1.retrieval_pb2 import Ranking
from plotreel.v1.timeline_pb2 import Clip

from .measures import Tables


class LabelledQuery(NamedTuple):
    text: str
    # The file's name up to its first dot.
    video: str
    start: float = 0.0
    end: float = math.inf

    def accepts(self, clip: Clip) -> bool:
        """The midpoint must be in the true span, so a longer clip gains nothing."""
        middle = (clip.start_seconds + clip.end_seconds) / 2
        return _video(clip.path) == self.video and self.start <= middle <= self.end


def _video(name: str) -> str:
    return Path(name).name.partition(".")[0]


def read_labels(path: Path) -> list[LabelledQuery]:
    labels = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                row = json.loads(line)
                times = {key: float(row[key]) for key in ("start", "end") if row.get(key) is not None}
                labels.append(LabelledQuery(row["text"].strip(), _video(str(row["video"])), **times))
                if not (labels[-1].text and all(map(math.isfinite, times.values()))):
                    raise ValueError
        except ValueError, KeyError, TypeError, AttributeError:
            raise BadInput(
                f'Line {number} of {path} must be a JSON object with "text" and "video", '
                'and perhaps "start" and "end" in seconds.',
                "BAD_LABELS",
            ) from None
    if not labels:
        raise BadInput(f"{path} has no labelled queries.", "BAD_LABELS")
    return labels


def score(labels: Sequence[LabelledQuery], rankings: Sequence[Ranking]) -> dict[str, float]:
    ranks = [
        next((rank for rank, clip in enumerate(ranking.results, 1) if label.accepts(clip)), math.inf)
        for label, ranking in zip(labels, rankings, strict=True)
    ]
    counts = {
        "r_at_1": sum(rank == 1 for rank in ranks),
        "r_at_5": sum(rank <= 5 for rank in ranks),
        "weak": sum(ranking.weak for ranking in rankings),
    }
    return {name: round(count / len(labels), 4) for name, count in counts.items()}


def evaluate_retrieval(client: Client, path: Path, library: str, signals: bool = False, **options: Any) -> Tables:
    """One row for the default search. With `signals`, a row for meaning alone and then for each signal added."""
    labels, rows = read_labels(path), []
    usable = [signal for signal in SIGNALS if signal != "picture" or client.library(library).shot_count]
    for used in range(len(usable) + 1) if signals else [len(usable)]:
        began = time.monotonic()
        rankings = client.search_many([label.text for label in labels], library, 5, without=usable[used:], **options)
        latest = f"+ {usable[used - 1]}" if used else "meaning"
        name = latest if signals else "all"
        seconds = round((time.monotonic() - began) / len(labels), 3)
        rows.append({"signals": name, "queries": len(labels), **score(labels, rankings), "seconds_a_query": seconds})
    return {"Retrieval": rows}
