"""A real Kubernetes control plane, PostgreSQL and SeaweedFS, all on loopback."""

import json
import os
import secrets
import signal
import socket
import subprocess
import urllib.request
from contextlib import contextmanager

from helpers import ROOT, eventually

PROGRAMS = "etcd kube-apiserver kube-controller-manager kube-scheduler kubectl openssl postgres weed".split()
# All of 127/8 is loopback, so each server and pod gets its own address and keeps its usual ports.
NETWORK = f"127.{secrets.randbelow(200) + 20}.{secrets.randbelow(250)}"
CONTROL, DATABASE, S3 = (f"{NETWORK}.{host}" for host in (1, 2, 3))


def start(stack, folder, *command, **options):
    with (folder / f"{secrets.token_hex(3)}.log").open("w") as log:
        process = subprocess.Popen([str(part) for part in command], stdout=log, stderr=log, cwd=folder, **options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def kubeconfig(file, token):
    cluster = {"server": f"https://{CONTROL}:6443", "certificate-authority": str(file.parent / "ca.crt"), "tls-server-name": "localhost"}  # fmt: skip
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "plotreel"}}],
    }
    file.write_text(json.dumps(config))
    return file


def control_plane(stack, folder):
    """It has no nodes, so pods are made and never scheduled. Returns the administrator's kubeconfig."""
    subprocess.run([ROOT / "deploy/certificates.sh", folder], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{(token := secrets.token_hex())},admin,admin,system:masters\n")
    config, etcd, peers = kubeconfig(folder / "admin.json", token), f"http://{CONTROL}:2379", f"http://{CONTROL}:2380"
    start(stack, folder, *f"etcd --listen-client-urls={etcd} --advertise-client-urls={etcd} --listen-peer-urls={peers} --unsafe-no-fsync".split())  # fmt: skip
    options = f"""--etcd-servers={etcd} --bind-address={CONTROL} --advertise-address={CONTROL} --tls-cert-file=tls.crt
        --tls-private-key-file=tls.key --token-auth-file=tokens.csv --authorization-mode=RBAC --endpoint-reconciler-type=none
        --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key --service-account-issuer=test
        --service-cluster-ip-range=10.0.0.0/24"""
    start(stack, folder, "kube-apiserver", *options.split())
    ready = ["kubectl", "--kubeconfig", config, "get", "--raw", "/readyz"]
    eventually(lambda: listens(CONTROL, 6443) and not subprocess.run(ready, capture_output=True).returncode, 60)
    common = "--kubeconfig", config, "--secure-port=0", "--leader-elect=false"
    start(stack, folder, "kube-controller-manager", *common, "--controllers=job,serviceaccount")
    start(stack, folder, "kube-scheduler", *common)
    return config


def postgres(stack, folder, password):
    """Returns a way to have it down for the length of a block."""
    # It refuses to run as root.
    user = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []
    (folder / "password").write_text(password)
    initdb = "initdb --no-sync -D data -U plotreel --pwfile=password --auth=scram-sha-256 -E UTF8".split()
    subprocess.run([*user, *initdb], cwd=folder, check=True, capture_output=True)
    command = *user, "postgres", "-D", "data", "-h", DATABASE, "-k", ""
    stack.callback((server := start(stack, folder, *command)).terminate)
    create = ["createdb", "-h", DATABASE, "-U", "plotreel", "plotreel"]
    environment = os.environ | {"PGPASSWORD": password}
    eventually(lambda: not subprocess.run(create, env=environment, capture_output=True).returncode)

    @contextmanager
    def outage():
        nonlocal server
        # This ends its sessions too.
        server.send_signal(signal.SIGINT)
        server.wait()
        try:
            yield
        finally:
            stack.callback((server := start(stack, folder, *command)).terminate)
            eventually(lambda: listens(DATABASE, 5432))

    return outage


def seaweedfs(stack, folder):
    """Returns the settings that reach it."""
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    identity = {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = f"""-dir=. -ip={S3} -ip.bind={S3} -s3 -s3.config=s3.json -s3.port.iceberg=0 -master.raftHashicorp
        -master.telemetry=false -master.volumeSizeLimitMB=200 -volume.max=30 -master.electionTimeout=1s"""
    start(stack, folder, "weed", "server", *options.split())
    eventually(lambda: listens(S3, 8333) and listens(S3, 8888))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(urllib.request.Request(f"http://{S3}:8888/buckets/films/", method="POST")).close()
    return {
        "PLOTREEL_STORAGE": "s3://films/plotreel",
        "PLOTREEL_S3_ENDPOINT": f"http://{S3}:8333",
        "PLOTREEL_S3_ACCESS_KEY": key,
        "PLOTREEL_S3_SECRET_KEY": secret,
    }
