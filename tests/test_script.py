import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.orchestrator.script.lines import Line
from plotreel.services.orchestrator.script.reading import read_script

from plotreel.errors import BadInput

LINES = ["Dr. Lee pays 3.5 dollars for 1,000 seeds.", "She plants them.", "It rains!"]


def spoken(text, language=""):
    return [line.text for line in read_script(text, language).lines]


@pytest.mark.parametrize(
    "text",
    [
        " ".join(LINES),
        "\r\n\r\n".join(LINES),
        "\ufeff# Seeds\n\n## Act one\n" + "".join(f"- {line}\n" for line in LINES),
        "".join(f"{n}) {line}\n" for n, line in enumerate(LINES, 3)),
        "".join(f"• {line}\n" for line in LINES),
        "".join(f"\t{line}\n---\n" for line in LINES),
        "---\ntitle: x\n---\nDr.\nLee pays **3.5** dollars\nfor 1,000 seeds. <!-- cut? --> She [plants](a.html) them.\n\n> It rains!",
    ],
)  # fmt: skip
def test_however_it_is_typed(text):
    assert spoken(text) == LINES


def test_a_shot_list_needs_no_full_stops():
    assert spoken("a dog on a beach\na red car\nNight falls") == [
        "a dog on a beach",
        "a red car",
        "Night falls",
    ]


def test_the_first_heading_is_the_title():
    script = read_script("Seeds\n=====\nIt rains.\n## Two\nIt stops.")
    assert (script.title, script.lines) == ("Seeds", [Line("It rains."), Line("It stops.", section="Two")])


def test_braces_backslashes_and_brackets_stay():
    line = r"Type {\b1} in C:\new\{x} or <b> & 2 * 3."
    assert spoken(line) == [line]


@pytest.mark.parametrize("text", ["", " \n", "# Only a title", "---\n***"])
def test_an_empty_script_says_so(text):
    with pytest.raises(BadInput, match="no sentences"):
        read_script(text)


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=8), st.sampled_from([" ", "  ", "\n", "\n\n", "\n- "]))
def test_no_sentence_is_lost_or_split(sentences, between):
    assert spoken(between.join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ('He shouts "Run!"\n---\nA dog runs.', ['He shouts "Run!"', "A dog runs."]),
        ("a dog\n---\na cat\n---\na car", ["a dog", "a cat", "a car"]),
        ("It is 2*3*4 *feet* long.", ["It is 2*3*4 feet long."]),
    ],
)
def test_what_only_looks_like_markdown_is_kept(text, sentences):
    assert spoken(text) == sentences


def test_task_marks_are_not_read_out():
    assert spoken("- [ ] It rains.\n- [x] It stops.") == ["It rains.", "It stops."]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"{\rtf1\ansi It rains.}", "rich text"),
        ("1\n00:00:01,000 --> 00:00:02,000\nIt rains.", "caption file"),
        ("| Left | Right |\n|---|---|\n| wide | It rains. |", "which column is spoken"),
    ],
)
def test_what_is_not_a_script_is_named(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_script(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1945. The war ends.", "1945. The war ends."),
        ("1944. They land.\n1945. The war ends.", "1944. They land. 1945. The war ends."),
        ("It begins.\n\n476. Rome falls.", "It begins. 476. Rome falls."),
        ("1. 1945. The war ends.\n2. Ships sail home.\n5. It rains.", "1945. The war ends. Ships sail home. It rains."),
        ("- 1945. The war ends.\n> 79. A town is buried.", "1945. The war ends. 79. A town is buried."),
        ("7. It rains.\n8. It stops.", "It rains. It stops."),
    ],
)
def test_only_a_lists_numbers_are_dropped(text, words):
    assert " ".join(spoken(text)) == words


@pytest.mark.parametrize(
    "sentences",
    [
        ['"Run!" she said.', 'He shouted, "Stop. Go home."', "Nobody moved."],
        ["“Who is there? Speak!” he called.", 'The pipe is 12" wide.', "It leaks."],
        ["La Dra. Ruiz llega hoy al hospital.", "Todos la esperan."],
        ["Am 3. Mai beginnt die Reise.", "Sie dauert bis 1999.", "Dann ist Schluss."],
        ["Elle rencontre M. Dupont dans la rue.", "Ils parlent de la pluie."],
        ["小狗在跑。", "天下雨了。"],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    assert spoken(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "language"),
    [("Sushi", "en"), ("Niccolò feeds a squirrel.", "en"), ("El perro corre por la playa.", "es"), ("[Wide shot of the harbour]\nDie Boote fahren am Morgen hinaus.", "de")],
)  # fmt: skip
def test_the_language_is_that_of_the_spoken_words(text, language):
    assert read_script(text).language == language
