"""From footage to a cast, an outline and a story, and the loop that brings the story and its shots together."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.plotgen.fiction.cast import Cast, Part
from plotreel.services.plotgen.fiction.outlines import episodes_of, outlines_for
from plotreel.services.plotgen.fiction.revising import set_in
from plotreel.services.retrieval.material.descriptions import phrase_of
from test_writer import answering, streamed

from plotreel.media.sample.picture_book import PAGES, draw_picture_book
from plotreel.text.words import share_held
from plotreel.v1.orchestrator_pb2 import Matching
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.retrieval_pb2 import DescribeRequest
from plotreel.v1.timeline_pb2 import RenderSettings, Span

PEOPLE = [Part.of(text) for text in ("Mara, a thief", "a fox", "Old Ben", "a nun named Ada", "two {twins}")]
SILENT = {"settings": RenderSettings(audio="original"), "plan_only": True}


@pytest.fixture(scope="module")
def book(client, tmp_path_factory):
    draw_picture_book(folder := tmp_path_factory.mktemp("book"))
    client.index(folder, "book")
    yield folder
    client.remove_library("book")


def shown_in(scene):
    return PAGES[int(Path(scene.clip.path).stem[-2:]) - 1].description


@given(
    st.integers(1, 40),
    st.lists(st.text("ab{}\\ ", min_size=1).map("the {} burns".format), max_size=12),
    st.integers(0, len(PEOPLE)),
    st.sampled_from(["crime", "Romantic comedy", "science fiction", "noir"]),
    st.integers(0, 50),
)
def test_an_outline_has_a_note_a_sentence_and_all_that_was_asked_for(sentences, events, people, genre, seed):
    props = {"place": "the mine", "far": "the hills", "thing": "a key", "doing": "digging"}
    cast = Cast(
        *PEOPLE[:2], PEOPLE[:people], {name: Part.of(prop) for name, prop in props.items()}, [Part.of("a lake")]
    )
    outlines = outlines_for(genre, bool(seed % 2), [], random.Random(seed))
    notes = [n for part in episodes_of(sentences, events, cast, outlines) for n in part]
    assert len(notes) == sentences
    assert "; ".join(note.event for note in notes if note.event) == "; ".join(events)
    assert sorted(part.first for note in notes for part in note.characters) == sorted(p.first for p in cast.asked_for)
    assert not any("{hero}" in note.text or "{other}" in note.text for note in notes)


def test_a_story_happens_at_night_only_if_its_footage_does():
    def speaks_of_night(*material):
        outlines = [o for kind in (True, False) for o in outlines_for("horror", kind, material, random.Random(0))]
        return any(" night" in note for notes in outlines for note in notes)

    assert speaks_of_night("a street at night", "an owl under the moon")
    assert not speaks_of_night("a street at night", "a beach", "a dog on a lawn")


def test_the_users_characters_and_events_are_in_the_story_whatever_the_writer_says(client):
    asked = {"characters": ["Mara, a retired thief", "Old Ben", "a nun named Ada"], "events": ["the mine floods"]}
    story = client.plot("gothic western", sentences=5, seed=1, **asked)[0].sentences
    assert len(story) == 5 and all(name in " ".join(story) for name in ("Mara", "Ben", "Ada"))
    assert max(share_held("the mine floods", line) for line in story) == 1


def test_a_long_story_is_finished_and_opening_sentences_stand(client):
    [plot] = client.plot("thriller", sentences=17, seed=400, start="It was late. Nobody came.")
    assert len(plot.sentences) == 17 and plot.sentences[:2] == ["It was late.", "Nobody came."]


def test_footage_is_gathered_by_seed_and_told_of_in_the_users_words(client, book):
    first, again, *others = (
        client.stubs.retrieval.Describe(DescribeRequest(library="book", genre="comedy", seed=seed))
        for seed in (1, 1, 2, 3, 4)
    )
    assert first == again and any(other.shots[0] != first.shots[0] for other in others)
    assert len(first.material) >= 4 and set(first.material) <= {page.description.lower()[:-1] for page in PAGES}


def test_a_description_that_is_not_of_its_picture_is_not_used(client, library, book, tmp_path):
    (tmp_path / "a.png").write_bytes((book / "page01.png").read_bytes())
    (tmp_path / "a.csv").write_text("file,description\na.png,A tractor in a city street.")
    client.index(tmp_path, library, metadata=tmp_path / "a.csv")
    spans = [Span(path=str(tmp_path / "a.png")), Span(path=str(tmp_path / "gone.png"))]
    seen, unknown = client.stubs.retrieval.Describe(DescribeRequest(library=library, spans=spans)).material
    assert "fox" in seen and "tractor" not in seen and not unknown


@pytest.mark.parametrize(
    ("described", "phrase"),
    [
        ("In this image, we can see a black man holding a bag.", "a man holding a bag"),
        ("A photo of Obama waving to a crowd", ""),
        ("An anti-Trump protest in a square", ""),
        ("A woman named Angela Merkel waves.", ""),
        ("A dog runs on a beach, with a blurry background.", "a dog runs on a beach"),
        ("A white object on a table.", ""),
    ],
)
def test_a_phrase_names_no_one_and_is_not_vague(described, phrase):
    assert phrase_of(described) == phrase


@pytest.mark.parametrize(
    ("line", "revised"),
    [
        ("That night, a voice called.", "That night, by the lake, a voice called."),
        ("So I kept silent.", "So, by the lake, I kept silent."),
        ("The crowd laughed.", "By the lake, the crowd laughed."),
        ("Mara waited.", "By the lake, Mara waited."),
        ("Shaking with fear, Mara waited.", ""),
    ],
)
def test_a_line_is_set_in_a_place(line, revised):
    assert set_in(line, "by the lake") == revised


def test_the_loop_rewrites_a_line_or_changes_its_shot_and_the_story_survives(client, book):
    """The story is given, and so is the place, since the tests' model is too small to name one."""
    story = ["The tax was due.", "Nobody could pay.", "We sold the piano.", "The clerk laughed.", "I signed my name."]
    with answering(streamed("in the mountains")) as (url, _):
        brief = Brief(
            genre="drama", start=" ".join(story), sentences=len(story), seed=1, writer=url, material=["a piano"]
        )
        on, off = (
            client.make(None, genre=brief, library="book", matching=Matching(iterations=n), **SILENT).timeline.scenes
            for n in (0, 1)
        )
    assert [scene.text for scene in off] == [scene.script_text for scene in on] == story
    [rewritten] = [scene for scene in on if scene.text != scene.script_text]
    assert rewritten.text.lower() == f"in the mountains, {rewritten.script_text.lower()}"
    assert "mountains" in shown_in(rewritten)
    assert rewritten.stop_reason == "agreed"
    turned_down = {step.clip.path for scene in on for step in scene.iterations if "no part" in step.rejection}
    assert turned_down and turned_down.isdisjoint(scene.clip.path for scene in on)


def test_a_character_is_not_seen_before_the_story_brings_them_in(client, book):
    story = "Juno, a fox, looked at a map in the mountains. She sat by a campfire at night. Then she met a bear."
    with answering(streamed("nowhere")) as (url, _):
        brief = Brief(genre="drama", start=story, sentences=3, seed=1, writer=url, characters=["Juno", "a bear"])
        on, off = (
            client.make(None, genre=brief, library="book", matching=Matching(iterations=n), **SILENT).timeline.scenes
            for n in (0, 1)
        )
    assert ["bear" in shown_in(scene) for scene in off] == [True] * 3
    assert ["bear" in shown_in(scene) for scene in on] == [False, False, True]


@pytest.mark.parametrize(
    ("described", "later"),
    [
        ("Ólafur, a fisherman", "Ólafur"),
        ("李明", "李明"),
        ("Old Ben", "Old Ben"),
        ("a nun named Ada", "Ada"),
        ("Three bears", "the three bears"),
        ("An old man from Paris, France", "the old man from Paris"),
    ],
)
def test_what_a_character_is_called(described, later):
    assert Part.of(described).later == later
