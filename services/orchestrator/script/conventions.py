"""What scriptwriters' marks mean: directions, labels, cues and text for the screen."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from .elements import Element, Kind
from .pronunciations import read_aside
from .quotes import read_quote

# Editors wrap paragraphs at 60 columns or more. A shorter line was ended on purpose.
WRAPPED_CHARACTERS = 60
BEAT_SECONDS, PAUSE_SECONDS, LONG_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.6, 1.0, 2.0, 30.0


# For each kind, labels that can mean nothing else, and ordinary words that are labels in capitals or in a note.
_LABELS = {
    Kind.WORDS: (
        r"narrator(?: \d)?|narration|narr|v[./]?o\.?|voice[ -]?over|announcer|anncr?"
        r"|sprecher(?:in)?|erzähler(?:in)?|narrat(?:eur|rice|ore)|voix[ -]off|narradora?|locutora?|voz en off"
        r"|off-text|commentaire|locución",
        r"host|presenter|voice|audio|speaker|off",
    ),
    Kind.QUOTE: (r"(?:sot|o-ton)(?: [^:]{1,60}(?=:))?|sound ?bite", r"bite"),
    Kind.PRONUNCIATION: (r"pronunciations?", r"pronounce"),
    Kind.DIRECTION: (
        r"b[ -]?roll|visuals?|cutaway|cut to|dissolve to|insert shot|plan (?:large|moyen|serré)|gros plan|à l'image"
        r"|plano (?:general|medio)|primer plano|corte a",
        r"video|shot(?: \d+)?|picture|image|imagen|bild|footage|archive|photo|insert|montage|on screen|aerial|logo",
    ),
    Kind.SUPER: (
        r"supers?|lower[ -]third|l3|chyron|cg|on[ -]?screen text|text on[ -]screen"
        r"|ost|einblendung|bauchbinde|synthé|rótulo",
        r"text|title|caption|gfx|graphic|legal",
    ),
    Kind.CARD: (r"(?:end|title|closing|opening)[ -]?(?:card|slate|frame)|tafel|carton", r"card|slate"),
    Kind.CUE: (
        r"sfx|fx|mx|nat(?:ural)? sound|nats|sound effects?|todo|notes? (?:to|for) (?:the )?\w+|sonido|bruitage",
        r"music|musik|musique|música|sound|ambience|atmos?|note|transition",
    ),
}
_HEARD = (Kind.WORDS, Kind.QUOTE)
_ASIDES = r"(?:\s*\([^()]{0,60}\))*"
_LABELLED = [
    (kind, re.compile(rf"(?i)(?:({certain})|({ordinary})){_ASIDES}\s*(?::|$| [-–—] )\s*(.*)", re.DOTALL))
    for kind, (certain, ordinary) in _LABELS.items()
]
_NEXT_LABEL = re.compile(
    r"(?<=[.!?\s])\s*(?=(?:NARRATOR|VO|V\.O\.|SFX|MUSIC|SUPER|B-ROLL|SOT):)|(?<=[.!?]) (?=Narrator:|[A-Z]{3,}: )"
)
_SPEAKER = re.compile(rf"([^\W\d_][\w .'’-]{{0,30}}?)({_ASIDES}):\s*(.*)", re.DOTALL)
_VOICE_OVER = re.compile(r"(?i)\((?:v[./]?o|o[./]?[sc]|cont['’]?d|o(?:n|ff)[ -]camera)\.?\)")

_SHOT_SIZE = re.compile(
    r"(?:[EX]?WS|[EX]?CU|MCU|MS|[EX]?LS|POV|OTS|GV|(?:WIDE|MEDIUM|LONG|AERIAL|DRONE) SHOT|CLOSE[ -](?:UP|ON))\b(:| -)?"
)
_SCENE_HEADING = re.compile(r"(?:INT|EXT|I/E)(?:\./EXT)?[. ]")
_FADE_IN = re.compile(r"(?i)fade (?:in|up|from black)|aufblende|ouverture au noir")
_FADE_OUT = re.compile(r"(?i)fade (?:out|down|to black)|abblende|fondu au noir|fundido a negro")
_TRANSITION = re.compile(r"(?i)(?:\w+ )?(?:cut|dissolve|fade|wipe|back)(?: to(?: black)?)?|(?:the )?end|continued|ends")
_SOUND = re.compile(
    r"(?i)(?:[\w-]+,? ){0,3}(?:music|musik|musique|música|sfx|applause|laughter|silence|nat sound|ambience)"
    r"(?:,? (?:up|in|out|only|under|down|and|to|a|full|away|slowly|softly|\w+s|\w+ing|setzt|ein|aus|\w+t)){0,4}"
    r"|(?:music|sfx|sounds? of|we hear)\b.*"
)
_PAUSE = re.compile(
    r"(?i)(?:an? )?(?:(long)|short|brief|slight|dramatic|small|kurze)? ?(?:(\d+(?:\.\d+)?)[ -]?(?:s|secs?|seconds?) )?"
    r"(?:(beat)|pause|pausa|breath)(?:,? (?:for )?(\d+(?:\.\d+)?) ?(?:s|secs?|seconds?))?"
)
_DELIVERY = re.compile(
    r"(?i)(?:\w{3,}ly|laughs?|sighs?|smil(?:es|ing)|whisper(?:s|ed|ing)?|cont['’]?d|v[./]?o|o[./]?[sc]|sic|[\d:–-]+)"
)
_BRACKETED = re.compile(r"\[\[(.{0,2000}?)\]\]|\[([^\[\]]{0,2000})\]|\(([^()]{0,200})\)")
_TIMECODE = re.compile(r"\d{0,2}:\d\d(?::\d\d)*\s*[-–—]\s*\d{0,2}:\d\d(?::\d\d)*\s*:?\s*|00?:\d\d:? (?=[A-Z\[])")
_CAMERA = re.compile(r"(?i)(?:an? )?(?:(?:wide|long|aerial|drone|tracking) shot|close-up|cut to|slow (?:pan|zoom)) ")
_NUMBERED_SECTION = re.compile(r"(?i)(?:scene|act|part|chapter|section) \d+\s*(?:[:–—-][^.!?]*)?")
# Names in capitals are speakers', but for these.
_CALLS_OUT = {"WARNING", "CAUTION", "DANGER", "IMPORTANT", "BREAKING", "FACT", "TIP", "NEW", "REMEMBER"}


def _is_sentence(text: str) -> bool:
    return bool(re.search(r"[.!?…。！？؟]\W*$", text))


def _cue(text: str) -> Element | None:
    bare = text.strip(" .:!")
    pause = _PAUSE.fullmatch(bare)
    if pause:
        is_long, before, is_beat, after = pause.groups()
        usual = LONG_PAUSE_SECONDS if is_long else PAUSE_SECONDS
        seconds = float(before or after or (BEAT_SECONDS if is_beat else usual))
        return Element(Kind.PAUSE, seconds=min(seconds, LONGEST_PAUSE_SECONDS))
    if _FADE_IN.fullmatch(bare):
        return Element(Kind.FADE_IN)
    if _FADE_OUT.fullmatch(bare):
        return Element(Kind.FADE_OUT)
    return Element(Kind.CUE) if _TRANSITION.fullmatch(bare) or _SOUND.fullmatch(bare) else None


def _labelled(text: str, is_note: bool) -> Element | None:
    for kind, pattern in _LABELLED:
        found = pattern.fullmatch(text)
        if not found:
            continue
        certain, ordinary, rest = found.groups()
        is_marked = ":" in text and (is_note or not _is_sentence(rest))
        if kind == Kind.QUOTE and (certain or ordinary.isupper()):
            return read_quote(rest, label=text[: found.start(3)] if certain else "")
        if certain or ordinary.isupper() or (is_marked and kind != Kind.QUOTE):
            return Element(kind, rest if kind == Kind.WORDS else rest.strip(' "“”'))
    return None


def read_note(text: str) -> list[Element]:
    """Something that is not for the narrator: what is in brackets, or in a table's column for the picture."""
    text = " ".join(text.split())
    if (
        not any(map(str.isalpha, text))
        or text.casefold() == "sic"
        or re.fullmatch(r"(?i)same|ditto|as above|n/a|no v\.?o\.?", text)
    ):
        return []
    opening, colon, rest = text.partition(":")
    if colon and rest.strip() and _FADE_IN.fullmatch(opening):
        return [Element(Kind.FADE_IN), *read_note(rest)]
    labelled = _labelled(text, is_note=True)
    # Beside the picture, SOT with no quotation marks only says who is seen.
    is_unquoted = labelled and labelled.kind == Kind.QUOTE and not re.search('["“”„«]', text)
    if labelled and labelled.text and labelled.kind != Kind.WORDS and not is_unquoted:
        return [labelled]
    if labelled or _DELIVERY.fullmatch(text):
        return [Element(Kind.CUE)]
    return [_cue(text) or Element(Kind.DIRECTION, text)]


class Conventions:
    """Some marks can be told from words only by the rest of the script."""

    def __init__(self, texts: Iterable[str]) -> None:
        lines = [line.strip() for text in texts for line in text.split("\n") if any(map(str.isalpha, line))]
        opening = Counter(found[1] for found in map(_SPEAKER.fullmatch, lines) if found)
        self._speakers = {name for name, count in opening.items() if count > 1 and (name.isupper() or name.istitle())}
        # With none, a list of shots is meant to be read out.
        self._has_labels = any(_labelled(line, is_note=False) for line in lines)
        self._is_in_capitals = all(line.isupper() for line in lines)

    def read(self, text: str) -> Iterator[list[Element]]:
        """The elements of each line of a paragraph."""
        for line in self._unwrapped(text):
            for part in _NEXT_LABEL.split(line):
                yield self._read_line(part.strip())

    def is_words(self, line: str) -> bool:
        return self._read_line(line) == [Element(Kind.WORDS, line)]

    def is_section(self, line: str) -> bool:
        return [element.kind for element in self._read_line(line)] == [Kind.SECTION]

    def has_marks(self, text: str) -> bool:
        return text.lstrip().startswith("[") or any(_labelled(line.strip(), False) for line in text.split("\n"))

    def has_speaker(self, text: str) -> bool:
        labels = (_labelled(line.strip(), is_note=False) for line in text.split("\n"))
        return any(label and label.kind in _HEARD for label in labels)

    def _read_line(self, line: str) -> list[Element]:
        timecode = _TIMECODE.match(line)
        line = line[timecode.end() :] if timecode else line
        if line.startswith(">"):
            line = line.lstrip("> ")
            if any(map(str.isalpha, line)) and not (_labelled(line, is_note=True) or _BRACKETED.fullmatch(line)):
                return [read_quote(line)]
        labelled = _labelled(line, is_note=False) or self._spoken_by_name(line)
        if labelled and labelled.kind == Kind.WORDS:
            return read_words(labelled.text)
        if labelled:
            return [labelled] if labelled.text else []
        if re.fullmatch(r"\([^()]*\)", line):
            return read_note(line[1:-1])
        if _NUMBERED_SECTION.fullmatch(line):
            return [Element(Kind.SECTION, line)]
        size = _SHOT_SIZE.match(line)
        is_for_camera = self._has_labels and _CAMERA.match(line)
        if _SCENE_HEADING.match(line) or is_for_camera or (size and (size[1] or not _is_sentence(line))):
            return [Element(Kind.DIRECTION, line)]
        is_fade = _FADE_IN.match(line) or _FADE_OUT.match(line)
        is_shouted = line.isupper() and not self._is_in_capitals
        is_cue = _cue(line) and (is_shouted or (self._has_labels and _SOUND.fullmatch(line.rstrip("."))))
        if is_cue or (is_fade and (line[:4].isupper() or len(line.split()) < 4)):
            return read_note(line)
        if is_shouted and not (_is_sentence(line) or _BRACKETED.match(line)):
            return [] if _VOICE_OVER.search(line) else [Element(Kind.SECTION, line.rstrip(":"))]
        return read_words(line)

    def _spoken_by_name(self, line: str) -> Element | None:
        found = _SPEAKER.fullmatch(line)
        if not found:
            return None
        is_name = (
            found[1].isupper() and not line.isupper() and found[1] not in _CALLS_OUT and not _SHOT_SIZE.match(line)
        )
        if is_name or found[1] in self._speakers or _VOICE_OVER.search(found[2]):
            return Element(Kind.WORDS, found[3])
        return None

    def _unwrapped(self, text: str) -> Iterator[str]:
        """Joins the lines of a wrapped paragraph, and keeps apart the lines of a shot list with no full stops."""
        punctuated = bool(re.search(r"[.!?:;…]\W*$", text))
        held = previous = ""
        for line in filter(None, map(str.strip, text.split("\n"))):
            if held and not self._runs_on(held, previous, line, punctuated):
                yield held
                held = ""
            held, previous = f"{held} {line}".strip(), line
        if held:
            yield held

    def _runs_on(self, held: str, previous: str, line: str, punctuated: bool) -> bool:
        if held.rfind("[") > held.rfind("]"):
            return True
        if _labelled(line, is_note=False) or self._spoken_by_name(line) or ">" in (held[0], line[0]):
            return False
        if line.isupper():
            # Such as BBC, in the middle of a sentence.
            return punctuated and previous[-1].islower() and self.is_words(previous) and not _cue(line)
        label = _labelled(previous, is_note=False)
        if label and not label.text:
            return previous.endswith(":") and not _cue(previous)
        if previous.endswith(","):
            return True
        is_wrapped = len(previous) >= WRAPPED_CHARACTERS and (label is None or label.kind in _HEARD)
        ends_in_title = bool(re.search(r"\b(Dr|Mrs?|Ms)\.$", previous))
        return punctuated and not held.isupper() and (is_wrapped or line[0].islower() or ends_in_title)


def read_words(text: str) -> list[Element]:
    """Words, and the marks among them. Round brackets are spoken unless they hold a cue."""
    elements, at = [], 0
    for found in _BRACKETED.finditer(text):
        _, square, aside = found.groups()
        pronunciation = read_aside(square or aside or "", text[at : found.start()])
        if aside is not None and not (pronunciation or _is_for_the_reader(aside)):
            continue
        elements.append(Element(Kind.WORDS, text[at : found.start()]))
        elements += [pronunciation] if pronunciation else read_note(square or aside or "")
        at = found.end()
    elements.append(Element(Kind.WORDS, text[at:]))
    return [element for element in elements if element.kind != Kind.WORDS or element.text.strip()]


def _is_for_the_reader(aside: str) -> bool:
    if not any(map(str.isalpha, aside)):
        return False
    is_cue = _PAUSE.fullmatch(aside) or (_cue(aside) and (aside.isupper() or len(aside.split()) <= 3))
    return bool(is_cue or _DELIVERY.fullmatch(aside) or _SHOT_SIZE.match(aside) or _labelled(aside, is_note=False))
