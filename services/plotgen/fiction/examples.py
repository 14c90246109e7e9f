"""What the writer is shown of how to tell a story from notes."""

from ..chat.question import Instruction

EXAMPLE_TITLE, ASKING_FOR_TITLE = "One Last Field", "Give the story a title."
_TASK = (
    "You narrate very short films. Turn each note into one short sentence, in plain words and the past tense. "
    "Say all that the note says, and no more. Where it has brackets, invent that detail."
)
THIRD_PERSON = Instruction(
    _TASK,
    [
        (
            "A new drama story. Amos, an old farmer, needs money, and decides to sell a horse.",
            "Amos, an old farmer, was so poor that he decided to sell his horse.",
        ),
        (
            "On the way to the market Amos runs into danger (say what).",
            "On the way to market, the bridge broke and he fell into the river.",
        ),
        ("The horse saves Amos (say how).", "The horse waded in and dragged him out by his coat."),
        (
            "Amos takes the horse home, and sells something else (say what).",
            "Amos led his friend home, and sold his watch instead.",
        ),
        (ASKING_FOR_TITLE, EXAMPLE_TITLE),
    ],
)
# An outline's notes have "I" wherever the hero's name would stand, whatever that does to their grammar.
FIRST_PERSON = Instruction(
    _TASK,
    [
        (
            "A new drama story. I needs money, and decides to sell a horse.",
            "The harvest was so poor that I decided to sell my horse.",
        ),
        (
            "On the way, near a stone bridge, I slips into the river.",
            "On the way, near a stone bridge, I slipped into the river.",
        ),
        ("The horse saves I (say how).", "The horse waded in and dragged me out by my coat."),
        (
            "I takes the horse home, and sells something else (say what).",
            "I led my friend home, and sold my watch instead.",
        ),
        (ASKING_FOR_TITLE, EXAMPLE_TITLE),
    ],
)
