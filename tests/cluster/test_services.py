import json
import os
import shutil
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPSConnection

import av
import pytest
from backends import NETWORK, listens
from helpers import ROOT, cli, colour, eventually, frames, near, scene, settings_from, timeline
from pods import Pod, get, secret

from plotreel import load_timeline
from plotreel.storage.places import files_under, place, stored
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.timeline_pb2 import RenderSettings

SCRIPT = "A rocket stands on its launch pad. A cat is watching. There is a cup of coffee. A cartoon rabbit wakes up."


def in_s3(folder):
    with settings_from(secret("plotreel-storage")):
        return sorted(file.name for file in files_under(place(folder) if ":" in folder else stored(folder)))


def test_a_film_is_spread_over_two_replicas_and_comes_back(pods, reach, footage, tmp_path):
    (tmp_path / "script.txt").write_text(SCRIPT)
    film = tmp_path / "film.mp4"
    made = cli("make", "--script", tmp_path / "script.txt", "--library", "sample", "--size", "320x180", "--crossfade", 0.3, "-o", film, **reach)  # fmt: skip
    assert made.returncode == 0, made.stderr
    saved = load_timeline(film.with_suffix(".json"))
    assert [s.clip.path for s in saved.scenes] == [f"{footage}/{n}.mp4" for n in ("rocket", "cat", "coffee", "rabbit")]
    assert len(frames(film)) > 300 and "A cat is watching." in film.with_suffix(".srt").read_text()
    assert all(pod.metric("plotreel_calls_total", method="Encode", code="OK") for pod in pods["render"])
    # Four scenes and the credits, each encoded once.
    assert sum(name.endswith(".mp4") for name in in_s3("renders")) == 5
    assert cli("export", film.with_suffix(".json"), "-o", tmp_path / "film.html", **reach).returncode == 0
    assert (tmp_path / "film.html").read_text().count("data:image/jpeg") == 4

    job = json.loads(cli("jobs", "list", "--json", **reach).stdout.splitlines()[-1])["id"]
    logs = {name: "".join(pod.log.read_text() for pod in replicas) for name, replicas in pods.items()}
    assert all(f'"job": "{job}"' in logs[name] for name in ("orchestrator", "retrieval", "render"))
    hidden = [reach["PLOTREEL_TOKEN"], secret("plotreel-postgres")["password"], secret("plotreel-storage")["PLOTREEL_S3_SECRET_KEY"]]  # fmt: skip
    assert not any(word in text for word in hidden for text in (*logs.values(), str(saved)))


def test_s3_footage_follows_its_objects_and_is_purged(remote, tmp_path):
    uploads = [remote.upload(colour(tmp_path / f"{name}.mkv", name), "colours") for name in ("red", "blue")]
    red, folder = uploads[0].uri, uploads[0].folder_uri
    assert remote.index(folder, "colours").added == 2
    remote.upload(tmp_path / "red.mkv", "colours")
    assert remote.index(folder, "colours").unchanged == 2
    before = in_s3("renders")
    remote.render(timeline(scene(red, 1, 2)), tmp_path / "film.mp4")
    assert near(frames(tmp_path / "film.mp4"), (255, 0, 0))
    pieces = {name for name in set(in_s3("renders")) - set(before) if name.endswith(".mp4")}
    with settings_from(secret("plotreel-storage")):
        place(red).unlink(missing_ok=True)
    assert remote.index(folder, "colours").removed == 1
    remote.delete(uploads[1].uri)
    assert not remote.library("colours").sources
    assert pieces and not pieces & set(in_s3("renders"))


def submit(remote, seed):
    """A film that needs every service, and shares no scene with another."""
    brief = Brief(genre="mystery", sentences=2, seed=seed, material=["a cat is watching"])
    look = RenderSettings(width=640 + 2 * seed, height=360)
    # The two-stage search always matches by speech, so the summarizer is called whatever the plot says.
    matching = pb.Matching(drafts=1, iterations=2, top_k=3)
    make = pb.MakeRequest(brief=brief, library="sample", settings=look, matching=matching, rewrite=True)
    return remote.stubs.orchestrator.SubmitJob(pb.SubmitJobRequest(make=make)).job.id


def at_work(replicas, service):
    service = service.replace("render", "render.Encode")
    gauge = ("plotreel_jobs_running", {}) if service == "orchestrator" else ("plotreel_calls_in_flight", {"pool": service})  # fmt: skip
    return eventually(lambda: next((pod for pod in replicas if pod.metric(gauge[0], **gauge[1])), None), pause=0.01)


def check_one_film(remote, job, tmp_path):
    result = remote.wait(job)
    assert in_s3(result.film.uri.rpartition("/")[0]) == ["film.json", "film.mp4", "film.srt"]
    remote.download(result.film.uri, film := tmp_path / "film.mp4")
    with av.open(film) as container:
        rate = container.streams.video[0].average_rate
        assert sum(1 for _ in container.decode(video=0)) == round(result.film.duration_seconds * rate)
    subtitles = " ".join(b"".join(remote.read(result.film.subtitles_uri)).decode().split())
    assert all(s.text[:15] in subtitles for s in result.timeline.scenes)


@pytest.mark.parametrize("service", ["plotgen", "retrieval", "summarizer", "render", "orchestrator"])
def test_a_job_survives_a_killed_service(pods, remote, footage, service, tmp_path):
    job = submit(remote, list(pods).index(service))
    victim = at_work(pods[service], service)
    victim.process.kill()
    victim.process.wait()
    # An orchestrator stays away, as if it had been scaled down.
    if service != "orchestrator":
        victim.start()
    check_one_film(remote, job, tmp_path)
    eventually((victim.start() if service == "orchestrator" else victim).is_ready)


def test_an_outage_of_the_database_repeats_no_step(pods, remote, footage, database_outage, tmp_path):
    [plotgen] = pods["plotgen"]

    def plots_written():
        return plotgen.metric("plotreel_calls_total", method="WritePlots")

    before, job = plots_written(), submit(remote, 9)
    at_work([plotgen], "plotgen")
    with database_outage():
        time.sleep(12)
        eventually(lambda: plots_written() > before)
    check_one_film(remote, job, tmp_path)
    assert plots_written() == before + 1


def test_sigterm_loses_no_request_in_flight(pods, remote):
    [pod] = pods["plotgen"]
    with ThreadPoolExecutor() as pool:
        plots = pool.submit(remote.plot, "crime", sentences=4)
        at_work([pod], "plotgen").process.terminate()
        eventually(lambda: not pod.probe("readiness"))
        assert plots.done() or pod.probe("liveness")
        assert len(plots.result()[0].sentences) == 4 and pod.process.wait(60) == 0
    pod.start()
    eventually(lambda: pod.probe("startup"))
    eventually(pod.is_ready)


@pytest.mark.skipif(not shutil.which("npm"), reason="Node is not installed")
def test_a_node_client_made_from_the_protos_makes_and_downloads_a_film(pods, reach, footage, tmp_path):
    folder = shutil.copytree(ROOT / "examples/node", tmp_path / "node")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=folder, check=True)
    command = ["node", "make-film.js", ROOT / "proto", "sample", "A cat is watching.", "film.mp4"]
    subprocess.run(command, cwd=folder, env=os.environ | reach, check=True)
    assert frames(folder / "film.mp4").shape[1:] == (720, 1280, 3)


def test_the_studio_passes_its_probe_needs_a_token_and_keeps_projects_in_s3(
    stack, pods, reach, remote, footage, tmp_path
):
    pod = Pod(get("deployment", "plotreel-studio")["spec"]["template"], f"{NETWORK}.60", tmp_path).start()
    stack.callback(pod.process.kill)
    trust = ssl.create_default_context(cafile=reach["PLOTREEL_TLS_CA"])
    trust.check_hostname = False

    def ask(path, body=None, token=""):
        headers = {"Host": "localhost", "Content-Type": "application/json", "Cookie": f"plotreel-50050={token}"}
        with closing(HTTPSConnection(pod.host, 50050, context=trust)) as connection:
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            return (answer := connection.getresponse()).status, answer.read()

    eventually(lambda: listens(pod.host, 50050))
    save, token = "/api/projects/SaveProject", reach["PLOTREEL_TOKEN"]
    assert ask(pod.container["readinessProbe"]["httpGet"]["path"])[0] == 200
    assert ask(save, {"project": {}})[0] == 401
    saved = json.loads(ask(save, {"project": {"name": "One"}}, token)[1])
    assert [ask(save, {"project": saved | {"name": name}}, token)[0] for name in "AAB"] == [200, 200, 409]
    assert len(in_s3(f"{remote.info().folder_uri}/projects/{saved['id']}")) == 2

    def change(**asked):
        return json.loads(ask(f"/projects/{saved['id']}", asked or {"request_id": ""}, token)[1])["project"]

    change(library="sample")
    change(script={"after": "A cat is watching."})
    remote.wait(change(plan={})["planning_job"])
    status, piece = ask(f"/projects/{saved['id']}/{change()['cut']}/picture/0", token=token)
    assert status == 200 and b"moof" in piece
