"""Drafting a factual narration, a sentence for each piece of evidence. The same evidence gives the same words.

Given all the evidence at once, the writer copies it out, or talks about "the film".
"""

import re

from plotreel.runtime import tasks
from plotreel.text.dates import spoken_date
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.plotgen_pb2 import Plot, WriteAccountRequest

from .chat.lines import TOKENS_A_LINE, grammar_of, literal, sentence_in
from .chat.question import Chat, Instruction, Question

OPEN = "Go back to the subject, {}. Write a short sentence that introduces the whole of it, with no details."
CLOSE = "Write a short sentence to close with, that says how it ended or what it all comes to."
SKIP, BRIEFLY, AS_HISTORY = "skip", "(A whole sentence, under 15 words.)", "(Past tense, under 15 words.)"
INSTRUCTION = Instruction(
    "You narrate documentaries. Turn each note into one very short sentence, of under 15 words, that follows on from "
    "the last. Keep only its main point, with no job titles or lists of names, and add nothing. "
    f"If it is off the subject, is only an opinion, or says nothing new, say: {SKIP}",
    [
        (
            "Subject: the flood at Wick\n(May 3, 2019) Volunteer Ada Lind, left, and Tom Berg are seen as they stack "
            "sandbags on the quay ahead of the flood, Friday, May 3, 2019, in Wick.",
            "On May 3, volunteers in Wick stacked sandbags on the quay.",
        ),
        (
            "so you lost the shop? we did. and, you know, the council did nothing for us.",
            "One owner lost a shop, and said that the council did nothing.",
        ),
        ("it's a disgrace, and the whole story is phony. thanks for being with us. up next, the football.", SKIP),
        (OPEN.format("the flood at Wick"), "The flood at Wick put a whole town to the test."),
        (CLOSE, "For all the sandbags, the flood left Wick with losses, and with anger at its council."),
        (
            "Subject: mending a puncture\n"
            "Okay, in this video I'm going to grab the lever and ease the tyre off. That lets me get at the tube.",
            "First, ease the tyre off with a lever to reach the tube.",
        ),
    ],
)
_GRAMMAR = grammar_of(f'"{SKIP}" | sentence')
# Left free, the writer opens and closes by repeating one of its lines.
_CLOSING = grammar_of('("In the end," | "For all" | "With" | "By") " " rest')
# The writer forgets its notes after this many, so that a long film is no slower by the line.
REMEMBERED = 16
FEWEST_WORDS, MOST_WORDS = 6, 20
# The "I" of "Artemis I" follows a name.
_CHATTER = re.compile(
    r"(?:^|[a-z], |\b(?:[a-z']+|And|But|So|Now|Then) )I\b"
    r"|\b(?:[Ww]e|[Mm]y|[Oo]ur|me|us|(?:[Tt]his|next|[Tt]he) (?:video|film|segment))\b|\?$"
)
_QUESTION = re.compile(r"(?:How|Wh(?:y|o|at|en|ere))\b")
_DATE = re.compile(r" ?\b[Oo]n (?:\w+day, )?(?P<day>[A-Z][a-z]+ \d\d?)\b(?:, (?P<year>\d{4}))?")
_CAPTIONING = re.compile(r"(?i)from left to right, |, (?:left|right|center),")
# Such as ", capturing the moment".
_TRAILING_CLAUSE = re.compile(r"((?:\S+ ){7,}\S+), (?:\w+ing|with|as|which|where) .+\.")


def write_account(chat: Chat, request: WriteAccountRequest) -> Plot:
    """Its first sentence is the opening, and its last the close."""
    turns: list[tuple[str, str]] = []
    body: list[str] = []

    manner = AS_HISTORY if all(piece.date and not piece.end_seconds for piece in request.evidence) else BRIEFLY

    def ask(text: str, grammar: str) -> str:
        text = f"{text}\n{manner}"
        text = text if turns else f"Subject: {request.subject}\n{text}"
        answer = chat.answer(Question(INSTRUCTION.after(turns), text, TOKENS_A_LINE, grammar=grammar))
        sentence = _as_narration(sentence_in(answer), " ".join(body))
        turns.append((text, sentence or SKIP))
        return sentence

    title, opening, date = request.subject[0].upper() + request.subject[1:], "", ""
    for done, piece in enumerate(request.evidence):
        tasks.report("Writing the narration", done, len(request.evidence), [" ".join(body)])
        if len(turns) == REMEMBERED:
            opening = opening or ask(OPEN.format(request.subject), _opening_with(title))
            turns.clear()
        if sentence := ask(_note(piece, date), _GRAMMAR):
            body.append(sentence)
            date = spoken_date(piece.date)
    opening = opening or ask(OPEN.format(request.subject), _opening_with(title))
    sentences = [opening, *body, ask(CLOSE, _CLOSING)] if body else []
    return Plot(title=title, sentences=filter(None, sentences))


def _opening_with(title: str) -> str:
    return grammar_of("sentence" if _QUESTION.match(title) else f'{literal(title)} " " rest')


def _as_narration(sentence: str, so_far: str) -> str:
    """Empty for a speaker's own chatter. What is written for a caption's reader is cut."""
    if _CHATTER.search(sentence) or len(sentence.split()) < FEWEST_WORDS:
        return ""
    said = list(_DATE.finditer(so_far))
    year = next((earlier["year"] for earlier in reversed(said) if earlier["year"]), None)
    if said and (date := _DATE.search(sentence)) and date["year"] in (None, year):
        is_same_day = date["day"] == said[-1]["day"]
        sentence = sentence.replace(date[0], "" if is_same_day else date[0].removesuffix(f", {year}"), 1)
    sentence = _CAPTIONING.sub("", sentence).lstrip(", ")
    while len(sentence.split()) > MOST_WORDS and (longer := _TRAILING_CLAUSE.fullmatch(sentence)):
        sentence = f"{longer[1]}."
    return sentence[:1].upper() + sentence[1:]


def _note(evidence: Evidence, last_date: str) -> str:
    # Capitals take twice the tokens, and the writer would copy them.
    text = evidence.text.lower() if evidence.text.isupper() else evidence.text
    date = spoken_date(evidence.date)
    # A recording is often made days after what it tells of.
    return text if evidence.end_seconds or date in ("", last_date) else f"({date}) {text}"
