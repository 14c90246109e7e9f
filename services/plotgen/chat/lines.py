"""Asking for a sentence, or for labelled words, and reading the answer."""

import re

from plotreel.text.sentences import is_ended, plain

# Far more than is wanted. A line that is cut off at a length has a garbled end.
LONGEST_CHARACTERS = 400
TOKENS_A_LINE = 80
_ABBREVIATIONS = '("Mr." | "Mrs." | "Dr." | "St." | "p.m." | "a.m." | [A-Z] "." | [0-9] "." [0-9])'
# Stops may stand only in speech, in abbreviations, and at the end.
_RULES = f"""
sentence ::= ([A-Z] | {_ABBREVIATIONS}) rest
rest ::= part{{1,{LONGEST_CHARACTERS}}} end
part ::= [^\\n.!?"“”*#()\\[\\]<>] | {_ABBREVIATIONS} | speech [,.!?]? ["”] " " [a-z]
speech ::= ["“] [^\\n"“”]{{1,120}}
end ::= [.!?] | speech [.!?] ["”]
words ::= [A-Z] [^\\n.:"*#]{{2,60}}
"""


def literal(text: str) -> str:
    """In a grammar, where a user's words must stay words."""
    return '"' + "".join(f"\\U{ord(character):08x}" for character in text) + '"'


def grammar_of(root: str) -> str:
    """`root` may use the rules `sentence`, `rest` (of a sentence) and `words`."""
    return f"root ::= {root}{_RULES}"


def sentence_in(answer: str) -> str:
    """Its first line. Empty unless that is whole."""
    sentence = plain(answer.replace("*", "").strip().partition("\n")[0])
    return sentence if is_ended(sentence) and len(sentence) < 2 * LONGEST_CHARACTERS else ""


def phrase_in(answer: str) -> str:
    return answer.strip(" .\n").lower()


def labelled(answer: str, label: str) -> str:
    found = re.search(rf"(?im)^\W*{label}\W*?:(.*)$", answer)
    return plain(found[1]).strip('*"“”. ')[:80] if found else ""
