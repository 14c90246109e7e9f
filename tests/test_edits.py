"""Edits, and what becomes of them when the film is made again."""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import cli, colour, frames, near, scene, srt, timeline
from hypothesis import given, settings
from hypothesis import strategies as st

from plotreel import PlotreelError, load_timeline, save_timeline
from plotreel.timeline.clips import clips_of, every_clip, overlap, played_clips, seconds_of
from plotreel.v1.edits_pb2 import ApplyEditsRequest, Edit, Swap, Trim
from plotreel.v1.orchestrator_pb2 import MakeRequest, SubmitJobRequest
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene

SAID = {
    "boats": "The fishing boats leave the harbour.",
    "bread": "We knead the dough and bake the bread.",
    "snow": "Snow falls on the hills.",
    "train": "The night train crosses the bridge.",
    "bees": "Bees gather around the hive.",
    "choir": "The choir sings in the church.",
}
BOATS, BREAD, SNOW, TRAIN, BEES, CHOIR = SAID.values()
SCRIPT = [BOATS, BREAD, SNOW, TRAIN, BEES]
LOOK = RenderSettings(width=160, height=90, titles=False)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Two takes of each line."""
    folder = tmp_path_factory.mktemp("takes")
    for number, name in enumerate(f"{name}{take}" for name in SAID for take in (1, 2)):
        colour(folder / f"{name}.mp4", f"0x{20 * number:02x}80{250 - 20 * number:02x}", seconds=10)
        srt(folder / f"{name}.srt", SAID[name[:-1]], seconds=10)
    return folder


@pytest.fixture
def make(client, library, footage, tmp_path):
    """Plans film.json, and keeps what it was told in `make.notices`."""
    client.index(footage, library, pictures=False)

    def make(lines=SCRIPT, **options):
        make.notices.clear()
        options = {"library": library, "settings": LOOK, "plan_only": True} | options
        return client.make(tmp_path / "film.json", script="\n".join(lines), **options).timeline

    make.notices, make.file, before = [], tmp_path / "film.json", client.on_progress
    client.on_progress = lambda progress: progress.notice and make.notices.append(progress.notice)
    yield make
    client.on_progress = before


def shots(scene):
    return [(Path(clip.path).stem, clip.start_seconds, clip.end_seconds) for clip in clips_of(scene)]


def by_line(film):
    return {scene.text: shots(scene) for scene in film.scenes}


def encoded():
    return set((Path(os.environ["PLOTREEL_HOME"]) / "renders").glob("*.mp4"))


@pytest.mark.parametrize("interface", ["command line", "client", "gRPC"])
def test_edits_stand_through_a_changed_script_and_only_changed_scenes_are_encoded(
    client, library, footage, tmp_path, interface
):
    footage = shutil.copytree(footage, tmp_path / "footage")
    client.index(footage, library, pictures=False)
    film, file, script = tmp_path / "film.mp4", tmp_path / "film.json", tmp_path / "script.txt"

    def made(lines, earlier=None):
        script.write_text("\n".join(lines))
        if interface == "command line":
            done = cli("make", "--script", script, "--library", library, "--size", "160x90", "--no-titles", "-o", film)
            assert earlier is None or "Kept your edits (the shots of scenes 1, 3, 4)" in done.stderr
            return load_timeline(file)
        if interface == "client":
            return client.make(film, script=script.read_text(), library=library, settings=LOOK).timeline
        request = MakeRequest(script=script.read_text(), library=library, settings=LOOK, earlier=earlier)
        return client.wait(client.stubs.orchestrator.SubmitJob(SubmitJobRequest(make=request)).job.id).timeline

    first = made(SCRIPT)
    if interface == "command line":
        for edit in (["swap", 1], ["swap", 2], ["trim", 3, "--start", "0:01", "--end", 5]):
            assert cli("edit", file, *edit).returncode == 0
        edited = load_timeline(file)
    elif interface == "client":
        save_timeline(edited := client.trim(client.swap(client.swap(file, 1), 2), 3, 1, 5), file)
    else:
        edits = [
            Edit(scene=1, swap=Swap()),
            Edit(scene=2, swap=Swap()),
            Edit(scene=3, trim=Trim(start_seconds=1, end_seconds=5)),
        ]
        edited = client.stubs.edit.ApplyEdits(ApplyEditsRequest(timeline=first, edits=edits)).timeline
    assert [shots(a) != shots(b) for a, b in zip(first.scenes, edited.scenes, strict=True)] == [True] * 3 + [False] * 2
    client.render(edited, tmp_path / "edited.mp4")

    before, reworded = encoded(), "The last night train crosses the bridge."
    second = made(lines := [BOATS, BEES, BREAD, SNOW, CHOIR, reworded], edited)
    assert [scene.text for scene in second.scenes] == lines
    assert [by_line(second)[line] for line in (BOATS, BREAD, SNOW, BEES)] == [by_line(edited)[line] for line in (BOATS, BREAD, SNOW, BEES)]  # fmt: skip
    assert second.scenes[5].clip.path == first.scenes[3].clip.path and len(encoded() - before) == 2


def test_edits_by_hand_last_until_a_fresh_start(make):
    first, document = make(), json.loads(make.file.read_text())
    scenes = document["scenes"]
    scenes[0]["clip"]["end_seconds"] += 1
    scenes[1]["text"] = "We knead the dough and bake our bread."
    document["scenes"] = [scenes[4], scenes[0], {"text": "Later."}, scenes[1], scenes[3]]
    document["title"], document["settings"]["captions"] = "Mine", "off"
    make.file.write_text(json.dumps(document))
    for _ in range(2):
        film = make()
        assert [scene.text for scene in film.scenes] == [BEES, BOATS, "Later.", scenes[1]["text"], TRAIN]
        assert (film.title, film.settings.captions, film.scenes[1].clip.end_seconds) == ("Mine", "off", scenes[0]["clip"]["end_seconds"])  # fmt: skip
        assert not clips_of(film.scenes[2]) and "1 deleted; captions, title" in make.notices[0]
    assert make(fresh=True) == first and not make.notices


def test_a_trim_or_swap_by_hand_lasts_as_one_that_was_asked_for(client, make):
    film = make()
    discarded, film.scenes[0].clip.end_seconds = film.scenes[1].clip.path, 9
    film.scenes[1].clip.CopyFrom(film.scenes[4].alternatives[0])
    save_timeline(client.reword(film, 1, "The boats leave."), make.file)
    film = make([*SCRIPT, "They knead the dough and bake the bread.", "Knead the dough, then bake the bread."])
    assert film.scenes[0].clip.end_seconds == 9 and discarded not in [clip.path for clip in played_clips(film)]


def test_an_option_that_is_newly_given_beats_an_edited_setting(make):
    film = make()
    film.settings.captions = "off"
    save_timeline(film, make.file)
    assert make(settings=RenderSettings(captions="burn")).settings.captions == "burn"


def test_edits_follow_the_footage_into_another_library(client, library, footage, make):
    save_timeline(edited := client.swap(make(), 1), make.file)
    client.index(footage, other := f"{library}-new", pictures=False)
    client.remove_library(library)
    client.ban(banned := edited.scenes[1].clip.path, other)
    film = make(library=other)
    client.remove_library(other)
    assert shots(film.scenes[0]) == shots(edited.scenes[0]) and film.scenes[1].clip.path != banned


def test_a_ban_takes_only_its_own_shot_from_an_edited_scene(client, library, make):
    film = client.trim(make(), 1, 1, 2)
    film = client.add_scene(film, 2, "", film.scenes[2].alternatives[0])
    save_timeline(film, make.file)
    for banned in (film.scenes[0].extra_clips[0], film.scenes[1].clip):
        client.ban(banned.path, library)
    again = make()
    assert shots(again.scenes[0])[0] == shots(film.scenes[0])[0]
    assert again.scenes[1].weak and again.scenes[1].card_seconds and not clips_of(again.scenes[1])


def test_a_banned_folder_holds_for_later_files_and_an_edit_stays_in_its_films_folder(client, library, tmp_path):
    srt(tmp_path / "all/private/a.srt", SNOW)
    for path, line in (("mine/b", BOATS), ("mine/c", BREAD), ("theirs/d", CHOIR)):
        srt(tmp_path / f"all/{path}.srt", line)
        colour(tmp_path / f"all/{path}.mp4", seconds=5)
    client.index(tmp_path / "all", library, pictures=False)
    client.ban(tmp_path / "all/private", library)
    srt(tmp_path / "all/private/later.srt", SNOW)
    client.index(tmp_path / "all", library)
    assert not [clip for clip in client.search(SNOW, library).results if "private" in clip.path]
    client.unban(tmp_path / "all/private", library)
    assert client.search(SNOW, library).results[0].text == SNOW
    film = client.make(None, script=BOATS, footage=tmp_path / "all/mine", library=library, plan_only=True).timeline
    assert Path(client.add_scene(film, 2, CHOIR).scenes[1].clip.path).stem == "c"


def test_the_script_wins_a_clash_and_a_corrected_line_is_scored_again(client, make):
    first = make()
    save_timeline(client.reword(first, 3, "Snow falls on the mountains."), make.file)
    film = make([BOATS, BREAD, "Snow falls on the roofs.", "The night nurse crosses the ward.", BEES])
    assert (
        film.scenes[2].text == "Snow falls on the roofs." and "Scene 3: the script's words replace" in make.notices[1]
    )
    assert film.scenes[3].clip.path == first.scenes[3].clip.path
    assert film.scenes[3].clip.score < first.scenes[3].clip.score - 0.1


def test_another_script_or_other_footage_starts_afresh_with_a_backup(client, make, tmp_path):
    save_timeline(client.delete_scene(make(), 1), make.file)
    assert len(make([BOATS, CHOIR, "Singers fill the chapel.", "A hymn is sung."]).scenes) == 4
    assert "starts afresh" in make.notices[0] and len(load_timeline(tmp_path / "film.json.2.bak").scenes) == 4
    save_timeline(client.delete_scene(make(fresh=True), 1), make.file)
    srt(tmp_path / "other/a.srt", *SCRIPT)
    assert len(make(footage=tmp_path / "other").scenes) == 5 and "other footage" in make.notices[0]


def test_a_timeline_with_a_slip_of_the_pen_is_not_thrown_away(make):
    make()
    make.file.write_text(broken := make.file.read_text().replace('"text":', '"text"', 1))
    with pytest.raises(PlotreelError, match="--fresh"):
        make()
    assert make.file.read_text() == broken


def test_a_ban_beats_a_lock_and_can_be_lifted(client, library, make):
    locked = client.lock(make(), 1)
    save_timeline(locked, make.file)
    banned = locked.scenes[0].clip.path
    assert cli("library", "ban", banned, "--library", library).returncode == 0
    assert banned not in [clip.path for clip in (*every_clip(make()), *every_clip(client.edit(locked)))]
    assert any("is banned" in notice for notice in make.notices)
    with pytest.raises(PlotreelError, match="is banned"):
        client.swap(make.file, 2, locked.scenes[0].clip)
    assert banned not in [clip.path for clip in client.search(BOATS, library).results]
    client.unban(banned, library)
    assert banned in [clip.path for clip in client.search(BOATS, library).results]


def test_a_banned_span_is_neither_found_nor_grown_into(client, library, sample):
    client.index(sample, library, transcribe=False)
    client.ban(sample / "cat.mp4", library, 0, 6.5)
    client.unban(sample / "cat.mp4", library, 6, 9)
    assert [(span.start_seconds, span.end_seconds) for span in client.library(library).bans] == [(0, 6)]
    line = "A tabby cat with green eyes looks at the camera for a long, long time, and does not blink at all."
    film = client.make(None, script=line, library=library, settings=LOOK, plan_only=True).timeline
    assert [start >= 6 for name, start, _ in shots(film.scenes[0]) if name == "cat"] == [True]


def test_a_removed_source_comes_back_neither_through_a_lock_nor_from_alternatives(client, library, make):
    film = client.lock(make(), 1)
    save_timeline(film, make.file)
    removed = [film.scenes[0].clip.path, film.scenes[1].alternatives[0].path]
    for path in removed:
        client.remove_library(library, path)
    assert client.swap(film, 2).scenes[1].clip.path not in removed
    assert not set(removed) & {clip.path for clip in every_clip(make())}


def test_a_shot_that_was_swapped_out_is_never_filler(client, make):
    first = make()
    film = client.trim(client.swap(first, 1), 1, 2, 3)
    assert shots(film.scenes[0])[0][1:] == (2, 3) and film.scenes[0].extra_clips and film.scenes[0].weak
    save_timeline(film, make.file)
    film = make([*SCRIPT, "Fishing boats are leaving port."])
    assert not any(overlap(clip, first.scenes[0].clip) for clip in played_clips(film))


def test_kept_scenes_add_no_lines_to_a_new_script(client, make):
    old = client.swap(make(), 1).scenes
    film = make([CHOIR, BOATS], keep=old[:2], fresh=True)
    assert [scene.text for scene in film.scenes] == [CHOIR, BOATS] and shots(film.scenes[1]) == shots(old[0])


def test_a_card_in_mid_line_is_flagged(client, tmp_path):
    plan = timeline(
        scene(colour(tmp_path / "a.mp4", seconds=1), text="This line is far longer than its clip."), audio="narration"
    )
    [short] = client.edit(plan).scenes
    assert short.card_seconds and short.weak


def test_a_held_shot_runs_on_and_follows_a_swap(client, make, tmp_path):
    first = make()
    film = client.hold(first, 2)
    for _ in range(2):
        (name, _, end), (held, start, _) = shots(film.scenes[0])[0], shots(film.scenes[1])[0]
        assert (name, end) == (held, start) and list(map(seconds_of, film.scenes)) == pytest.approx(list(map(seconds_of, first.scenes)))  # fmt: skip
        film = client.swap(film, 1)
    client.render(film, tmp_path / "held.mp4")
    pictures = frames(tmp_path / "held.mp4")[:, :40]
    assert near(pictures[round(25 * film.scenes[2].film_seconds) - 1], pictures[0].reshape(-1, 3).mean(0), 3)
    assert client.hold(film, 2, False).scenes[1].clip.path == first.scenes[1].clip.path


def test_each_command(make):
    first = make()
    steps = ["slip", 1, "-0.4"], ["lock", 1], ["add", 2, CHOIR], ["move", 6, 3], ["delete", 4], ["reword", 5, "A train."], ["hold", 4]  # fmt: skip
    for step in steps:
        assert not (done := cli("edit", make.file, *step)).returncode, done.stderr
    film = load_timeline(make.file)
    assert [scene.text for scene in film.scenes] == [BOATS, CHOIR, BEES, SNOW, "A train."]
    assert film.scenes[0].locked and film.scenes[0].clip.start_seconds == pytest.approx(first.scenes[0].clip.start_seconds - 0.4)  # fmt: skip
    assert "choir" in film.scenes[1].clip.path and "bees" in film.scenes[3].clip.path
    assert by_line(make()) == by_line(film)
    assert "lasts 10.00 s" in cli("edit", make.file, "trim", 1, "--end", 99).stderr


numbers = st.integers(1, 4)
any_edit = st.one_of(
    st.builds(Edit, scene=numbers, swap=st.just(Swap())),
    st.builds(Edit, scene=numbers, trim=st.builds(Trim, start_seconds=st.floats(0, 9), end_seconds=st.floats(0, 11))),
    st.builds(Edit, scene=numbers, slip_seconds=st.floats(-5, 5)),
    st.builds(Edit, scene=numbers, hold=st.booleans()),
    st.builds(Edit, scene=numbers, lock=st.booleans()),
    st.builds(Edit, scene=numbers, reword=st.sampled_from(SCRIPT)),
    st.builds(Edit, scene=numbers, move_to=numbers),
    st.builds(Edit, scene=numbers, delete=st.just(True)),
)


@settings(max_examples=60)
@given(st.lists(any_edit, min_size=1, max_size=4))
def test_any_edits_give_an_exact_timeline_or_a_clear_refusal(client, footage, edits):
    files = sorted(footage.glob("*.mp4"))
    spares = ([Clip(path=str(file), start_seconds=2, end_seconds=6, score=0.9)] for file in files[4:])
    scenes = [Scene(text=SCRIPT[n], clip=Clip(path=str(files[n]), start_seconds=3, end_seconds=6), alternatives=next(spares)) for n in range(4)]  # fmt: skip
    try:
        film = client.edit(timeline(*scenes, audio="narration", fps="30000/1001"), *edits)
    except PlotreelError as error:
        assert error.code == "INVALID_ARGUMENT", error
        return
    assert client.edit(film) == film
    starts = [scene.film_seconds for scene in film.scenes]
    assert starts[1:] == pytest.approx([scene.film_seconds + seconds_of(scene) for scene in film.scenes[:-1]], abs=1e-4)
    for before, after in zip(film.scenes, film.scenes[1:], strict=False):
        assert not after.hold or (after.clip.path, after.clip.start_seconds) == (clips_of(before)[-1].path, clips_of(before)[-1].end_seconds)  # fmt: skip
