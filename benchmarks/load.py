"""Load tests on Locust. docs/benchmarks.md has the variables, such as SERVICE and CLIENTS."""

import csv
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc
from harness import PLOTREEL, plotreel, scratch, show
from plotreel.services.synth.cartoon import build_cartoon

from plotreel import Client
from plotreel.media.sample.videos import build_videos

EVERY_SERVICE = "summarizer plotgen retrieval finding render narration editing synth orchestrator film"
SERVICES = (os.environ.get("SERVICE") or EVERY_SERVICE).split()
CLIENTS = [int(count) for count in os.environ.get("CLIENTS", "1 8").split()]
SECONDS = int(os.environ.get("DURATION", 30))


@contextmanager
def own_server(work):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [*PLOTREEL, "serve", "--listen", address, "--preload"]
    with (log := work / "log").open("w") as file, psutil.Popen(command, stderr=file) as server:
        try:
            build_videos(work / "sample")
            while server.poll() is None and "Serving" not in log.read_text():
                time.sleep(0.2)
            with Client(address) as client:
                client.index(work / "sample", "sample", transcribe=False)
            if any("synth" in service for service in SERVICES):
                # Drawing takes as long whatever the model has learnt.
                build_cartoon(work / "cartoon", episodes=2)
                plotreel("train", "synth", work / "cartoon", "--steps", 1, "--captioner-steps", 1)
            yield address, server
        finally:
            server.kill()


def is_healthy(address):
    with grpc.insecure_channel(address) as channel, suppress(grpc.RpcError):
        return health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=2).status == 1
    return False


def drive(work, address, server, users, clients):
    command = [sys.executable, "-m", "locust", "-f", Path(__file__).with_name("locustfile.py"), *users, "--headless"]
    command += ["-u", clients, "-r", clients, "-t", SECONDS, "--stop-timeout", 120, "--csv", work / "run"]
    environment = os.environ | {"PLOTREEL_SERVER": address}
    with (work / "locust.log").open("w") as log:
        locust = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log)
    watched = []
    while locust.poll() is None:
        time.sleep(1)
        if server:
            watched.append((is_healthy(address), server.memory_info().rss >> 20, server.num_fds()))
    with (work / "run_stats.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["Type"]]
    for row in rows:
        figures = {"count": row["Request Count"], "a_second": float(row["Requests/s"])}
        figures |= {f"p{share}_ms": row[f"{share}%"] for share in (50, 95, 99)}
        show(f"{row['Type']}, {clients} clients, {row['Name']}", **figures)
    if watched:
        fifths = [watched[n * len(watched) // 5 : (n + 1) * len(watched) // 5 + 1] for n in range(5)]
        memory, files = ([max(sample[at] for sample in fifth) for fifth in fifths] for at in (1, 2))
        missed = sum(not healthy for healthy, *_ in watched)
        show("  server", health_missed=missed, mb_by_fifth=memory, files_by_fifth=files)
    if locust.returncode or not rows:
        print((work / "locust.log").read_text()[-2000:])
    return locust.returncode


with scratch() as folder, ExitStack() as stack:
    target = os.environ.get("TARGET")
    reached, process = (target, None) if target else stack.enter_context(own_server(folder))
    failures = [
        drive(folder, reached, process, [name.capitalize() for name in service.split("+")], count)
        for service in SERVICES
        for count in CLIENTS
    ]
sys.exit(any(failures))
