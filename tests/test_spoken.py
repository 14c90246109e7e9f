"""How words are said, and the marks in a script that bear on it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.orchestrator.script.reading import read_script

from plotreel.models.voice import speak
from plotreel.text.spoken import as_spoken
from plotreel.timeline.titles import credit_cards, section_title
from plotreel.v1.render_pb2 import NarrateRequest
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (
            "$5, $1,250 or $2.5 million",
            "five dollars, one thousand two hundred fifty dollars or two point five million dollars",
        ),
        ("in 1984 and the 1960s", "in nineteen eighty-four and the nineteen sixties"),
        ("at 6:35 p.m. 1 in 4", "at six thirty-five PM one in four"),
        ("By 1950 farmers had $5-10 million", "By nineteen fifty farmers had five to ten million dollars"),
        ("Pad 39B", "Pad thirty-nine B"),
        ("World War II, when I met Henry VIII", "World War two, when I met Henry the eighth"),
        ("54% of 1500 soldiers", "fifty-four percent of one thousand five hundred soldiers"),
    ],
)
def test_figures_are_read_as_a_person_would(written, said):
    assert " ".join(as_spoken(written.split())) == said


@given(st.lists(st.text("0159$,.:-%sapmIV()", min_size=1, max_size=40) | st.text(min_size=1)))
def test_any_word_has_one_spoken_form(words):
    assert len(as_spoken(words)) == len(words)


@pytest.mark.parametrize(
    "script", ["PRONOUNCE: Koch = Cook\n\nKoch flew.", "Koch [pron. COOK] flew.", 'Koch (pronounced "cook") flew.']
)
def test_a_script_says_how_to_say_a_name(script):
    read = read_script(script)
    assert read.pronunciations == {"Koch": "cook"} and [line.text for line in read.lines] == ["Koch flew."]


def test_the_narrator_says_it_so_and_the_caption_keeps_its_spelling(client):
    plain, told = (
        client.stubs.render.Narrate(NarrateRequest(texts=["Koch flew."], pronunciations=how)).lines[0]
        for how in ({}, {"Koch": "an astronaut called cook"})
    )
    assert [word.text for word in told.words] == ["Koch", "flew."] and told.seconds > plain.seconds + 0.5


@pytest.mark.parametrize(
    "quoted",
    [
        "> We wait.\n>\n> — Mary Hale",
        "> We\n> wait.\n> - Mary Hale",
        '> "We wait." -- Mary Hale',
        "SOT MARY HALE: We wait.",
        "SOT (Mary Hale): “We wait.”",
        'SOT: Mary Hale: "We wait."',
        'SOT:\n"We wait." (Mary Hale)',
        '[SOT Mary Hale: "We wait."]',
    ],
)
def test_every_way_of_writing_a_sound_bite(quoted):
    lines = read_script(f"It rains.\n\n{quoted}\n\nIt stops.").lines
    assert [(line.text, line.quote, line.speaker) for line in lines] == [
        ("It rains.", False, ""),
        ("We wait.", True, "Mary Hale"),
        ("It stops.", False, ""),
    ]


def test_credits_and_section_titles_leave_out_what_is_not_for_viewers():
    clips = [
        Clip(path="/a", title="Dawn", credit="Ada Lind"),
        Clip(path="/b", title="DSC_0042.JPG"),
        Clip(path="/c", title="Nets"),
    ]
    [card] = credit_cards(Timeline(scenes=[Scene(clip=clip) for clip in clips], settings=RenderSettings(titles=True)))
    assert [text for text, *_ in card.blocks[1:]] == ["Ada Lind", "Nets", "and 1 untitled clip"]
    assert list(map(section_title, ["Scene 2", "INTRO (0:00-0:10)", "The way home"])) == ["", "", "The way home"]


def test_emoji_are_not_read_out():
    plain, _, _ = speak("We made it".split(), "en_US-john-medium")
    festive, _, times = speak("We made it 🎉🇫🇷 ❤️".split(), "en_US-john-medium")
    assert len(festive) == len(plain) and len(times) == 5
