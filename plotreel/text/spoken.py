"""Written English as a person would read it out. inflect spells the numbers."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

_WORD = re.compile(r"""([(\["'“‘]*)(.*?)([)\]"'”’.,;:!?…]*)""", re.DOTALL)
_NUMBER = r"\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,9})?"
_MONEY = re.compile(rf"(?:US)?([$£€])(?:(?:{_NUMBER})[–-][$£€]?)?({_NUMBER})(k|m|bn?)?", re.IGNORECASE)
_CURRENCIES = {"$": ("dollar", "cents"), "£": ("pound", "pence"), "€": ("euro", "cents")}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_SCALE_WORDS = (*_SCALES.values(), "trillion")
_TIME = re.compile(r"([012]?\d)(?::([0-5]\d))?(?:([ap])\.?m)?", re.IGNORECASE)
_HALF_DAY = re.compile(r"([ap])\.m|([AP])M|(p)m")
_YEAR = re.compile(r"(1[1-9]|20)(\d\d)(['’]?s)?")
_MONTHS = "January February March April May June July August September October November December".split()
_BEFORE_A_YEAR = {"in", "by", "since", "from", "until", "the", "after", "before", *map(str.lower, _MONTHS)}
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX".split()
# After any other word, a lone I, V or X is no numeral.
_NUMBERED = {"War", "Part", "Act", "Chapter", "Phase", "Volume", "Saturn"}
_UNITS = {
    "%": "percent",
    "°C": "degrees Celsius",
    "°F": "degrees Fahrenheit",
    "°": "degrees",
    "km": "kilometers",
    "km/h": "kilometers an hour",
    "mph": "miles an hour",
    "kg": "kilograms",
    "cm": "centimeters",
    "mm": "millimeters",
    "ft": "feet",
}


@cache
def _speller() -> Any:
    # It takes a second to import.
    import inflect

    return inflect.engine()


def _cardinal(number: str | int) -> str:
    return str(_speller().number_to_words(str(number).replace(",", ""), andword="")).replace(",", "")


def _ordinal(number: str | int) -> str:
    return str(_speller().ordinal(_cardinal(number)))


def _pair(digits: str, if_zero: str) -> str:
    """The second half of a year or a time."""
    return if_zero if digits == "00" else f"{'oh ' * (digits[0] == '0')}{_cardinal(int(digits))}"


def _year(century: str, rest: str, plural: str | None) -> str:
    is_thousands = century == "20" and rest[0] == "0"
    said = _cardinal(century + rest) if is_thousands else f"{_cardinal(century)} {_pair(rest, 'hundred')}"
    return re.sub("y$", "ie", said) + "s" if plural else said


def _money(found: re.Match[str]) -> str:
    (unit, small), amount = _CURRENCIES[found[1]], found[2]
    if found[3]:
        return f"{_cardinal(amount)} {_SCALES[found[3].lower()]} {unit}s"
    whole, _, part = amount.partition(".")
    if len(part) != 2:
        whole, part = amount, "00"
    units = f"{_cardinal(whole)} {unit}{'s' * (whole != '1')}"
    if part == "00":
        return units
    return f"{'' if whole == '0' else f'{units} and '}{_cardinal(int(part))} {small}"


def _is_plural(word: str) -> bool:
    return word in ("people", "men", "women", "children") or (word.islower() and word.endswith("s") and len(word) > 4)


def _figures(word: str, before: str, after: str) -> str:
    """A word with a digit in it."""
    if money := _MONEY.fullmatch(word):
        least = "".join(f"{_cardinal(amount)} to " for amount in re.findall(_NUMBER, word[: money.start(2)]))
        return least + (_cardinal(money[2]) if after in _SCALE_WORDS else _money(money))
    if (time := _TIME.fullmatch(word)) and (time[2] or time[3]):
        minutes = _pair(time[2] or "00", "" if time[3] or _HALF_DAY.fullmatch(after) else "o'clock")
        return f"{_cardinal(int(time[1]))} {minutes} {f'{time[3].upper()}M' if time[3] else ''}"
    is_count = after in _UNITS or (_is_plural(after) and before.lower() not in _BEFORE_A_YEAR)
    if (year := _YEAR.fullmatch(word)) and not is_count:
        return _year(*year.groups())
    if decade := re.fullmatch(r"([2-9]0)['’]?s", word):
        return f"{_cardinal(decade[1])[:-1]}ies"
    ordinal = re.fullmatch(r"(\d{1,9})(?:st|nd|rd|th)", word)
    if ordinal or (before in _MONTHS and re.fullmatch(r"[123]?\d", word) and not _is_plural(after)):
        return _ordinal(ordinal[1] if ordinal else word)
    if span := re.fullmatch(rf"({_NUMBER})[–-]((?:{_NUMBER})\D*)", word):
        return f"{_figures(span[1], before, after)} to {_figures(span[2], before, after)}"
    parts = re.split(f"({_NUMBER})", re.sub(r"^[-−](?=\d)", "minus ", word), maxsplit=8)
    parts[-1] = _UNITS.get(parts[-1], parts[-1])
    return " ".join(_digits(part) if at % 2 else part.strip("-") for at, part in enumerate(parts))


def _digits(number: str) -> str:
    """A code such as 007 is read a figure at a time."""
    return " ".join(map(_cardinal, number)) if re.fullmatch(r"0\d+", number) else _cardinal(number)


def _numeral(word: str, before: str) -> str:
    from faker.providers.person.en_US import Provider

    number = _ROMAN.index(word) + 1
    return f"the {_ordinal(number)}" if before in Provider.first_names else _cardinal(number)


def _in_english(word: str, before: str, after: str) -> str:
    if re.search("[0-9]", word):
        return _figures(word, before, after)
    if word in _ROMAN and before.istitle() and (len(word) > 1 or before in _NUMBERED):
        return _numeral(word, before)
    if (money := _MONEY.fullmatch(before)) and word in _SCALE_WORDS:
        return f"{word} {_CURRENCIES[money[1]][0]}s"
    if before[-1:].isdigit() and _HALF_DAY.fullmatch(word):
        return f"{word[0].upper()}M"
    return _UNITS.get(word, word) if before[-1:].isdigit() else word


def as_spoken(words: Sequence[str], english: bool = True, pronunciations: Mapping[str, str] = {}) -> list[str]:
    """What is said for each of these words, so that a caption can follow the voice."""
    parts = [found.groups() for found in map(_WORD.fullmatch, words) if found]
    spoken = []
    for at, (opening, word, closing) in enumerate(parts):
        # Punctuation ends a word's hold on the next.
        before = parts[at - 1][1] if at and not parts[at - 1][2] else ""
        after = parts[at + 1][1] if at + 1 < len(parts) and not closing else ""
        if word.lower().endswith(("a.m", "p.m")) and at + 1 < len(parts):
            closing = closing.removeprefix(".")
        name, *possessive = re.split(r"(?=['’]s$)", word)
        if name in pronunciations:
            word = "".join([pronunciations[name], *possessive])
        elif english:
            word = _in_english(word, before, after)
        spoken.append(opening + " ".join(word.split()) + closing)
    return spoken
