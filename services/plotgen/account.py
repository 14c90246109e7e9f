"""Drafting a factual narration from some evidence. The same evidence always gives the same words."""

import math
import re
from collections.abc import Sequence
from itertools import batched

from plotreel.runtime import tasks
from plotreel.text.dates import spoken_date
from plotreel.text.sentences import is_ended, plain, split_sentences
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.plotgen_pb2 import Plot, WriteAccountRequest

from .chat.lines import TOKENS_A_LINE, grammar_of
from .chat.question import Chat, Instruction, Question

INSTRUCTION = Instruction(
    "You write the narration of short factual films, from notes. Use short, plain sentences, one to a line. "
    "Say only what the notes say, in their order. Leave out what is off the subject. Never say a thing twice. "
    "Do not mention the notes, photos or videos."
)
OPENING = "The first says what the film is about."
CLOSE = "The last closes it, with how things ended or what it comes to."
# So much evidence is read at a time.
PIECES_A_SECTION = 14
_LIST_MARK = re.compile(r"^\s*(?:[-•*]|\d{1,3}[.)]) ")


def write_account(chat: Chat, request: WriteAccountRequest) -> Plot:
    evidence, wanted = request.evidence, request.sentences or len(request.evidence)
    size = math.ceil(len(evidence) / math.ceil(len(evidence) / PIECES_A_SECTION))
    sections = list(batched(evidence, size, strict=False))
    sentences: list[str] = []

    def report(so_far: str) -> None:
        draft = " ".join([*sentences, *so_far.split()])
        tasks.report("Writing the narration", len(sentences) + so_far.count("\n"), wanted, [draft])

    for number, section in enumerate(sections):
        count = max(1, round(wanted * len(section) / len(evidence)))
        asked = [f"Write {count} sentences about: {request.subject}."]
        asked.append(f"Go on from this, and do not repeat it: {sentences[-1]}" if sentences else OPENING)
        if number == len(sections) - 1:
            asked.append(CLOSE)
        report("")
        grammar = grammar_of(f'sentence ("\\n" sentence){{{count - 1}}}')
        text = f"Notes:\n{_notes(section)}\n\n{' '.join(asked)}"
        sentences += _sentences_in(
            chat.answer(Question(INSTRUCTION, text, TOKENS_A_LINE * count, grammar=grammar), report)
        )
    return Plot(title=request.subject[0].upper() + request.subject[1:], sentences=sentences)


def _notes(evidence: Sequence[Evidence]) -> str:
    """Each date is given once."""
    lines, date = [], ""
    for piece in evidence:
        if spoken_date(piece.date) not in ("", date):
            date = spoken_date(piece.date)
            lines.append(f"{date}:")
        # Capitals take twice the tokens, and the writer would copy them.
        lines.append(f"- {piece.text.lower() if piece.text.isupper() else piece.text}")
    return "\n".join(lines)


def _sentences_in(answer: str) -> list[str]:
    lines = [plain(_LIST_MARK.sub("", line).replace("*", "")) for line in answer.splitlines()]
    return [sentence for line in lines for sentence in split_sentences(line) if is_ended(sentence)]
