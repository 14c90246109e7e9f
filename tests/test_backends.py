"""How plotreel meets a GPU that fails, and servers that turn it away. The servers are stand-ins on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import colour, frames, near, scene, settings_from, timeline
from plotreel.services.render import picture
from plotreel.services.render.film import render
from plotreel.services.retrieval.store.base import Where
from plotreel.services.retrieval.store.remote import RemoteStore
from qdrant_client import QdrantClient

from plotreel.errors import BadInput, Refused, Unavailable
from plotreel.models import device
from plotreel.storage.places import files_under, place

without_gpu = pytest.mark.skipif(bool(device.ctranslate2.get_cuda_device_count()), reason="this machine has a GPU")


@contextmanager
def answering(answer):
    """`answer` is given a request, and gives its status, headers and text."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, text = answer(self)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(text)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode() if self.command != "HEAD" else b"")

        do_HEAD = do_PUT = do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@without_gpu
def test_a_gpu_that_cannot_be_used_is_passed_over_unless_it_is_demanded(monkeypatch):
    monkeypatch.setattr(device, "wants_cuda", lambda: True)
    device._torch_gpu.cache_clear()
    with settings_from({"PLOTREEL_DEVICE": "cuda"}), pytest.raises(Refused, match="cannot use the GPU"):
        device.torch_device()
    with settings_from({"PLOTREEL_DEVICE": "auto"}):
        assert device.torch_device() == "cpu"


@without_gpu
def test_a_film_is_finished_on_the_cpu_if_nvenc_fails_after_its_trial(monkeypatch, tmp_path):
    monkeypatch.setattr(picture, "nvenc_works", lambda: True)
    with settings_from({"PLOTREEL_DEVICE": "auto"}):
        render(timeline(scene(colour(tmp_path / "red.mp4")), width=480, height=270), tmp_path / "film.mp4", None)
    assert near(frames(tmp_path / "film.mp4"), (255, 0, 0))


@pytest.mark.parametrize(("status", "headers"), [(408, {}), (429, {}), (429, {"Retry-After": "1"})])
def test_a_busy_qdrant_is_tried_again(status, headers):
    with answering(lambda _: (status, headers, "{}")) as url, pytest.raises(Unavailable, match=str(status)):
        RemoteStore(QdrantClient(url, check_compatibility=False)).collections()


def test_a_qdrant_collection_has_one_shard_and_an_index_for_each_filter(monkeypatch):
    client, made, indexed = QdrantClient(":memory:"), [], set()
    create = client.create_collection
    monkeypatch.setattr(client, "create_collection", lambda *given, **options: made.append(options) or create(*given))
    monkeypatch.setattr(client, "create_payload_index", lambda collection, name, _: indexed.add((collection, name)))
    RemoteStore(client).create("new", 2)
    create("old")
    list(RemoteStore(client).scroll("old", Where([1], (0, 1))))
    assert made == [{"shard_number": 1}]
    assert indexed == {(collection, name) for collection in ("new", "old") for name in ("source", "start", "end")}


def test_a_bucket_is_followed_to_its_region_and_an_unusable_key_is_named():
    def answer(request):
        if "/eu-west-1/" not in (request.headers["Authorization"] or ""):
            return 301, {"x-amz-bucket-region": "eu-west-1"}, ""
        key = "odd//take.mp4" if "odd" in request.path else "day/take.mp4"
        found = f"<Key>{key}</Key><Size>1</Size><LastModified>2026-01-01T00:00:00.000Z</LastModified>"
        return 200, {}, f"<ListBucketResult><Contents>{found}</Contents></ListBucketResult>"

    keys = {"PLOTREEL_S3_ACCESS_KEY": "a", "PLOTREEL_S3_SECRET_KEY": "b", "PLOTREEL_S3_REGION": "us-east-1"}
    with answering(answer) as url, settings_from(keys | {"PLOTREEL_S3_ENDPOINT": url}):
        assert list(map(str, files_under(place("s3://far-away/day")))) == ["s3://far-away/day/take.mp4"]
        with pytest.raises(BadInput, match="odd//take"):
            files_under(place("s3://far-away/odd"))
