import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import backends
import pytest
from helpers import ROOT, eventually, settings_from
from pods import HOSTS, Pod, get, kubectl, secret

from plotreel import Client
from plotreel.media.sample.videos import build_videos


@pytest.fixture(scope="session")
def stack():
    if missing := [name for name in backends.PROGRAMS if not shutil.which(name)]:
        pytest.fail(f"Install {', '.join(missing)}, or micromamba for `make test-cluster` to get them with.")
    with ExitStack() as running:
        yield running


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return tmp_path_factory.mktemp("keys")


@pytest.fixture(scope="session")
def deploy(stack, keys, tmp_path_factory):
    """Runs what `make deploy` does, with an overlay."""
    os.environ["KUBECONFIG"] = str(backends.control_plane(stack, tmp_path_factory.mktemp("control")))
    storage = backends.seaweedfs(stack, tmp_path_factory.mktemp("s3"))
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    for name, provisioner in {"disks": "ebs.csi.aws.com", "shared": "nfs.csi.k8s.io"}.items():
        is_default = {"storageclass.kubernetes.io/is-default-class": str(name == "shared").lower()}
        described = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": provisioner}
        kubectl(
            "apply", "-f", "-", input=json.dumps(described | {"metadata": {"name": name, "annotations": is_default}})
        )

    def run(overlay, **more):
        chosen = {"IMAGE": "plotreel:test", "OVERLAY": overlay, "DISK_CLASS": "disks", "SHARED_CLASS": "shared"}
        environment = os.environ | storage | chosen | {"KEYS": str(keys), "PATH": path} | more
        done = subprocess.run([ROOT / "deploy/deploy.sh"], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    run("cpu")
    return run


@pytest.fixture(scope="session", autouse=True)
def database_outage(stack, deploy, tmp_path_factory):
    return backends.postgres(stack, tmp_path_factory.mktemp("postgres"), secret("plotreel-postgres")["password"])


@pytest.fixture(scope="session")
def pods(stack, deploy, tmp_path_factory):
    """Each service's replicas, by its name, from the CPU overlay."""
    deploy("cpu")
    pull = Pod(get("job", "plotreel-models-pull")["spec"]["template"], "", tmp_path_factory.mktemp("pull")).start()
    assert pull.process.wait() == 0, pull.log.read_text()
    started = {}
    for service, hosts in HOSTS.items():
        template = get("deployment", f"plotreel-{service}")["spec"]["template"]
        started[service] = [Pod(template, host, tmp_path_factory.mktemp(service)).start() for host in hosts]
    for pod in (pod for replicas in started.values() for pod in replicas):
        stack.callback(lambda pod=pod: pod.process.kill())
    eventually(lambda: all(pod.is_ready() for replicas in started.values() for pod in replicas), 300)
    return started


@pytest.fixture(scope="session")
def reach(pods, keys):
    """The variables that a user outside the cluster sets."""
    return {
        "PLOTREEL_SERVER": "ipv4:" + ",".join(f"{host}:50050" for host in HOSTS["orchestrator"]),
        "PLOTREEL_TOKEN": (keys / "admin.token").read_text().strip(),
        "PLOTREEL_TLS_CA": str(keys / "ca.crt"),
        "PLOTREEL_TLS_NAME": "plotreel",
        "PLOTREEL_RETRY_SECONDS": "120",
    }


@pytest.fixture
def remote(reach):
    with settings_from(reach), Client() as connected:
        yield connected


@pytest.fixture(scope="session")
def footage(reach, tmp_path_factory):
    """Where the sample is in S3. It is indexed as the library "sample"."""
    build_videos(folder := tmp_path_factory.mktemp("local") / "it's 100% sample")
    with settings_from(reach), Client() as connected:
        stored = connected.upload(folder, "sample")
        assert connected.index(stored.folder_uri, "sample", transcribe=False).added == 11
    return stored.uri
