"""Telling a story from its notes, and seeing that it holds what the user asked for."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from plotreel.errors import BadInput, Refused
from plotreel.runtime import tasks
from plotreel.text.sentences import is_ended, plain, split_sentences
from plotreel.text.words import is_negative, share_held, stems_of
from plotreel.v1.plotgen_pb2 import Brief, Plot

from ..chat.lines import TOKENS_A_LINE, grammar_of, literal, sentence_in
from ..chat.question import Chat, Instruction, Question
from .cast import cast_for
from .examples import ASKING_FOR_TITLE, EXAMPLE_TITLE, FIRST_PERSON, THIRD_PERSON
from .journey import journey_for
from .outlines import FEWEST_FOR_AN_OUTLINE, Note, episodes_of, outlines_for

TEMPERATURE = 0.4
ATTEMPTS = 3
# A sentence tells of an event if it has this share of its words.
EVENT_TOLD = 0.75
TITLE_TOKENS, MOST_TITLE_WORDS = 16, 8
OUTLINES_IN_TURN = 4
FEWEST_WORDS = 8
_LAST_CLAUSE = re.compile(r"(.+), ((?:\w+ing|as|with|his|her|its|their|my) [^,]+)\.")


@dataclass
class Telling:
    """A note at a time. Given them all at once, the writer skips some and runs on past the end."""

    chat: Chat
    brief: Brief
    rng: random.Random
    # The plots before this one, and how many there will be, for reporting progress.
    earlier: Sequence[str]
    count: int
    sentences: list[str] = field(default_factory=list)
    # The notes of this episode so far, each with its sentence.
    turns: list[tuple[str, str]] = field(default_factory=list)
    instruction: Instruction = THIRD_PERSON

    def write(self, seed: int) -> Plot:
        brief = self.brief
        given = split_sentences(brief.start)
        opening = given.pop() if given and not is_ended(given[-1]) else ""
        self.sentences = given[: brief.sentences]
        self.turns = [(f"A new {brief.genre} story.", " ".join(self.sentences))] if self.sentences else []
        if len(given) >= brief.sentences and brief.events:
            raise BadInput("The opening leaves no room for the events. Ask for more sentences.")
        if left := brief.sentences - len(self.sentences):
            events = list(filter(None, (event.strip(" .") for event in brief.events)))
            journey = journey_for(self.chat, brief, self.rng) if left >= FEWEST_FOR_AN_OUTLINE else None
            cast = journey or cast_for(self.chat, brief, self.rng)
            # The plots of one request take the genre's outlines in turn.
            outlines = outlines_for(brief.genre, bool(journey), brief.material, random.Random(seed))
            outlines = outlines[len(self.earlier) % OUTLINES_IN_TURN :]
            self.instruction = FIRST_PERSON if journey else THIRD_PERSON
            for notes in episodes_of(left, events, cast, outlines):
                # Only the first turn is kept from earlier episodes, so that a long story is no slower by the line.
                self.turns = self.turns[:1]
                for note in notes:
                    self._tell(note, opening)
                    opening = ""
        return Plot(genre=brief.genre, title=self._title(), sentences=self.sentences)

    def _ask(self, text: str, tokens: int, rule: str, temperature: float, hear: Callable[[str], object]) -> str:
        instruction = self.instruction.after(self.turns)
        seed = self.rng.getrandbits(31)
        asked = Question(instruction, text, tokens, seed, temperature, self.brief.top_k, grammar_of(rule))
        return self.chat.answer(asked, hear)

    def _tell(self, note: Note, opening: str) -> None:
        text = note.text if self.turns else f"A new {self.brief.genre} story. {note.text}"
        if opening:
            text += f" Begin with the words: {opening}"
        rule = f"{literal(opening)} [, ] rest" if opening else "sentence"
        tokens, whole = TOKENS_A_LINE + len(opening) + len(note.event), []
        for attempt in range(ATTEMPTS):
            temperature = (self.brief.temperature or TEMPERATURE) * (1 + attempt / 2)
            line = sentence_in(self._ask(text, tokens, rule, temperature, self._report))
            if line and line.casefold().startswith(opening.casefold()):
                line = _without_padding(opening + line[len(opening) :], text)
                whole.append(line)
                if not self._faults(line, note):
                    break
        if not whole:
            raise Refused("The writer gave no usable plot. Try another seed, genre or --writer.", "NO_PLOT")
        line = _mended(min(whole, key=lambda line: self._faults(line, note)), note, may_replace=not opening)
        self.turns.append((text, line))
        self.sentences.append(line)

    def _faults(self, line: str, note: Note) -> int:
        """It lacks what the user asked for, was said before, is the note itself, or runs on."""
        lacks, is_note = _mended(line, note) != line, "(" in line or line == note.text
        return sum([lacks, line in self.sentences, is_note, len(split_sentences(line)) > 1])

    def _title(self) -> str:
        answer = self._ask(ASKING_FOR_TITLE, TITLE_TOKENS, "words", TEMPERATURE, lambda _: None)
        title = plain(answer.strip().partition("\n")[0].removeprefix("Title:")).strip('*#"“”. ')
        is_usable = 0 < len(title.split()) <= MOST_TITLE_WORDS and share_held(EXAMPLE_TITLE, title) < 1
        return title if is_usable else self.brief.genre.title()

    def _report(self, so_far: str) -> None:
        done, draft = len(self.earlier) * self.brief.sentences + len(self.sentences), [*self.sentences, so_far.strip()]
        tasks.report("Writing the plot", done, self.count * self.brief.sentences, [*self.earlier, " ".join(draft)])


def _without_padding(line: str, note: str) -> str:
    """A last clause that the note did not ask for, such as ", hoping for the best", is where the writer goes astray."""
    padded = _LAST_CLAUSE.fullmatch(line)
    if not padded or note.endswith(").") or '"' in line:
        return line
    kept, clause = padded.groups()
    if (stems_of(clause) - stems_of(kept)) & stems_of(note) or len(kept.split()) < FEWEST_WORDS:
        return line
    return _without_padding(f"{kept}.", note)


def _mended(line: str, note: Note, may_replace: bool = True) -> str:
    """If the writer will not say it, the user's own words do."""
    if note.event and not _tells(line, note.event):
        event = f"{note.event[0].upper()}{note.event[1:]}{'' if is_ended(note.event) else '.'}"
        line = event if may_replace else f"{line} {event}"
    absent = [part.first.rstrip(",") for part in note.characters if share_held(part.later, line) < 0.5]
    if not absent:
        return line
    others = " and ".join(absent)
    return f"{line[:-1]}, with {others}." if line.endswith(".") else f"{line} So it was for {others}."


def _tells(line: str, event: str) -> bool:
    has_its_words = bool(stems_of(event)) and share_held(event, line) >= EVENT_TOLD
    return event.casefold() in line.casefold() or (has_its_words and is_negative(event) == is_negative(line))


def write_stories(chat: Chat, brief: Brief, count: int, seed: int) -> list[Plot]:
    rng, plots = random.Random(seed), list[Plot]()
    for _ in range(count):
        plots.append(Telling(chat, brief, rng, [" ".join(plot.sentences) for plot in plots], count).write(seed))
    return plots
