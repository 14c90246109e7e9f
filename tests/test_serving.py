import json
import os
import shutil
import signal
import stat
import subprocess
from contextlib import ExitStack
from pathlib import Path

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from helpers import PLOTREEL, cli, frames, free_address, scene, serving, timeline

from plotreel import Client, PlotreelError, save_timeline
from plotreel.registry import PORTS
from plotreel.rpc.stubs import full_name
from plotreel.v1 import orchestrator_pb2 as pb
from plotreel.v1.render_pb2 import RenderRequest


def fails_with(result, cause):
    errors = [line for line in result.stderr.splitlines() if not line.endswith("...")]
    assert result.returncode and not result.stdout
    assert len(errors) == 1 and cause in errors[0], result.stderr


def test_each_mistake_gets_one_clear_message(sample, tmp_path):
    film = tmp_path / "film.mp4"
    (tmp_path / "empty.txt").touch()
    fails_with(cli("index", tmp_path, "--library", "unused"), "no usable footage")
    fails_with(cli("make", "--script", tmp_path / "empty.txt", "-o", film), "no sentences")
    (tmp_path / "corrupt.mp4").write_bytes((sample / "cat.mp4").read_bytes()[:3000])
    fails_with(cli("index", tmp_path, "--library", "unused"), "corrupt.mp4: it is not a video")
    fails_with(cli("search", "a cat", "--library", "unused"), "use one of: sample")
    fails_with(cli("make", "--genre", "crime", "--library", "unused", "-o", film), "no library named unused")
    fails_with(cli("plot", "--genre", "crime", "--writer", tmp_path / "no-model"), "Cannot get the model")
    fails_with(cli("search", "a cat", PLOTREEL_SERVER="127.0.0.1:1"), "does not answer at 127.0.0.1:1")
    fails_with(cli("search", "a cat", PLOTREEL_THREADS="many"), "PLOTREEL_THREADS")
    fails_with(cli("serve", "render", "--listen", "192.0.2.1:50054"), "loopback")


def test_only_the_owner_can_reach_the_local_server(client):
    folder = Path(client.stubs.channels["render"].address.removeprefix("unix:")).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def long_timeline(sample):
    return timeline(*(scene(video, 0, 5, "Slow.") for video in sample.glob("*.mp4")), width=3840, height=2160)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_command_leaves_no_process_and_no_film(sample, tmp_path, stop):
    save_timeline(long_timeline(sample), tmp_path / "t.json")
    command = [*PLOTREEL, "render", tmp_path / "t.json", "-o", tmp_path / "out/film.mp4"]
    environment = os.environ | {"PLOTREEL_HOME": str(tmp_path / "home")}

    def interruptible():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible
    ) as running:
        assert any("Rendering" in line for line in running.stderr)
        while len(started := psutil.Process(running.pid).children(recursive=True)) < 2:
            pass
        running.send_signal(stop)
        assert "Traceback" not in running.stderr.read()
    assert running.returncode == (130 if stop == signal.SIGINT else -stop)
    assert not psutil.wait_procs(started, timeout=20)[1]
    assert not list(tmp_path.glob("out/*"))


def test_jobs_are_submitted_once_and_can_be_cancelled(client, sample, tmp_path):
    work = RenderRequest(timeline=long_timeline(sample), output_uri=str(tmp_path / "film.mp4"))
    request = pb.SubmitJobRequest(request_id="once", render=work)
    job = client.stubs.orchestrator.SubmitJob(request).job
    assert client.stubs.orchestrator.SubmitJob(request).job.id == job.id
    request.render.output_uri = str(tmp_path / "other.mp4")
    with pytest.raises(PlotreelError) as refusal:
        client.stubs.orchestrator.SubmitJob(request)
    assert (refusal.value.code, refusal.value.reason) == ("INVALID_ARGUMENT", "REQUEST_ID")
    assert "cancelled" in cli("jobs", "cancel", job.id).stdout
    assert client.job(job.id).state == pb.JOB_STATE_CANCELLED and not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """Each service in its own process: its address and its process."""
    addresses = {service: free_address() for service in PORTS}
    environment = {f"PLOTREEL_{service.upper()}_SERVER": address for service, address in addresses.items()}
    environment |= {"PLOTREEL_HOME": tmp_path_factory.mktemp("apart"), "PLOTREEL_RETRY_SECONDS": 1}
    with ExitStack() as stack:
        yield {
            service: (address, stack.enter_context(serving(service, "--listen", address, **environment)))
            for service, address in addresses.items()
        }


def test_each_service_answers_health_checks(apart):
    for service, (address, _) in apart.items():
        with grpc.insecure_channel(address) as channel:
            answer = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=full_name(service))
            )
        assert answer.status == answer.SERVING


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
@pytest.mark.parametrize(
    ("service", "method", "request_body", "expected"),
    [
        ("orchestrator", "ListJobs", {}, "jobs"),
        ("plotgen", "WritePlots", {"brief": {"genre": "crime", "sentences": 2}}, "sentences"),
        ("retrieval", "ListLibraries", {}, "libraries"),
        ("summarizer", "Merge", {"pairs": [{"sentence": "A ship sinks.", "subtitle": "all were saved"}]}, "ship"),
        ("render", "Conform", {"timeline": {"scenes": [{"text": "Hello."}]}}, "1280"),
    ],
)
def test_grpcurl_lists_and_calls(apart, service, method, request_body, expected):
    def grpcurl(*arguments):
        return subprocess.check_output(["grpcurl", "-plaintext", "-emit-defaults", *arguments], text=True)

    address = apart[service][0]
    assert full_name(service) in grpcurl(address, "list")
    assert expected in grpcurl("-d", json.dumps(request_body), address, f"{full_name(service)}/{method}")


def test_a_film_from_separate_processes_and_then_with_one_down(apart, sample, tmp_path):
    server = apart["orchestrator"][0]
    arguments = (
        "make",
        "--genre",
        "mystery",
        "--drafts",
        0,
        "--sentences",
        2,
        "--footage",
        sample,
        "--size",
        "320x180",
        "-o",
        tmp_path / "film.mp4",
    )
    made = cli(*arguments, PLOTREEL_SERVER=server)
    assert made.returncode == 0 and len(frames(tmp_path / "film.mp4")) > 200, made.stderr
    with Client(server) as remote:
        assert remote.search("a cat").results[0].path.endswith("cat.mp4")
    apart["render"][1].terminate()
    apart["render"][1].wait()
    fails_with(cli(*arguments, PLOTREEL_SERVER=server), "plotreel serve render")
