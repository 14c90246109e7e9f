"""How long each scene's sound lasts, and when each of its words is heard."""

from typing import NamedTuple

from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.timeline.timing import LEAD_SECONDS
from plotreel.v1.render_pb2 import NarrateRequest, SpokenLine
from plotreel.v1.timeline_pb2 import Timeline

# The pause after a line, and the least that it may shrink to if that saves a second shot.
TAIL_SECONDS, TIGHT_TAIL_SECONDS = 0.45, 0.1
READ_CHARACTERS_A_SECOND = 15
# Few enough for a steady progress bar.
LINES_A_CALL = 16


class Passage(NamedTuple):
    """The sound of one scene."""

    spoken: SpokenLine
    # The scene must last this long, and had best last that long.
    least_seconds: float
    wanted_seconds: float


def lay_soundtrack(timeline: Timeline, peers: Stubs) -> list[Passage]:
    texts = [scene.text for scene in timeline.scenes]
    if timeline.settings.audio == "original":
        return [_passage(text, SpokenLine()) for text in texts]
    lines: list[SpokenLine] = []
    for first in range(0, len(texts), LINES_A_CALL):
        tasks.report("Recording the narration", first, len(texts))
        request = NarrateRequest(texts=texts[first : first + LINES_A_CALL], voice=timeline.settings.voice)
        narrated = peers.render.Narrate(request)
        lines += narrated.lines
        for notice in narrated.notices:
            tasks.notify(notice)
    return [_passage(text, line) for text, line in zip(texts, lines, strict=True)]


def _passage(text: str, spoken: SpokenLine) -> Passage:
    if not spoken.seconds:
        return Passage(spoken, least_seconds=0, wanted_seconds=1 + len(text) / READ_CHARACTERS_A_SECOND)
    ends = LEAD_SECONDS + spoken.seconds
    return Passage(spoken, ends + TIGHT_TAIL_SECONDS, ends + TAIL_SECONDS)
