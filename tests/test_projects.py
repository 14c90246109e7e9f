"""Changing a project on the server."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import ROOT, colour, scene, srt, timeline
from plotreel.services.studio.remedies import reworded

from plotreel import PlotreelError
from plotreel.timeline.clips import seconds_of
from plotreel.v1 import projects_pb2 as pb
from plotreel.v1.edits_pb2 import Edit
from plotreel.v1.render_pb2 import PlanPlaybackRequest
from plotreel.v1.retrieval_pb2 import RemoveLibraryRequest

SCRIPT = "# Things\nA cat is watching.\nA rocket stands ready.\nA horse stands still.\nThe coffee goes cold."


class Project:
    def __init__(self, client, **fields):
        fields = {"library": "sample", "settings": {"width": 320, "height": 180}} | fields
        self.client, self.calls = client, client.stubs.projects
        self.id = self.calls.SaveProject(pb.SaveProjectRequest(project=pb.Project(**fields))).id

    def change(self, **change):
        self.latest = self.calls.ChangeProject(pb.ChangeProjectRequest(id=self.id, **change)).project
        return self.latest

    def edit(self, number, **operation):
        return self.change(edit=Edit(scene=number, **operation)).timeline

    def retype(self, old, new):
        script = self.change().script
        self.change(script={"before": script, "after": script.replace(old, new)})

    def finish_planning(self):
        while self.latest.planning_job:
            self.client.wait(self.latest.planning_job)
            self.change()
        return self.latest.timeline

    def plan(self, **plan):
        self.change(plan=plan)
        return self.finish_planning()


def texts(film):
    return [scene.text for scene in film.scenes]


def test_edits_last_through_planning_even_if_they_are_made_while_it_runs(client, sample):
    project = Project(client, script=SCRIPT)
    project.plan()
    project.edit(4, move_to=1)
    project.edit(3, delete=True)
    project.change(title="My own")
    project.retype("is watching", "was watching")
    project.change(plan={})
    project.edit(1, lock=True)
    project.change(settings={"settings": {"captions": "words"}, "fields": {"paths": ["captions"]}})
    swapped = project.edit(3, swap={"search": "ancient coins"}).scenes[2].clip.path
    film = project.finish_planning()
    assert texts(film) == ["The coffee goes cold.", "A cat was watching.", "A horse stands still."]
    assert (film.title, film.settings.captions) == ("My own", "words")
    assert film.scenes[0].locked and film.scenes[2].clip.path == swapped
    assert texts(project.change(undo=project.latest.undo_revisions[-1]).timeline)[1] == "A cat is watching."


def test_a_swap_or_a_rewording_gives_a_fresh_length_and_fit(client, sample):
    project = Project(client, script="A cat is watching.")
    fit = project.plan().scenes[0].clip.score
    [horse] = client.search("a horse", "sample", limit=1).results
    swapped = project.edit(1, swap={"clip": horse}).scenes[0]
    assert swapped.clip.score < 0.5 < min(fit, horse.score) and swapped.weak
    reworded = project.edit(1, reword="A black horse stands quite still, and then it stands still some more.").scenes[0]
    assert reworded.clip.score > swapped.clip.score and seconds_of(reworded) > seconds_of(swapped) + 1

    padded = scene(sample / "cat.mp4", 0, 1, "A cat.")
    padded.extra_clips.add(path=str(sample / "rocket.mp4"), end_seconds=1)
    padded.card_seconds = 1
    [fresh] = Project(client, timeline=timeline(padded)).edit(1, swap={"clip": horse}).scenes
    assert (len(fresh.extra_clips), fresh.card_seconds, seconds_of(fresh)) == (0, 0, pytest.approx(3, abs=0.2))


def test_a_plot_stays_one_when_it_is_corrected_but_not_when_it_is_replaced(client, sample):
    project = Project(client, story={"kind": "genre", "brief": {"genre": "comedy", "sentences": 4, "seed": 1}})
    written = project.plan(fresh=True)
    assert written.scenes[0].script_text in project.latest.script and project.latest.story.kind == "script"
    project.retype(written.scenes[0].script_text, "A cat is watching.")
    assert project.plan().fiction
    project.retype(project.latest.script, SCRIPT)
    own = project.plan()
    assert not (own.fiction or own.genre) and own.title == "Things"


def test_a_change_is_made_once_and_none_is_lost_to_another(client, tmp_path):
    video = colour(tmp_path / "red.mp4", seconds=20)
    project = Project(client, timeline=timeline(*(scene(video, 3 * n, 3 * n + 2, f"{n}") for n in range(6))))
    ids = [scene.id for scene in project.change().timeline.scenes]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: project.change(edit=Edit(scene_id=name, lock=True)), ids))
    seen = project.change()
    assert all(scene.locked for scene in seen.timeline.scenes)
    for _ in range(2):
        assert len(project.change(request_id="again", edit=Edit(scene=1, delete=True)).timeline.scenes) == 5
    stale = [{"undo": seen.undo_revisions[-1]}, {"edit": Edit(scene_id=ids[0], lock=False)}]
    for change in [*stale, {"edit": Edit(scene=1, shot_path="/another.mp4", slip_seconds=1)}]:
        with pytest.raises(PlotreelError) as refusal:
            project.change(**change)
        assert refusal.value.reason == "CONFLICT"


def test_with_the_original_sound_the_captions_are_only_what_is_heard(client, library, tmp_path):
    colour(tmp_path / "red.mp4", seconds=6)
    srt(tmp_path / "red.srt", "The rocket is ready for launch.")
    client.index(tmp_path, library)
    project = Project(client, library=library, script="A rocket is ready.")
    project.plan()
    project.edit(2, add={"text": "Nobody says this.", "clip": {"path": str(colour(tmp_path / "blue.mp4")), "end_seconds": 2}})  # fmt: skip
    heard = {"settings": {"audio": "original", "captions": "track"}, "fields": {"paths": ["audio", "captions"]}}
    film = project.change(settings=heard).timeline
    assert [caption.text for caption in client.stubs.render.PlanPlayback(PlanPlaybackRequest(timeline=film)).captions] == ["The rocket is ready for launch."]  # fmt: skip
    client.render(film, tmp_path / "out/film.mp4")
    assert re.findall(r"(?m)^[A-Z].*", (tmp_path / "out/film.srt").read_text()) == ["The rocket is ready for launch."]


def test_a_render_is_out_of_date_just_while_the_cut_differs_from_it(client, library, tmp_path):
    client.index(colour(tmp_path / "red.mp4").parent, library)
    project = Project(client, library=library, timeline=timeline(scene(tmp_path / "red.mp4", 0, 2, "Red.")))
    client.wait(project.change(render=True).rendering_job)
    assert project.change().render_job and not project.latest.edited
    assert project.change(title="New").edited and not project.change(undo=project.latest.undo_revisions[-1]).edited
    client.ban(tmp_path / "red.mp4", library)
    assert (
        project.change().edited
        and not project.change(redo=project.latest.redo_revisions[-1]).timeline.scenes[0].clip.path
    )


def test_shots_whose_files_have_gone_can_all_be_replaced(client, tmp_path):
    gone = [scene(colour(tmp_path / f"{name}.mp4"), 0, 2, name) for name in ("red", "lime")]
    gone[0].alternatives.add(path=str(colour(tmp_path / "blue.mp4")), end_seconds=2)
    project = Project(client, timeline=timeline(*gone))
    for lost in gone:
        Path(lost.clip.path).unlink()
    assert len(project.change().timeline.scenes) == 2
    first, second = project.change(replace_lost=True).timeline.scenes
    assert first.clip.path.endswith("blue.mp4") and second.card_seconds == pytest.approx(2) and second.weak


def test_a_library_remembers_what_was_skipped_and_what_is_kept_out(client, library, tmp_path):
    (folder := tmp_path / "here").mkdir()
    for name in ("red", "blue"):
        colour(folder / f"{name}.mp4", name)
    (folder / "red.srt").write_text("no captions")
    client.index(folder, library)
    client.stubs.retrieval.RemoveLibrary(
        RemoveLibraryRequest(name=library, uri=str(folder / "blue.mp4"), keep_out=True)
    )
    colour(folder / "lime.mp4", "lime")
    assert client.index(folder, library).added == 1
    [indexed] = client.library(library).folders
    assert [Path(skipped.path).name for skipped in indexed.skipped] == ["red.srt"] and not indexed.unfinished
    srt(folder / "red.srt", "Mended.", seconds=2)
    assert client.index(folder, library, readmitted=client.library(library).kept_out).added == 1
    assert not (client.library(library).folders[0].skipped or client.library(library).kept_out)


def test_an_upload_takes_only_its_own_captions_with_it(client, library, tmp_path):
    for name in ("take", "take.b"):
        client.upload(srt(tmp_path / f"{name}.en.srt", "Words.", seconds=2), library)
        folder = Path(client.upload(colour(tmp_path / f"{name}.mp4"), library).folder_uri)
    client.delete(str(folder / "take.mp4"))
    assert sorted(file.name for file in folder.iterdir()) == ["take.b.en.srt", "take.b.mp4"]


def messages_in(file):
    """Each text with its blanks filled, apart from docstrings."""
    tree = ast.parse(file.read_text())
    skipped = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    skipped |= {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in set(ast.walk(tree)) - skipped:
        parts = node.values if isinstance(node, ast.JoinedStr) else [node] if isinstance(node, ast.Constant) else []
        yield "".join(str(getattr(part, "value", "")) if isinstance(part, ast.Constant) else "X" for part in parts)


def test_no_message_that_can_reach_the_page_names_a_command_or_a_flag():
    for_commands = "cli/|evaluate/|studio/|kubernetes_job|serving|tokens|train|episodes|bags|extras"
    files = [file for part in ("plotreel", "services") for file in (ROOT / part).rglob("*.py")]
    messages = [text for file in files if not re.search(for_commands, str(file.relative_to(ROOT))) for text in messages_in(file)]  # fmt: skip
    naming = re.compile(r"\s--[a-z]{3}|`plotreel")
    assert len(list(filter(naming.search, messages))) > 15
    assert list(filter(naming.search, map(reworded, messages))) == []
    assert reworded('Nobody says "use --fresh. Or not." here. --fresh starts over.') == 'Nobody says "use --fresh. Or not." here.'  # fmt: skip
