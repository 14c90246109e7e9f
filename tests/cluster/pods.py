"""Stands in for a kubelet: runs a pod's command as a process, with the environment and files that its spec gives."""

import base64
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import grpc
from backends import DATABASE, NETWORK
from grpc_health.v1 import health_pb2, health_pb2_grpc
from helpers import metric
from huggingface_hub.constants import HF_HOME

from plotreel.runtime.settings import settings

HOSTS = {
    "orchestrator": [f"{NETWORK}.10", f"{NETWORK}.11"],
    "plotgen": [f"{NETWORK}.20"],
    "retrieval": [f"{NETWORK}.30"],
    "summarizer": [f"{NETWORK}.40"],
    "render": [f"{NETWORK}.50", f"{NETWORK}.51"],
    "synth": [f"{NETWORK}.70"],
}


def kubectl(*arguments, **options):
    done = subprocess.run(["kubectl", *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def get(*arguments):
    return json.loads(kubectl("get", *arguments, "-o", "json"))


def secret(name):
    return {key: base64.b64decode(value).decode() for key, value in get("secret", name)["data"].items()}


class Pod:
    def __init__(self, template, host, folder):
        self.host, self.folder, self.log = host, folder, folder / "log"
        [self.container] = template["spec"]["containers"]
        # The model volume is this machine's own cache.
        self.places = {"/models/converted": settings().cache, "/models/hub": HF_HOME}
        volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
        for mount in self.container["volumeMounts"]:
            self.places[mount["mountPath"]] = place = folder / mount["name"]
            place.mkdir(parents=True)
            if source := volumes[mount["name"]].get("secret"):
                for name, text in secret(source["secretName"]).items():
                    (place / name).write_text(text)
        self.environment = {name: self._local(value) for name, value in self._variables(template["metadata"])}
        # There is no Qdrant server to be had, so retrieval keeps its embedded index.
        del self.environment["PLOTREEL_QDRANT_URL"]

    def _variables(self, metadata):
        for source in self.container["envFrom"]:
            config, hidden = source.get("configMapRef"), source.get("secretRef")
            yield from (get("configmap", config["name"])["data"] if config else secret(hidden["name"])).items()
        for variable in self.container.get("env", []):
            match variable.get("valueFrom"):
                case {"fieldRef": {"fieldPath": path}}:
                    yield variable["name"], metadata[path.split(".")[1].split("[")[0]][path.split("'")[1]]
                case {"resourceFieldRef": _}:
                    cores = self.container["resources"]["requests"]["cpu"]
                    asked = math.ceil(float(cores.replace("m", "e-3")))
                    yield variable["name"], str(min(asked, settings().threads))
                case _:
                    yield variable["name"], variable["value"]

    def _local(self, value):
        if service := re.fullmatch(r"dns:///plotreel-(\w+):(\d+)", value):
            assert get("service", f"plotreel-{service[1]}")["spec"]["clusterIP"] == "None"
            return "ipv4:" + ",".join(f"{host}:{service[2]}" for host in HOSTS[service[1]])
        for inside, outside in self.places.items():
            if value.startswith(inside):
                return value.replace(inside, str(outside), 1)
        return value.replace("0.0.0.0", self.host).replace("@plotreel-postgres", f"@{DATABASE}")

    def start(self):
        def expanded(argument):
            return re.sub(r"\$\$|\$\((\w+)\)", lambda found: self.environment.get(found[1], "$"), argument)

        command = [self._local(expanded(part)) for part in (*self.container["command"], *self.container["args"])]
        # What it takes to reach the hub and the code from this machine.
        machine = {
            k: v for k, v in os.environ.items() if re.match("(?i)HF_|OMP_|SSL_|REQUESTS_|PYTHONPATH|\\w+_proxy", k)
        }
        # The tests' small models.
        machine |= {name: os.environ[name] for name in ("PLOTREEL_WRITER", "PLOTREEL_DESCRIBER")}
        environment = machine | {"PATH": str(Path(sys.executable).parent)} | self.environment
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=self.folder)
        return self

    def probe(self, kind):
        asked = self.container[f"{kind}Probe"]["grpc"]
        with grpc.insecure_channel(f"{self.host}:{asked['port']}", [("grpc.enable_http_proxy", 0)]) as channel:
            request = health_pb2.HealthCheckRequest(service=asked.get("service", ""))
            try:
                answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=10)
            except grpc.RpcError:
                return False
        return answer.status == answer.SERVING

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        return self.probe("readiness")

    def metric(self, name, **labels):
        return metric(f"{self.host}:9090", name, **labels)
