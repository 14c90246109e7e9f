"""Jobs that outlive their server, and servers under strain."""

import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from helpers import (
    PLOTREEL,
    can_unshare,
    cli,
    colour,
    eventually,
    frames,
    free_address,
    metric,
    scene,
    serving,
    settings_from,
    srt,
    timeline,
)

from plotreel import Client, PlotreelError, save_timeline
from plotreel.errors import Cancelled
from plotreel.runtime import tasks
from plotreel.runtime.batching import Batcher
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.render_pb2 import RenderRequest


def slow(tmp_path, scenes=6, **look):
    source = colour(tmp_path / "red.mp4", seconds=20)
    return timeline(*(scene(source, n, n + 2, f"Scene {n}.") for n in range(scenes)), **look)


def encoding(process):
    return [child for child in psutil.Process(process.pid).children(recursive=True) if "ffmpeg" in child.name()]


def test_a_command_finishes_its_film_when_the_local_server_is_killed(tmp_path):
    save_timeline(slow(tmp_path, width=640, height=360), tmp_path / "t.json")
    command = [*PLOTREEL, "render", tmp_path / "t.json", "-o", tmp_path / "out/film.mp4"]
    with subprocess.Popen(command, env=os.environ | {"PLOTREEL_HOME": str(tmp_path / "home")}) as running:
        eventually(lambda: encoding(running), pause=0.01)
        psutil.Process(running.pid).children()[0].kill()
    assert running.returncode == 0 and len(frames(tmp_path / "out/film.mp4")) == 300
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["film.mp4", "film.srt"]
    assert cli("jobs", "list", PLOTREEL_HOME=str(tmp_path / "home")).stdout.count("succeeded") == 1


def test_a_new_server_resumes_what_was_not_cancelled_and_old_jobs_expire(tmp_path):
    address, home = free_address(), tmp_path / "home"
    plan = slow(tmp_path, width=640, height=360)
    with serving("--listen", address, PLOTREEL_HOME=home) as server, Client(address) as client:
        request = pb.SubmitJobRequest(render=RenderRequest(timeline=plan))
        cancelled, interrupted = (client.stubs.orchestrator.SubmitJob(request).job.id for _ in range(2))
        client.cancel(cancelled)
        server.kill()
    with serving("--listen", address, PLOTREEL_HOME=home), Client(address) as client:
        eventually(lambda: client.job(interrupted).state == pb.JOB_STATE_SUCCEEDED)
        assert [path.parent.name for path in home.rglob("film.mp4")] == [interrupted]
        client.render(timeline(plan.scenes[0]), tmp_path / "mine.mp4")
    with serving("--listen", address, PLOTREEL_HOME=home, PLOTREEL_JOB_DAYS=1e-5), Client(address) as client:
        eventually(lambda: not client.jobs())
    assert not list(home.rglob("film.mp4")) and (tmp_path / "mine.mp4").exists()


def test_an_interrupted_job_undoes_nothing_that_was_done_since(tmp_path):
    home, film, plan = tmp_path / "home", tmp_path / "film.mp4", slow(tmp_path, width=1920, height=1080)
    srt(tmp_path / "footage/a.srt", *["The harbour opens at dawn."] * 3000)
    with serving(PLOTREEL_HOME=home) as server, settings_from({"PLOTREEL_HOME": str(home)}), Client() as client:
        work = {"render": RenderRequest(timeline=plan, output_uri=str(film))}, {"index": {"folder_uri": str(tmp_path / "footage")}}  # fmt: skip
        jobs = [client.stubs.orchestrator.SubmitJob(pb.SubmitJobRequest(**kind)).job.id for kind in work]
        eventually(client.libraries, pause=0.01)
        server.kill()
        server.wait()
    with settings_from({"PLOTREEL_HOME": str(home)}):
        with Client() as client:
            client.remove_library("default")
            client.render(timeline(plan.scenes[0]), film)
        with serving(PLOTREEL_HOME=home), Client() as client:
            eventually(lambda: all(client.job(job).state != pb.JOB_STATE_RUNNING for job in jobs))
            assert client.libraries() == [] and frames(film).shape[1] == 180


def test_overload_is_refused_at_once_and_a_deadline_reaches_ffmpeg(tmp_path):
    address, metrics = free_address(), free_address()
    request = RenderRequest(timeline=slow(tmp_path, 18, width=7680, height=4320), output_uri=str(tmp_path / "film.mp4"))
    options = {"PLOTREEL_HOME": tmp_path / "home", "PLOTREEL_MAX_CALLS": 1}
    with serving("render", "--listen", address, "--metrics", metrics, **options) as server, Client(address) as client:
        with ThreadPoolExecutor() as pool, grpc.insecure_channel(address) as channel:
            first = pool.submit(list, client.stubs.render.Render(request, timeout=6))
            eventually(lambda: metric(metrics, "plotreel_calls_in_flight"), pause=0.01)
            with pytest.raises(PlotreelError) as refusal:
                list(client.stubs.render.Render(request, timeout=6))
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            assert (refusal.value.code, health.status) == ("RESOURCE_EXHAUSTED", health.SERVING)
            assert first.exception().reason == "DEADLINE_EXCEEDED"
        eventually(lambda: not encoding(server) and not metric(metrics, "plotreel_calls_in_flight"), 20)
        assert not (tmp_path / "film.mp4").exists()
        assert client.info().limits["max_calls"] == 1


def test_requests_share_a_batch_and_abandoned_ones_are_dropped():
    batches, go = [], threading.Event()

    def double(kind, rows):
        batches.append(sorted(row.item for row in rows))
        go.wait()
        return [2 * row.item for row in rows]

    batcher, requests = Batcher("test", double, 8), [tasks.Task() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(requests[0].run, batcher.map, "a", [0])]
        eventually(lambda: batches)
        answers += [pool.submit(requests[n].run, batcher.map, "a", [n, 10 * n]) for n in (1, 2, 3)]
        eventually(lambda: len(batcher._waiting) == 6)
        requests[2].cancel()
        assert isinstance(answers.pop(2).exception(), Cancelled)
        go.set()
    assert [answer.result() for answer in answers] == [[0], [2, 20], [6, 60]] and batches == [[0], [1, 3, 10, 30]]


@pytest.mark.skipif(not can_unshare("-rm"), reason="a small disk cannot be mounted here")
def test_a_full_disk_gets_a_clear_error_and_damages_no_library(tmp_path):
    srt(tmp_path / "first/a.srt", "The harbour opens at dawn.")
    srt(tmp_path / "second/b.srt", "The market closes at dusk.")
    (tmp_path / "disk").mkdir()
    script = """mount -t tmpfs -o size=1g disk disk && "$@" index first && { cat /dev/zero > disk/filler
        "$@" index second; "$@" index second --shards 1 --shard 0; rm disk/filler; "$@" index second && "$@" library list; }"""
    environment = os.environ | {"PLOTREEL_HOME": str(tmp_path / "disk/home")}
    command = ["unshare", "-rm", "sh", "-c", script, "sh", *PLOTREEL]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert done.stderr.count("Error: The disk is full") == 2 and "Traceback" not in done.stderr, done.stderr
    assert "default: 2 sources, 2 spoken clips" in done.stdout
