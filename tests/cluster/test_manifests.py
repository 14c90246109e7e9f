import json
import os
import subprocess
from importlib.metadata import version
from pathlib import Path

import backends
import pytest
from helpers import PLOTREEL, ROOT, cli, eventually, srt
from pods import Pod, get, kubectl, secret
from qdrant_client.common.version_check import is_compatible


@pytest.fixture(scope="module")
def submitter(deploy):
    """The environment of someone with the shipped role and nothing else."""
    token = kubectl("create", "token", "plotreel-submitter").strip()
    return {"KUBECONFIG": str(backends.kubeconfig(Path(os.environ["KUBECONFIG"]).with_name("submitter.json"), token))}


def test_the_gpu_overlay_puts_the_model_services_on_the_pool_and_keeps_the_secrets(deploy):
    before = secret("plotreel-database"), secret("plotreel-tokens")
    deploy("gpu")
    kubectl("apply", "--dry-run=server", "--validate=strict", "-f", ROOT / "deploy/k8s/writer.example.yaml")
    specs = {item["metadata"]["name"]: item["spec"]["template"]["spec"] for item in get("deployments")["items"]}
    specs["plotreel-batch"] = get("cronjob", "plotreel-batch")["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    on_gpu = {name for name, spec in specs.items() if "nvidia.com/gpu" in spec["containers"][0]["resources"]["limits"]}
    assert on_gpu == {f"plotreel-{name}" for name in ("plotgen", "retrieval", "summarizer", "synth", "batch")}
    assert all(specs[name]["nodeSelector"] and specs[name]["tolerations"] for name in on_gpu)
    assert all({"name": "PLOTREEL_DEVICE", "value": "cuda"} in specs[name]["containers"][0]["env"] for name in on_gpu)
    assert all(spec["serviceAccountName"] == name for name, spec in specs.items())
    assert before == (secret("plotreel-database"), secret("plotreel-tokens"))


def test_qdrant_is_kept_off_a_shared_file_system_and_skips_no_version(deploy):
    claims = [
        get("statefulset", f"plotreel-{name}")["spec"]["volumeClaimTemplates"][0] for name in ("qdrant", "postgres")
    ]
    assert [claim["spec"]["storageClassName"] for claim in claims] == ["disks", "disks"]
    assert get("pvc", "plotreel-models")["spec"]["storageClassName"] == "shared"
    with pytest.raises(AssertionError, match="shared file system"):
        deploy("cpu", DISK_CLASS="")
    image = get("statefulset", "plotreel-qdrant")["spec"]["template"]["spec"]["containers"][0]["image"]
    assert is_compatible(version("qdrant-client"), image.partition(":v")[2])
    kubectl("set", "image", "statefulset/plotreel-qdrant", "qdrant=qdrant/qdrant:v1.16.0-unprivileged")
    try:
        with pytest.raises(AssertionError, match="one minor version at a time"):
            deploy("cpu")
    finally:
        kubectl("set", "image", "statefulset/plotreel-qdrant", f"qdrant={image}")


def test_budgets_and_autoscalers_each_hold_their_own_workload(deploy):
    for workload in get("deployments")["items"]:
        name = workload["metadata"]["name"]
        assert get("pdb", name)["spec"]["selector"] == workload["spec"]["selector"]
        assert get("hpa", name)["spec"]["scaleTargetRef"]["name"] == name


def submitted(submitter, *arguments):
    command = [*PLOTREEL, *arguments, "--cluster"]
    running = subprocess.Popen(command, env=os.environ | submitter, stderr=subprocess.PIPE, text=True)
    started = running.stderr.readline()
    assert "Started the Job" in started
    return running, started.split()[3].rstrip(".")


def test_an_index_runs_in_shards_and_says_why_it_waits(submitter, reach, tmp_path):
    names = [f"day{n % 2}/talk{n // 2}.srt" for n in range(8)]
    for name in names:
        srt(tmp_path / "$(HOME)" / name, f"This is {name}, and it is about the harbour.")
    folder = cli("upload", tmp_path / "$(HOME)", **reach).stdout.strip()
    running, job = submitted(submitter, "index", folder, "--library", "talks", "--shards", "2", "--no-transcribe")
    assert get("job", job)["spec"]["backoffLimitPerIndex"] == 4
    assert any("A pod has no node: no nodes available" in line for line in running.stderr)
    for pod in eventually(lambda: (found := get("pods", "-l", f"job-name={job}")["items"])[1:] and found):
        # With no Qdrant server, the shards take turns at one embedded index.
        shard = Pod(pod, "", tmp_path / pod["metadata"]["name"])
        shard.environment["PLOTREEL_HOME"] = str(tmp_path / "home")
        assert shard.start().process.wait() == 0 and "8 added" not in shard.log.read_text(), shard.log.read_text()
        kubectl("patch", "pod", pod["metadata"]["name"], "--subresource=status", "-p", '{"status":{"phase":"Succeeded"}}')  # fmt: skip
    assert running.wait(60) == 0
    shown = json.loads(cli("library", "show", "talks", "--json", PLOTREEL_HOME=str(tmp_path / "home")).stdout)
    assert [source["path"] for source in shown["sources"]] == sorted(f"{folder}/{name}" for name in names)


def test_a_job_whose_pods_are_refused_says_so_and_ends_at_its_deadline(submitter):
    def as_root(user):
        context = {"securityContext": {"runAsUser": user}}
        kubectl("patch", "cronjob", "plotreel-batch", "-p", json.dumps({"spec": {"jobTemplate": {"spec": {"template": {"spec": context}}}}}))  # fmt: skip

    as_root(0)
    try:
        running, job = submitted(submitter, "train", "plot", "s3://films/plots.csv", "--steps", "5")
    finally:
        as_root(10001)
    assert get("job", job)["spec"]["template"]["spec"]["containers"][0]["args"] == [
        *("train", "plot", "--name=plots", "--steps=5", "--", "s3://films/plots.csv")
    ]
    assert any("violates PodSecurity" in line for line in running.stderr)
    kubectl("patch", "job", job, "-p", '{"spec": {"activeDeadlineSeconds": 1}}')
    assert "longer than specified deadline" in running.stderr.read() and running.wait() == 1


def test_the_submitter_can_do_nothing_else(submitter):
    for verb, kind in [("get", "secrets"), ("create", "pods"), ("delete", "jobs"), ("patch", "cronjobs")]:
        asked = subprocess.run(
            ["kubectl", "auth", "can-i", verb, kind], env=os.environ | submitter, capture_output=True
        )
        assert asked.stdout == b"no\n"
    assert (
        "plotreel-submitter" in cli("index", "s3://films/a", "--cluster", "--namespace", "default", **submitter).stderr
    )
