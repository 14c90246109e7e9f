"""Writing plots a sentence at a time, each from a cue.

A small model that writes straight on loses count, drifts from the genre, ignores what it was told of the
footage and seldom reaches an ending. It does follow a cue that stands right before the sentence.
"""

import math
import random
import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from faker.providers.person.en_US import Provider

from plotreel.errors import Refused
from plotreel.runtime import tasks
from plotreel.text.corpus import genre_name
from plotreel.text.sentences import is_ended, split_sentences
from plotreel.v1.plotgen_pb2 import Brief, Plot

from .bags import built_in
from .desk import Prompt, Story
from .instruct import InstructWriter, instruct_writer

MAX_TOKENS = 32
FEWEST_WORDS, MOST_WORDS = 4, 28
# A draft that fails this often at one sentence starts again, or if it is long takes back the sentence before.
# Each draft may do so this often for that many sentences.
ATTEMPTS, RESTARTS, LONG = 4, 3, 8
# The model reads the first sentence and at least this many of the latest. Forgetting means reading those again,
# so it forgets several at once.
REMEMBERED, FORGOTTEN = 3, 5
REPEATED_WORDS = 6

INSTRUCTION = "Each short sentence must use what is in its brackets, and move the story on. "
EXAMPLE_BRIEF = Brief(genre="survival")
EXAMPLE = """[alone; a small boat is on the sea] Tom, a fisherman, rows a small boat out to sea alone.
[storm; dark clouds are in the sky] One day, Tom sees dark storm clouds in the sky.
[wreck; a big wave] Suddenly, a big wave wrecks the boat.
[exhausted; a lighthouse at night] Tom swims, exhausted, to a lighthouse at night.
[rescue; a dog is on a beach] In the end, Tom is rescued by a dog on a beach.
Title: The Long Night"""

# Only the last sentence ends the story, and its opening words are given.
_ENDING = re.compile(r"(?i)(?:in )?the end\b")
_CHATTER = re.compile(
    r"(?i)\b(?:film|movie|story|genre|audience|viewers?|protagonist|sentence|picture of|is shown)\b"
    r"|[*#\[\]:()]|\.\.\."
)


def _ask(brief: Brief) -> str:
    return f"Write a {brief.genre} story." + (
        f" Characters: {'; '.join(brief.characters)}." if brief.characters else ""
    )


def _hero(brief: Brief, rng: random.Random) -> str:
    """The first character's name. Opening words bring their own hero, and otherwise one is made up."""
    if brief.characters:
        name = re.search(r"(?:^(?!(?:An?|The|My)\b)|named |called |, )([A-Z][\w.]*(?: [A-Z]\w*)*)", brief.characters[0])
        return name[1] if name else ""
    return "" if brief.start else rng.choice(list(Provider.first_names))


def openings_for(brief: Brief, rng: random.Random) -> list[str]:
    """The words that each sentence starts with. They keep one hero in view, and give the story its turns."""
    hero = _hero(brief, rng)
    count = brief.sentences
    openings = [hero if at % 2 or at > count / 2 else "" for at in range(count)]
    openings[count // 2] = "Suddenly,"
    if count > 4:
        openings[1], openings[-2] = f"One day, {hero}", "But"
    openings[-1] = f"In the end, {hero}"
    openings[0] = f"{hero}, a" if hero and not brief.characters else hero
    return [opening.strip() for opening in openings]


def cues_for(brief: Brief, rng: random.Random) -> list[str]:
    """One for each sentence: what the user asked for or else something that the footage shows, and a genre word."""
    count = brief.sentences

    def dealt(options: list[str]) -> list[str]:
        return [option for _ in range(count) for option in rng.sample(options, len(options))][:count] or [""] * count

    subjects = dealt([phrase.rstrip(".") for phrase in brief.material])
    words = dealt(built_in().get(genre_name(brief.genre), [brief.genre]))
    # The first sentence sets the genre, so it is not tied to a shot.
    subjects[0] = f"{brief.genre} story" if count > 2 else subjects[0]
    asked: list[list[str]] = [[] for _ in range(count)]
    for at, character in enumerate(brief.characters):
        asked[at % count].append(character)
    for at, event in enumerate(brief.events, 1):
        asked[at * count // (len(brief.events) + 1)].append(event)
    return [
        "; ".join(filter(None, own or [word, subject]))
        for own, subject, word in zip(asked, subjects, words, strict=True)
    ]


def _repeats(sentence: str, old: str) -> bool:
    """It has much the same words, or a whole phrase."""
    new, said = (re.findall(r"\w+", text.casefold()) for text in (sentence, old))
    phrase = SequenceMatcher(None, new, said).find_longest_match().size
    return phrase >= REPEATED_WORDS or len({*new} & {*said}) > 0.6 * len({*new, *said})


@dataclass
class Draft:
    brief: Brief
    cues: list[str]
    sentences: list[str]
    openings: list[str]
    failures: int = 0
    title: str = ""

    @property
    def opening(self) -> str:
        return self.openings[len(self.sentences)]

    def text(self) -> str:
        """All so far, ending where the model is to go on."""
        lines = [f"[{cue}] {sentence}" for cue, sentence in zip(self.cues, self.sentences, strict=False)]
        following = "Title:" if len(lines) == len(self.cues) else f"[{self.cues[len(lines)]}] {self.opening}".strip()
        forgotten = max(0, len(lines) - 1 - REMEMBERED) // FORGOTTEN * FORGOTTEN
        return "\n".join([*lines[:1], *lines[1 + forgotten :], following])

    def is_done(self, added: str) -> bool:
        return "\n" in added or (
            len(self.sentences) < len(self.cues) and len(split_sentences(self.opening + added)) > 1
        )

    def take(self, added: str) -> None:
        if len(self.sentences) == len(self.cues):
            words = re.sub(r"[^\w ,'’!?-]", "", added).split()
            self.title = " ".join(words) if 0 < len(words) < 9 else self.brief.genre.title()
            return
        sentence = next(iter(split_sentences(self.opening + added)), "")
        own = sentence.removeprefix(self.opening)
        asked = " ".join([*self.brief.characters, *self.brief.events]).casefold()
        whole = is_ended(sentence) and sentence.count('"') % 2 == 0 and (self.opening or sentence[0].isupper())
        stale = any(_repeats(sentence, old) for old in self.sentences) or bool(_ENDING.match(own.strip()))
        if (
            whole
            and not stale
            and len(sentence.split()) >= FEWEST_WORDS
            and len(own.split()) <= MOST_WORDS
            and all(found in asked for found in _CHATTER.findall(own.casefold()))
        ):
            self.sentences.append(sentence)
            self.failures = 0
        else:
            self.failures += 1


def _draft(brief: Brief, rng: random.Random) -> Draft:
    """Opening words that are whole sentences already stand as they are."""
    given = split_sentences(brief.start)
    openings = openings_for(brief, rng)
    if given and not is_ended(given[-1]):
        unfinished = given.pop()
        openings[min(len(given), brief.sentences - 1)] = unfinished
    return Draft(brief, cues_for(brief, rng), given[: brief.sentences], openings)


def outline_writer(name: str) -> InstructWriter:
    return instruct_writer(name, INSTRUCTION + _ask(EXAMPLE_BRIEF), EXAMPLE)


def write_outlines(writer: InstructWriter, brief: Brief, count: int, seed: int) -> list[Plot]:
    rng, ask = random.Random(seed), writer.asking(_ask(brief))
    drafts, restarts = [_draft(brief, rng) for _ in range(count)], 0

    def story(at: int) -> Story:
        nonlocal restarts
        while not (draft := drafts[at]).title:
            # Barring phrases can twist a sentence, so it is kept for where the model is apt to repeat itself.
            stale = " ".join(["", *draft.sentences]) * bool(draft.failures or len(draft.sentences) > LONG)
            draft.take((yield Prompt(ask + draft.text(), MAX_TOKENS, draft.is_done, stale)).partition("\n")[0])
            if draft.failures:
                # A cue that led nowhere tends to do so again.
                others = (cues_for(brief, rng)[len(draft.sentences)] for _ in range(len(draft.cues)))
                written = " ".join(draft.cues[: len(draft.sentences)])
                draft.cues[len(draft.sentences)] = min(others, key=lambda cue: cue.rpartition("; ")[2] in written)
            if draft.failures == ATTEMPTS:
                if (restarts := restarts + 1) > RESTARTS * count * math.ceil(brief.sentences / LONG):
                    raise Refused("The writer gave no usable plot. Try another seed, genre or --writer.", "NO_PLOT")
                if len(draft.sentences) > max(LONG, len(split_sentences(brief.start))):
                    draft.sentences, draft.failures = draft.sentences[:-1], 0
                else:
                    drafts[at] = _draft(brief, rng)

    told = None
    for _ in writer.write([story(at) for at in range(count)], brief, seed):
        if (done := sum(len(draft.sentences) for draft in drafts)) != told:
            texts, told = [" ".join(draft.sentences) for draft in drafts], done
            tasks.report("Writing the plot", done, count * brief.sentences, texts)
    return [Plot(genre=brief.genre, title=draft.title, sentences=draft.sentences) for draft in drafts]
