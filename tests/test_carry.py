"""The merge of a changed script with the user's edits, on timelines that need no footage."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.orchestrator.edits import carry
from plotreel.services.orchestrator.edits.lines import merge_words, pair_lines
from plotreel.services.orchestrator.edits.origin import link_to_origin, record_pictures
from plotreel.services.orchestrator.script.lines import Line

from plotreel.v1.timeline_pb2 import Clip, Origin, Scene, Timeline

LINES = [
    "The boats leave the harbour at dawn.",
    "Gulls follow them out.",
    "Nets are thrown over the side.",
    "By noon the hold is full.",
    "A storm builds in the west.",
    "They run for home.",
    "Lamps are lit along the quay.",
]


def afresh(lines):
    return carry.afresh(list(map(Line, lines)))


def merge(film, lines):
    return carry.merge(film, list(map(Line, lines)))


def made(merged):
    """As if plotreel had now chosen a shot for each new scene."""
    for carried in merged.scenes:
        if carried.is_new:
            carried.scene.clip.CopyFrom(Clip(path=f"/{carried.scene.id}", end_seconds=3))
    film = Timeline(scenes=[carried.scene for carried in merged.scenes], origin=Origin(scenes=merged.chosen))
    record_pictures(film.origin, [carried.scene for carried in merged.scenes if not carried.has_users_pictures])
    return film


def again(film, lines):
    link_to_origin(film)
    return made(merge(film, lines))


def texts(film):
    return [scene.text for scene in film.scenes]


edits = st.lists(
    st.tuples(st.sampled_from(["swap", "reword", "add", "move", "delete"]), st.integers(0, 99), st.integers(0, 99)),
    max_size=5,
)


def edited(steps):
    film = made(afresh(LINES))
    for number, (kind, first, second) in enumerate(steps):
        at, to = first % len(film.scenes), second % len(film.scenes)
        if kind == "swap":
            film.scenes[at].clip.path = f"/mine{number}"
        elif kind == "reword":
            film.scenes[at].text += f" Indeed {number}."
        elif kind == "add":
            film.scenes.insert(at, Scene(text=f"Mine {number}", clip=Clip(path=f"/added{number}", end_seconds=1)))
        elif kind == "move":
            film.scenes.insert(to, film.scenes.pop(at))
        else:
            del film.scenes[at]
    return film


def cut_of(film):
    return [(scene.text, scene.clip.path) for scene in film.scenes]


@given(edits)
def test_the_same_script_leaves_any_edits_as_they_are_however_often(steps):
    film = edited(steps)
    expected = cut_of(film)
    assert cut_of(again(again(film, LINES), LINES)) == expected


@given(edits, st.integers(0, len(LINES)))
def test_a_new_line_is_all_that_changes(steps, at):
    film, new = edited(steps), "Someone counts the crates twice."
    expected = cut_of(film)
    film = again(film, [*LINES[:at], new, *LINES[at:]])
    assert [pair for pair in cut_of(film) if pair[0] != new] == expected and texts(film).count(new) == 1


@given(st.permutations(LINES))
def test_lines_that_move_take_their_shots_along(lines):
    film = made(afresh(LINES))
    shots = dict(cut_of(film))
    assert cut_of(again(film, lines)) == [(line, shots[line]) for line in lines]


@pytest.mark.parametrize(
    ("mine", "script", "merged", "clashed"),
    [
        ("The old boats leave at dawn.", "The boats leave at noon.", "The old boats leave at noon.", False),
        ("The boats leave at six.", "The boats leave at noon.", "The boats leave at noon.", True),
        ("Our boats leave at six.", "The boats leave at noon.", "Our boats leave at noon.", True),
        ("The boats sail at dawn.", "The boats sail at dawn.", "The boats sail at dawn.", False),
    ],
)
def test_the_script_wins_only_the_words_that_both_changed(mine, script, merged, clashed):
    assert merge_words("The boats leave at dawn.", mine, script) == (merged, clashed)


def test_a_refrain_keeps_its_places_and_an_unrelated_line_is_new():
    old = ["We wait.", "Rain falls on the roof.", "We wait.", "The bus comes."]
    new = ["We wait.", "Rain falls on the tin roof.", "We wait.", "A dog barks twice."]
    assert pair_lines([[line] for line in old], new) == {0: 0, 1: 1, 2: 2}


def test_another_script_is_another_film():
    assert merge(made(afresh(LINES)), [LINES[0], "Snow lies on the pass.", "No one comes.", "Spring is late."]) is None


def test_a_scene_that_was_added_and_then_put_in_the_script_is_not_doubled():
    film = made(afresh(LINES))
    film.scenes.insert(1, Scene(text="A bell rings.", clip=Clip(path="/bell", end_seconds=1)))
    film = again(film, lines := [LINES[0], "A bell rings.", *LINES[1:]])
    assert texts(film) == lines and film.scenes[1].clip.path == "/bell"


def test_a_timeline_with_no_record_keeps_every_scene_that_has_its_line():
    film = Timeline(
        scenes=[Scene(script_text=line, text=line, clip=Clip(path=f"/{n}")) for n, line in enumerate(LINES)]
    )
    link_to_origin(film)
    merged = merge(film, LINES[1:])
    assert [(c.scene.clip.path, c.has_users_pictures) for c in merged.scenes] == [(f"/{n}", True) for n in range(1, 7)]


def test_a_deleted_scene_does_not_swallow_a_new_line_like_it():
    film = made(afresh(LINES))
    del film.scenes[1]
    merged = merge(film, lines := [LINES[0], "Terns follow them out.", *LINES[2:]])
    assert texts(made(merged)) == lines and "you deleted" in merged.scenes[1].clashes[0]


def test_a_new_line_does_not_take_over_an_added_scene_like_it():
    film = made(afresh(LINES))
    film.scenes.insert(1, Scene(text="Anna waves from the pier.", clip=Clip(path="/anna", end_seconds=1)))
    film = again(film, [*LINES, "Tom waves from the pier."])
    assert texts(film)[1] == "Anna waves from the pier." and film.scenes[-1].clip.path != "/anna"


def test_one_shared_line_does_not_make_the_same_film():
    assert merge(made(afresh(["A cat sleeps.", "The end."])), [*LINES[:4], "The end."]) is None
    assert merge(made(afresh(LINES[:2])), LINES)


def test_a_changed_direction_is_cut_again_and_a_super_typed_into_the_timeline_stays():
    script = [Line(LINES[0], "the quay"), Line(LINES[1], "gulls"), Line(LINES[2], "nets")]
    film = made(carry.afresh(script))
    film.scenes[1].super_text, film.scenes[2].locked = "Oban", True
    script[0].direction, script[2].direction = "the lighthouse", "ropes"
    first, second, third = carry.merge(film, script).scenes
    assert (first.is_new, second.is_new, third.is_new) == (True, False, False)
    assert (first.scene.direction, second.scene.super_text) == ("the lighthouse", "Oban") and third.clashes
