"""What users stored with a release opens whole. released/write.py says what the archive holds."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from helpers import ROOT, frames, settings_from

from plotreel import Client, PlotreelError, load_timeline
from plotreel.rpc import tokens
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.projects_pb2 import GetProjectRequest, ListProjectsRequest
from plotreel.v1.synth_pb2 import Beat, DrawRequest

FOLDER = Path("/tmp/plotreel-429e806")


@pytest.fixture(scope="module")
def client():
    with FileLock(f"{FOLDER}.lock"):
        shutil.rmtree(FOLDER, ignore_errors=True)
        with tarfile.open(ROOT / "tests/released/429e806.tar.xz") as archive:
            archive.extractall(FOLDER)
        with settings_from({"PLOTREEL_HOME": str(FOLDER / "home")}), Client() as connected:
            yield connected
        shutil.rmtree(FOLDER)


def test_its_library_opens_without_its_telemetry(client):
    found = client.search("ships sail away", limit=20).results
    assert found[0].text == "The fishing boats leave the harbour." and not any("45.67" in clip.text for clip in found)
    [library] = client.libraries()
    assert (library.source_count, library.clip_count, library.shot_count) == (4, 3, 4) and library.embedder_revision
    assert not client.index(FOLDER / "footage").skipped and client.libraries()[0].clip_count == 3


def test_its_jobs_are_listed_and_an_interrupted_one_finishes(client):
    done, interrupted, *_ = client.jobs()
    assert client.job(done.id).result.timeline == load_timeline(FOLDER / "film.json")
    assert interrupted.state == pb.JOB_STATE_RUNNING
    film = client.wait(interrupted.id).film
    assert frames(film.uri.removeprefix("file://")).shape[1] == 720


def test_its_timeline_renders_to_the_same_cut_and_its_film_is_backed_up(client):
    before, subtitles = frames(FOLDER / "film.mp4").astype(int), (FOLDER / "film.srt").read_text()
    client.render(FOLDER / "film.json", FOLDER / "film.mp4")
    after = frames(FOLDER / "film.mp4")
    assert before.shape == after.shape and np.abs(before - after).mean((1, 2, 3)).max() < 3
    assert (FOLDER / "film.srt").read_text() == subtitles and (FOLDER / "film.mp4.1.bak").exists()


def test_its_project_opens(client):
    [listed] = client.stubs.projects.ListProjects(ListProjectsRequest()).projects
    project = client.stubs.projects.GetProject(GetProjectRequest(id=listed.id)).project
    assert project.name == "Village" and project.timeline == load_timeline(FOLDER / "film.json")


def test_its_token_keeps_its_rights_and_its_folder(client):
    with settings_from({"PLOTREEL_TOKENS": str(FOLDER / "tokens.json")}):
        tokens.save(FOLDER / "tokens.json", tokens.load(FOLDER / "tokens.json"))
        caller = tokens.identify(json.loads((FOLDER / "secret.json").read_text()), [])
    assert (caller.name, caller.account, caller.write) == ("editor", "editor", ["default"])


def test_its_trained_models_write_and_draw(client):
    [plot] = client.plot("any", writer="robots", start="A robot", sentences=2, top_k=1)
    assert plot.sentences[1] == "It opens the door."
    [clip] = client.stubs.synth.Draw(DrawRequest(beats=[Beat(text="A red ball rolls.", seconds=1)])).clips
    assert len(frames(clip.path)) >= 25


def test_its_library_searches_pictures_with_its_own_model_until_it_is_upgraded(client):
    def colour_bars():
        return client.search("colour bars of a television test pattern", without=["description"]).results[0]

    client.ban(FOLDER / "footage/snow.mp4")
    before = client.library()
    assert "siglip-" in before.picture_model and colour_bars().matched_by == "picture"
    (FOLDER / "footage/bread.mp4").rename(FOLDER / "away.mp4")
    with pytest.raises(PlotreelError, match="missing or have changed"):
        client.upgrade_library()
    (FOLDER / "away.mp4").rename(FOLDER / "footage/bread.mp4")
    assert (client.upgrade_library().updated, client.upgrade_library().updated) == (4, 0)
    after = client.library()
    assert "siglip2-" in after.picture_model and colour_bars().matched_by == "picture"
    assert (after.sources, after.bans, after.shot_count, after.clip_count) == (before.sources, before.bans, 4, 3)
